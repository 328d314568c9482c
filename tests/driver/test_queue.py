"""`shepherd run` with several plans."""

import json
import os
import re
import shutil
import time

import pytest

from harness import until
from task_shepherd.cli.run_options import read_until

pytestmark = pytest.mark.process

# Notes each start as PLAN:TICKET, and how many agents were at work then.
NOTED = """
    P=${SHEPHERD_PLAN_DIR##*/}; echo "$P:$SHEPHERD_TICKET" >> "$OUT/order"
    mkdir -p "$OUT/at"; touch "$OUT/at/$$"; trap 'rm "$OUT/at/$$"' EXIT
    ls "$OUT/at" | wc -l >> "$OUT/counts"
"""
SPENDS = NOTED + """say done "" '"usage": {"cost": 1, "tokens": 100}'"""


def order(agent):
    return agent.read("order").split()


def most_at_once(agent):
    return max(map(int, agent.read("counts").split()))


def run(project, *words, code=0, **options):
    answer = json.loads(project.run("run", *words, "--json", code=code, **options).stdout)
    return answer | {"plans": {each["name"]: each for each in answer["plans"]}}


def test_jobs_are_shared_and_a_plan_that_waits_or_fails_holds_up_no_other(project, agent, told):
    project.plan({"id": "a", "gate": "May I?"}, name="asks", worktree={})
    project.plan(text="segments: [", name="broken")
    project.plan({"id": "a", "on_error": "continue"}, name="partial", worktree={})
    for name in ("signed-out", "x", "y"):
        project.plan("a", name=name, worktree={})
    script = f"""{NOTED}
        case $P in signed-out) exit 77;; partial) say error; exit;; esac
        touch "$OUT/$P"; await x; await y; say done
    """
    shown = project.run("run", "--all", "-j", 2, *agent(script), code=3).stdout

    assert most_at_once(agent) == 2
    assert "x: a@1 (primary-agent): done" in shown
    for row in ("asks +needs you +May I", "broken +stopped", "signed-out +stopped .*sign-in"):
        assert re.search(f"(?m)^{row}", shown), shown
    assert "6 plans: 1 needs you, 2 stopped, 1 partial, 2 passed." in shown
    assert sorted(" ".join(each.split()[:2]) for each in told.events) == [
        *("complete partial", "complete x", "complete y", "request asks"),
        *("stopped broken", "stopped signed-out"),
    ]
    project.run("run", "partial", "x", code=1)
    project.run("run", "x", "y", "x")


def test_with_watch_an_answer_brings_a_plan_back_and_a_new_one_joins(project, agent):
    project.plan({"id": "a", "gate": "May I?"}, name="asks")
    project.run("new", "example")
    project.plan("a", name="chat")
    project.next()
    with project.start("run", "--all", "--watch", *agent(NOTED + "say done")) as driver:
        try:
            assert any("asks: Waiting for you" in line for line in driver.stdout)
            project.plan("a", name="late", auto_archive=True)
            until(lambda: order(agent))
            project.name = "asks"
            request = project.status()["requests"][0]["id"]
            assert "shepherd next" not in project.user("approve", request).stdout
            shown = driver.stdout.read()
            assert driver.wait() == 0
        finally:
            driver.kill()
    assert order(agent) == ["late:a@1", "asks:a@1"]
    assert "Left out: example." in shown and "Left out: chat." in shown
    assert list(run(project, "late", "asks")["plans"]) == ["late", "asks"]


def test_a_watched_plan_may_be_ended_or_deleted_by_the_user(project, agent):
    project.plan({"id": "a", "gate": "May I?"}, name="deleted")
    project.plan({"id": "a", "gate": "May I?"}, name="skipped", auto_archive=True)
    with project.start("run", "--all", "--watch", "--json", *agent()) as driver:
        try:
            assert any("skipped: Waiting for you" in line for line in driver.stderr)
            shutil.rmtree(project.root / "shepherds" / "deleted")
            project.user("skip", "a")
            deleted, skipped = json.loads(driver.communicate()[0])["plans"]
        finally:
            driver.kill()
    assert driver.returncode == 3 and deleted["error"]
    assert skipped["outcome"] == "partial" and "archives" in skipped["plan"]
    assert not (project.root / "shepherds" / "deleted").exists()


def test_plans_in_one_checkout_take_turns_and_a_branch_is_a_base_only_when_made(project, agent):
    project.plan("a", "b", name="one")
    project.plan("a", name="two")
    script = NOTED + "sleep 0.2; echo $P > $P.txt; say done"
    assert "take turns" in project.run("run", "one", "two", "-j", 2, *agent(script)).stdout
    assert (order(agent), most_at_once(agent)) == (["one:a@1", "one:b@1", "two:a@1"], 1)

    project.plan("a", name="upper", worktree={"base": "shepherd/lower"})
    project.plan("a", name="lower", worktree={})
    project.run("run", "upper", "lower", "-j", 2, *agent(script))
    assert project.git("show", "shepherd/upper:lower.txt") == "lower"


@pytest.mark.parametrize("limit", [("--total-cost", "7"), ("--total-tokens", "700")])
def test_near_a_total_the_plans_that_have_begun_are_finished(project, agent, told, limit):
    for name in "pqrs":
        project.plan("a", "b", "c", name=name, worktree={})
    answer = run(project, "--all", "-j", 2, *agent(SPENDS), *limit, code=3)

    states = sorted(each["state"] for each in answer["plans"].values())
    assert states == ["complete", "complete", "ready", "ready"]
    assert answer["spent"]["cost"] == 7 and limit[0] in answer["limit"]
    stops = [each["stopped"] for each in answer["plans"].values() if each["stopped"]]
    assert [each["reason"] for each in stops] == ["limit"] * 2 and "--all" in stops[0]["command"]
    assert sorted(each.split()[0] for each in told.events) == ["complete"] * 2 + ["stopped"] * 2
    run(project, "--all", *agent(SPENDS), *limit)
    assert len(order(agent)) == 12


def test_until_lets_a_running_step_end_and_ends_a_watch(folder, agent):
    folder.plan("a", "b", name="slow")
    folder.plan({"id": "a", "gate": "May I?"}, name="asks")
    clock = time.time()
    with pytest.MonkeyPatch.context() as patch:
        late = agent.out / "late"
        patch.setattr(time, "time", lambda real=time.time: real() + 7200 * late.exists())
        flags = [*agent('touch "$OUT/late"; say done'), "--until", "1h", "--watch"]
        plans = run(folder, "--all", *flags, code=3)["plans"]
    assert agent.started == ["a@1"] and time.time() < clock + 3600
    assert "--until" in plans["slow"]["stopped"]["why"] and plans["asks"]["state"] == "waiting"
    folder.name = "slow"
    assert folder.states() == {"a": "done", "b": "pending"}


@pytest.mark.parametrize(
    ("written", "clock"), [("07:00", "07:00"), ("7am", "07:00"), ("12:05 AM", "00:05")]
)
def test_until_is_the_next_such_time(written, clock):
    at = read_until(written)
    assert time.strftime("%H:%M", time.localtime(at)) == clock and 0 < at - time.time() <= 90000


@pytest.mark.parametrize(
    "words",
    [
        ["--all", "p"],
        ["p", "nothing"],
        ["--all", "--agent", "hal"],
        *(["--all", "--until", each] for each in ("7", "24:00", "13pm", "soon", ".h")),
        ["--all", "--total-cost", "1,50"],
    ],
    ids=" ".join,
)
def test_bad_flags_exit_2_and_record_nothing(folder, words):
    folder.plan("a", name="p")
    folder.plan("a", name="q")
    assert folder.run("run", *words, code=2).stderr
    assert not list(folder.root.rglob("journal.jsonl"))


def test_a_rate_limit_pauses_the_host_for_every_plan(project, agent):
    for name in "pq":
        project.plan("a", name=name, worktree={})
    script = 'mkdir "$OUT/limited" 2>/dev/null && exit 75; say done'
    run(project, "--all", *agent(script))
    runs = []
    for project.name in "pq":
        runs += [each["run"] for each in project.events("agent_ran")]
    limited, *others = sorted(runs, key=lambda each: each["ended_at"])
    assert len(others) == 2
    assert all(each["ended_at"] - limited["ended_at"] >= 2 for each in others)


def test_the_runners_own_work_needs_no_agent(project, agent):
    no_agents = {**os.environ, "PATH": "/usr/bin:/bin"}
    remote = project.root.with_name("remote.git")
    project.git("clone", "-q", "--bare", ".", str(remote))
    project.git("remote", "add", "origin", str(remote))
    project.plan("a", {"id": "ship", "kind": "ship"}, worktree={})
    project.run("run", "demo", env=no_agents, code=2)
    project.run("run", "demo", *agent("echo a > a.txt; say done"), code=3)
    assert "needs you" in project.run("run", "demo", env=no_agents, code=3).stdout
    project.approve_and_crash()
    project.run("run", "demo", env=no_agents)
    assert project.git("show", "shepherd/demo:a.txt", cwd=remote) == "a"


def test_in_one_checkout_the_plan_whose_step_was_broken_off_goes_first(project, agent):
    project.plan("a", "b", name="one")
    project.step()
    project.plan({"id": "a", "write": ["two.txt"]}, name="two")
    project.run("run", "two", *agent("echo half > two.txt; exit 77"), code=3)
    script = NOTED + "echo $P > $P.txt; say done"
    run(project, "one", "two", *agent(script))
    assert [each.partition("@")[0] for each in order(agent)] == ["two:a", "one:b"]


def test_the_summary_knows_of_an_answer_that_came_during_the_run(project, agent):
    project.plan("a", name="works", worktree={})
    project.plan({"id": "a", "gate": "May I?"}, name="asks", worktree={})
    running = project.start("run", "--all", *agent("await go; say done"))
    until(lambda: project.journal.exists() and project.events("driver_stopped"))
    project.approve()
    (agent.out / "go").touch()
    assert re.search(r"asks +stopped +Answered since", running.communicate()[0])
