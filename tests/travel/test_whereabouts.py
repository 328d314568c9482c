"""A clone that has handed a plan over says so, from what it knows without the network."""

import shlex

import pytest

from task_support import NO_REVIEWS
from travel_support import STATE_REF, Clone, listed

pytestmark = pytest.mark.process


def told(task):
    """What `next` and `status` both say, while the remote is out of reach."""
    away = task.remote.rename(task.remote.with_name("away"))
    news = task.next().get("travel", "")
    assert task.status().get("travel", "") == news
    for verb in ("next", "status"):
        assert news in " ".join(task.run(verb, "demo").stdout.split())
    away.rename(task.remote)
    return news


def test_the_first_machine_is_told_of_the_handover_the_claim_and_the_later_push(task):
    task.plan("one", "two", worktree={})
    task.begin("one")
    assert told(task) == ""
    task.run("push", "demo")
    assert told(task).startswith("demo was handed over to origin at 20")

    second = Clone(task)
    second.accept()
    assert told(second) == ""
    listed(task)
    assert told(task).startswith("demo is claimed by second <")

    second.change("one", {"one.txt": "1\n"})
    second.run("push", "demo")
    listed(task)
    news = told(task)
    assert news.startswith("demo has gone on elsewhere: second <")
    task.run(*shlex.split(news.partition(" with: ")[2])[1:])
    assert told(task) == ""


def test_a_plan_that_is_kept_taken_back_or_removed_there_raises_no_warning(task):
    task.plan({"id": "one", "gate": "May I?"}, worktree={})
    task.run("push", "demo", "--claim", "1h")
    assert told(task) == ""
    task.run("push", "demo")
    assert "handed over" in task.user("approve", task.request("gate")["id"]).stdout
    task.run("pull", "demo")
    assert told(task) == ""
    task.run("push", "demo")
    task.git("push", "-q", "origin", "--delete", STATE_REF)
    task.run("pull", "demo", code=2)
    assert told(task) == ""


def test_the_record_of_a_complete_plan_is_no_handover_when_it_is_revised(task):
    task.new(reviews=NO_REVIEWS).implement()
    task.run("push", "demo", "--claim", "1h")
    task.verify()
    task.approve()
    assert task.next()["outcome"] == "passed"
    assert "handed over" not in task.run("revise", "demo", "Also wave.").stdout
    assert told(task) == ""
