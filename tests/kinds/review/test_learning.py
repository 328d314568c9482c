import json

import pytest

from task_shepherd.plan.model import RULES_FILE
from task_support import finding

CENTS = {"text": "Hold money in cents", "paths": ["billing/**"], "evidence": [1]}
PROPOSAL = {
    "add": [CENTS, {"text": "Run the formatter", "evidence": [2]}],
    "retire": [{"rule": "R1", "reason": "Nobody keeps to it."}],
}


def rules(project):
    listed = json.loads(project.run("rules", "list", "--json").stdout)["rules"]
    return [(each["text"], each["paths"]) for each in listed]


def learning(project):
    project.name = json.loads(project.run("rules", "learn", "--json").stdout)["plan"]
    return project.next()["brief"]


@pytest.fixture
def past(project):
    project.run("rules", "add", "Old habit")
    project.plan({"id": "a", "checks": "echo unformatted; test -e ok"})
    project.step(code=1)
    project.step(code=1)
    project.user("note", note="Use cents, not floats.")
    return project


def test_only_what_the_user_picks_changes_the_rules(past):
    brief = learning(past)
    assert "1. The user's correction (demo): Use cents, not floats." in brief
    assert "2. Refused 2 times: the check `echo unformatted; test -e ok` | unformatted" in brief
    assert "R1: Old habit" in brief
    for wrong in (
        {"add": [CENTS | {"evidence": [3]}]},
        {"add": [], "retire": [{"rule": "R2", "reason": "x"}]},
    ):
        past.finish("learn@1", result=wrong, code=2)
    past.finish("learn@1", result=PROPOSAL)
    asked = past.next()["requests"][0]["text"]
    assert "1. Add: Hold money in cents (in billing/**)\n   - The user's correction" in asked
    assert "3. Retire R1: Old habit" in asked
    past.run("decide", past.name, "1, 4", code=2)
    assert rules(past) == [("Old habit", [])]
    past.run("decide", past.name, "all except 2")
    assert rules(past) == [("Hold money in cents", ["billing/**"])]


def test_declining_changes_nothing(past):
    before = (past.root / RULES_FILE).read_text()
    learning(past)
    past.finish("learn@1", result=PROPOSAL)
    past.user("decline", past.next()["requests"][0]["id"])
    assert (past.root / RULES_FILE).read_text() == before


def test_accepted_findings_are_evidence_and_rejected_ones_are_not(local):
    local.run("rules", "add", "No prints")
    local.commit()
    local.up_to_review()
    shown = local.find(finding("Floats for money"), finding("Too terse"), round=1)
    assert "The author was shown them." in shown["brief"]
    local.recommend("1.1", "1.2", round=1)
    local.decide("accept 1, reject 2: it is fine")
    brief = learning(local)
    assert "Floats for money" in brief and "Too terse" not in brief


def test_no_plan_is_made_with_nothing_to_learn_from(project):
    assert "nothing to learn from" in project.run("rules", "learn").stdout
    assert not (project.root / ".shepherd" / "plans").exists()


def test_every_step_that_writes_is_shown_the_rules(project):
    project.run("rules", "add", "No prints")
    project.commit()
    project.plan({"id": "look", "write": []}, "change")
    assert "No prints" not in project.next()["brief"]
    project.step()
    assert "R1: No prints" in project.next()["brief"]
    assert "R1: No prints" in project.run("do", "Fix the typo").stdout


def test_without_git_the_rules_are_those_of_the_file(folder):
    folder.run("rules", "add", "No prints")
    assert "R1: No prints" in folder.run("do", "Fix the typo").stdout
