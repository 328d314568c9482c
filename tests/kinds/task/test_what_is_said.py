"""What a reviewed task tells the user and its agents of proofs, risks, attempts and the goal."""

import re

import pytest

from task_support import CLEANUP, IMPLEMENT, VERIFY, finding, nit

pytestmark = pytest.mark.long

WORDS = "Also wave."
SHIP = {"id": "ship", "kind": "ship"}


def test_the_proof_of_a_review_is_said_to_be_about_its_fixes(task):
    task.up_to_review(SHIP, CLEANUP, checks=["true"], prove=True)
    task.round(1, finding("No version"))
    task.find(round=2)
    assert "review's fixes: passed, not proven (" in task.request("ship")["text"]
    assert "review's fixes" in task.run("report", task.name).stdout
    assert re.search(r"review +fixes passed", task.run("status", task.name).stdout)
    task.approve()
    said = task.run("next", task.name).stdout
    assert "Passed: implement, review's fixes. Reviewed: review. Done: ship, cleanup." in said


def test_a_reviewers_risk_reaches_the_next_reviewer_the_ship_question_and_the_report(task):
    risk = "Subclasses that override unsign break."
    said = f"The agent on review.1.find reports a risk: {risk}"
    task.up_to_review(SHIP, checks=["true"])
    task.answer({"findings": [nit("Terse")], "risks": [risk], "blockers": "none"})
    assert 'To have one fixed: shepherd decide demo "promote NUMBER" --request review' in task.said
    assert "1 round, nits left" in task.run("status", task.name).stdout
    asked = task.request("ship")["text"]
    assert f"Caution: {said}" in asked and "blocker" not in asked and "changed since" not in asked
    assert said in " ".join(task.run("report", task.name).stdout.split())
    task.run("revise", task.name, WORDS)
    task.change("implement.revision.1", {"more.py": "print(2)\n"})
    assert f"{said} (The work has changed since.)" in task.find(round=2)["brief"]


def test_check_says_when_only_the_commit_or_a_guard_would_refuse_the_step(task):
    task.plan(IMPLEMENT | {"write": ["*.txt"]}, checks=["true"])
    task.begin("implement")
    task.edit({"greeting.txt": "hello\n"})
    said = task.run("check", task.name, code=1).stdout
    assert "The checks pass, so commit now. Until then implement@1 would be refused." in said
    task.edit({"stray.py": "\n"})
    said = task.run("check", task.name, code=1).stdout
    assert "The checks pass, but as things stand implement@1 would be refused." in said


def test_with_no_plan_under_way_the_last_one_is_named(project):
    for name in ("later", "earlier", "last"):
        project.plan("a", name=name)
        project.step()
    assert "such as last, the last that" in project.run("ledger", code=2).stderr


def test_the_board_tells_a_segments_steps_from_its_retries(task):
    task.up_to_review(checks=["test ! -e broken"])
    assert "Each step" not in task.run("status", task.name).stdout
    task.round(1, finding("No version"))
    assert "at least one attempt. None failed." in task.run("status", task.name).stdout
    task.run("revise", task.name, WORDS)
    task.change("implement.revision.1", {"broken": ""}, code=1)
    assert "at least one attempt. 1 failed." in task.run("status", task.name).stdout


@pytest.mark.parametrize(
    ("result", "told"),
    [
        ({}, "none was reported"),
        ({"evidence": ["It greets."]}, "the implementer reports: It greets."),
    ],
)
def test_the_ship_question_says_whether_a_manual_check_was_made(task, result, told):
    task.up_to_review(VERIFY, SHIP, checks=["true"])
    task.find()
    task.answer(result, "verify")
    assert f"\nManual check: {told}" in task.request("ship")["text"]


def test_a_goal_that_is_the_task_cut_short_is_left_out_of_briefs_that_have_the_task(task):
    long = "Add a greeting" + ", and make it very polite" * 8 + "."
    task.new(task=long)
    for shown in (task.implement(), task.find()):
        assert long in shown["brief"] and "Goal:" not in shown["brief"]


def test_tests_and_documents_alone_are_said_to_leave_no_code_to_prove(task):
    task.plan(IMPLEMENT, checks=["true"], prove=True)
    task.implement({"README.md": "More.\n", "test_a.py": "def test_a():\n    assert f()\n"})
    assert "Not proven: only tests and documents changed" in task.said


def test_a_caution_comes_with_the_reviewers_word_and_the_report_has_the_net_size(task):
    task.up_to_review(SHIP)
    task.round(1, finding("No version"), files={"app.py": "version = 1  # noqa\n"})
    task.answer({"findings": [], "summary": "The noqa is needed."})
    said = "Caution: app.py:1: new noqa.\nThe last code reviewer said: The noqa is needed."
    assert said in task.request("ship")["text"]
    assert re.search(r"In all +1 file, \+1 -0", task.run("report", task.name).stdout)
