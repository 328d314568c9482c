"""Stacked tasks in the queue."""

import pytest

from task_support import NO_REVIEWS

pytestmark = pytest.mark.process

AGENT = """
    P=${SHEPHERD_PLAN_DIR##*/}
    case $SHEPHERD_TICKET in implement*)
      echo "$SHEPHERD_TICKET" >> "$P.txt"; git add -A; git commit -qm "Work on $P";;
    esac
    say done
"""


def test_a_stack_is_built_from_the_bottom_and_follows_a_revision(task, agent, told):
    for name, after in (("c", ()), ("b", ("--after", "c")), ("a", ("--after", "b"))):
        task.name = name
        task.new(*after, reviews=NO_REVIEWS)
    task.run("authorize", "--standing", "push")
    night = ["run", "--all", "--jobs", 3, *agent(AGENT)]
    task.run(*night)
    assert sorted(told.events) == ["complete a", "complete b", "complete c"]

    # The two above it are complete, and have lost their worktrees.
    task.run("revise", "c", "Say more.")
    task.run(*night)
    log = task.git("log", "--format=%s", "origin/main..origin/shepherd/a").splitlines()
    assert log == ["Work on a", "Work on b", "Work on c", "Work on c"]
    assert not any(each.startswith(("request", "stopped")) for each in told.events)


def test_plans_that_are_stacked_in_a_circle_say_so_and_stop(task, agent):
    for name, other in ("ab", "ba"):
        task.plan("x", name=name, worktree={"after": other})
    done = task.run("run", "--all", *agent(), code=3)
    assert "waits for b" in done.stdout + done.stderr and not agent.started
