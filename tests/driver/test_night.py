"""A whole night: twenty plans, scripted agents, and all that goes wrong in one."""

import json
from collections import Counter

import pytest

from harness import until

pytestmark = pytest.mark.process

JOBS, TOTAL = 4, 16
# Every agent that gets to work spends a dollar.
AGENT = """
    P=${SHEPHERD_PLAN_DIR##*/}
    mkdir -p "$OUT/at"; touch "$OUT/at/$$"; ls "$OUT/at" | wc -l >> "$OUT/counts"
    trap 'rm -f "$OUT/at/$$"' EXIT
    case $P:$SHEPHERD_TICKET in
      03-limited:*) mkdir "$OUT/limited" 2>/dev/null && { echo "429" >&2; exit 75; };;
      07-slow:*) mkdir "$OUT/slow" 2>/dev/null && await never;;
    esac
    echo "$P" >> "$OUT/paid"
    status=done note=
    case $P:$SHEPHERD_TICKET in
      01-asks:a@1|02-asks:*) status=blocked note="Which colour for $P?";;
      04-hook:*) echo x > forbidden.txt;;
      *) echo "$SHEPHERD_TICKET" >> "$P.txt";;
    esac
    say $status "$note" '"usage": {"cost": 1}'
"""
HOOK = """#!/bin/sh
git diff --cached --name-only | grep -q forbidden && echo "no forbidden files" && exit 1
exit 0
"""


def make_plans(project):
    def plan(name, *segments, **worktree):
        project.plan(*segments, name=name, worktree=worktree)

    plan("00-gate", {"id": "a", "gate": "May I begin?"})
    for name in ("01-asks", "02-asks", "03-limited"):
        plan(name, "a")
    plan("04-hook", {"id": "a", "on_error": "block"})
    plan("05-lower", "a", "b")
    step = {"id": "a", "instructions": "Do a.", "checks": ["grep b@ 05-lower.txt"]}
    template = project.write(project.root.parent / "upper.yaml", json.dumps({"segments": [step]}))
    project.run("new", "06-upper", "--template", template, "--after", "05-lower")
    plan("07-slow", "a")
    for number in range(8, 20):
        plan(f"{number:02}-plain", "a", "b")


def listed(project):
    plans = json.loads(project.run("list", "--json").stdout)["plans"]
    return {each["name"]: each for each in plans if each["source"] == "project"}


def test_a_night(project, agent, told):
    make_plans(project)
    project.write(".git/hooks/pre-commit", HOOK).chmod(0o755)
    night = ["run", "--all", "--jobs", JOBS, "--total-cost", TOTAL, *agent(AGENT)]
    # So that the night is killed at a known point, the plain plans are made only while it runs.
    later = list((project.root / "shepherds").glob("*-plain"))
    for path in later:
        path.rename(agent.out / path.name)

    with project.start(*night, "--watch", stdout=None, stderr=None) as driver:
        try:
            until(lambda: any(each.startswith("request 01-asks") for each in told.events), 200)
            project.name = "01-asks"
            project.user("resume", note="Teal.")
            done = {f"complete {name}" for name in ("01-asks", "03-limited", "06-upper")}
            until(lambda: done <= set(told.events) and (agent.out / "slow").exists(), 200)
            until(lambda: sum(each.startswith("request") for each in told.events) == 4, 200)
            for path in later:
                (agent.out / path.name).rename(path)
            until(lambda: all((path / "journal.jsonl").exists() for path in later), 200)
            until(lambda: all("driver_started" in (p / "journal.jsonl").read_text() for p in later))
        finally:
            driver.kill()

    left = {name for name, each in listed(project).items() if each["state"] != "complete"}
    until(lambda: {f"stopped {name}" for name in left} <= set(told.events), 200)
    assert listed(project)["07-slow"]["stopped"]["reason"] == "killed"
    for each in (agent.out / "at").iterdir():
        each.unlink(missing_ok=True)

    # The same command, which counts what the killed one spent.
    summary = json.loads(project.run(*night, "--watch", "--json", code=3).stdout)

    assert TOTAL <= summary["spent"]["cost"] < TOTAL + JOBS
    assert len(agent.read("paid").split()) < TOTAL + JOBS
    assert max(map(int, agent.read("counts").split())) <= JOBS
    plans = listed(project)
    assert len(plans) == 20
    waiting = {name: each["requests"][0] for name, each in plans.items() if each.get("requests")}
    stopped = {name: each["stopped"] for name, each in plans.items() if each["stopped"]}
    complete = {name for name, each in plans.items() if each.get("outcome") == "passed"}
    assert sorted([*waiting, *stopped, *complete]) == sorted(plans)
    assert sorted(waiting) == ["00-gate", "02-asks", "04-hook"]
    assert "Which colour" in waiting["02-asks"]["text"]
    inbox = json.loads(project.run("inbox", "--json").stdout)["inbox"]
    reasons = {each["name"]: each["stopped"] or each.get("requests") for each in inbox}
    assert {name for name in reasons if reasons[name]} == {*waiting, *stopped}
    assert "no forbidden files" in project.run("inbox").stdout
    assert complete >= {"01-asks", "03-limited", "05-lower", "06-upper", "07-slow"}
    assert stopped and all("--total-cost" in each["why"] for each in stopped.values())
    assert project.git("show", "shepherd/06-upper:05-lower.txt").split() == ["a@1", "b@1"]

    events = Counter(told.events)
    expected = Counter(f"complete {name}" for name in complete)
    expected += Counter(f"request {name} {each['id']}" for name, each in waiting.items())
    expected += Counter(f"stopped {name}" for name in [*left, *stopped])
    answered = [each for each in events if each.startswith("request 01-asks")]
    assert events == expected + Counter(answered) and len(answered) == 1
