"""The user adds to a task: before it, in the middle of it, at ship and after its end."""

import re
import shlex
from pathlib import Path
from types import SimpleNamespace

import pytest

from harness import until
from task_support import BUILTIN, CLEANUP, IMPLEMENT, NO_REVIEWS, VERIFY, finding, nit

pytestmark = pytest.mark.long

WORDS = "Not yet: add a $HOME 'changelog' entry."
SHIP = {"id": "ship", "kind": "ship"}


@pytest.fixture
def at_ship(task):
    task.up_to_review(VERIFY, SHIP, CLEANUP, checks="true")
    task.find()
    task.verify()
    task.asked = task.request("ship")
    return task


def through_to_ship(task):
    assert WORDS in task.change("implement.revision.1", {"CHANGELOG": "New.\n"})["brief"]
    assert WORDS in task.find(round=2)["brief"]
    task.verify()
    asked = task.request("ship")["text"]
    assert task.head in asked and "for what you added:\n" in asked and f"  {WORDS}\n" in asked


def pasted(task, output):
    task.run(*shlex.split(next(line for line in output.splitlines() if " revise " in line))[1:])


def test_at_ship_it_withdraws_the_request_and_the_new_work_is_offered(at_ship):
    task = at_ship
    assert task.asked["id"] in task.run("revise", task.name, WORDS).stdout
    assert "What is suspended keeps its work" in task.run("status", task.name).stdout
    task.user("approve", task.asked["id"], code=3)
    through_to_ship(task)
    said = task.json("report")["user_decisions"]
    assert [(each["verb"], each["note"]) for each in said] == [("revise", WORDS)]


def test_an_unproven_revision_is_not_shown_as_proven_at_ship(task):
    task.plan(IMPLEMENT, VERIFY, SHIP, checks=["test -f app.py"], prove=True)
    task.user("approve", task.request("red-base")["id"])
    task.change("implement", {"app.py": "print(1)\n"})
    task.verify()
    assert "implement: proven" in task.request("ship")["text"]
    task.run("revise", task.name, WORDS)
    task.change("implement.revision.1", {"more.py": "print(2)\n"})
    task.verify()
    asked = task.request("ship")["text"]
    assert "implement and what was added: passed, not proven (in implement.revision.1@1," in asked
    assert ": proven" not in asked


def test_after_the_end_it_makes_the_worktree_again_and_pushes_again(at_ship):
    task = at_ship
    task.approve()
    assert task.git("rev-parse", task.branch, cwd=task.remote) == task.head
    assert task.next()["state"] == "complete" and not task.workdir.exists()
    task.run("revise", task.name, WORDS)
    assert (task.workdir / "app.py").exists()
    assert "Pushed" not in task.run("next", task.name).stdout
    assert "amend nothing" in task.begin()["brief"]
    through_to_ship(task)
    task.approve()
    assert task.git("show", f"{task.branch}:CHANGELOG", cwd=task.remote) == "New."
    assert task.next()["outcome"] == "passed" and not task.workdir.exists()


def test_a_note_and_a_decline_at_ship_point_to_it_and_lose_nothing(at_ship):
    task = at_ship
    noted = task.user("note", note=WORDS).stdout
    declined = task.user("decline", task.asked["id"], note=WORDS).stdout
    assert noted.splitlines()[-1] in declined.splitlines()
    assert "unpushed commit" in task.request("cleanup")["text"]
    pasted(task, declined)
    through_to_ship(task)


@pytest.mark.parametrize("ending", ["reject all", "accept all", "stop"])
def test_in_the_middle_of_a_round_a_reviewer_still_sees_the_new_work(task, ending):
    task.up_to_review()
    task.find(finding("Slow"))
    task.recommend("1.1")
    task.run("revise", task.name, WORDS)
    task.change("implement.revision.1", {"CHANGELOG": "New.\n"})
    task.request("findings")
    task.user("stop") if ending == "stop" else task.decide(ending)
    if ending == "accept all":
        task.fix(round=1)
    if ending != "stop":
        assert WORDS in task.find(round=2)["brief"]
    assert task.next()["state"] == "complete"


def test_a_reviewer_at_work_is_set_aside_and_starts_from_the_new_tree(task):
    task.up_to_review()
    ticket = task.begin("review.1.find")["ticket"]
    task.run("revise", task.name, WORDS)
    task.finish(ticket, result={"findings": []}, code=3)
    task.change("implement.revision.1", {"CHANGELOG": "New.\n"})
    task.find(round=1, attempt=2)
    assert task.next()["outcome"] == "passed"


def test_words_before_a_step_are_in_it_and_words_during_it_get_the_next(task):
    task.plan(IMPLEMENT)
    task.run("revise", task.name, "First wish.")
    assert "First wish." in task.begin("implement")["brief"]
    task.run("revise", task.name, "Second wish.")
    task.run("revise", task.name, "--note", "Third wish.")
    assert "Second wish." not in task.implement()["brief"]
    brief = task.change("implement.revision.2", {"more": ""})["brief"]
    assert "added to the task\nSecond wish.\n\nThird wish." in brief
    assert task.next()["outcome"] == "passed"


def test_what_cannot_be_revised_is_refused_with_the_way_on(task):
    task.plan("a", "b")
    task.step()
    before = task.events()
    refusal = task.run("revise", task.name, WORDS, code=2).stderr
    assert "Say what" in task.run("revise", task.name, "...", code=2).stderr
    assert task.events() == before
    task.run(*shlex.split(next(line for line in refusal.splitlines() if " reopen " in line))[1:])
    assert WORDS in task.begin("a")["brief"]


@pytest.mark.process
def test_it_waits_for_a_push_that_is_running(task, tmp_path, monkeypatch):
    task.plan(IMPLEMENT, SHIP)
    task.implement()
    held, go = tmp_path / "held", tmp_path / "go"
    hook = f"#!/bin/sh\ntouch '{held}'; until test -e '{go}'; do sleep 0.05; done\n"
    task.write(".git/hooks/pre-push", hook).chmod(0o755)
    pushing = task.start("approve", task.name, task.request("ship")["id"])
    until(held.exists)
    clock = SimpleNamespace(sleep=lambda _: go.touch())
    monkeypatch.setattr("task_shepherd.runner.revise.time", clock)
    try:
        task.run("revise", task.name, WORDS)
        assert go.exists()
    finally:
        go.touch()
        pushing.communicate()
    task.change("implement.revision.1", {"CHANGELOG": "New.\n"})
    task.approve()
    assert task.git("rev-parse", task.branch, cwd=task.remote) == task.head


@pytest.mark.parametrize("amend", [True, False])
def test_a_push_that_replaces_an_earlier_one_says_so_before_and_after(task, amend):
    task.new(reviews=NO_REVIEWS)
    task.implement()
    task.verify()
    assert "forced" not in task.approve()["text"]
    first = task.head[:12]
    task.run("revise", task.name, "Say more.")
    task.change("implement.revision.1", {"more.txt": "more\n"}, amend=amend)
    task.verify()
    asked = task.request("ship")
    said = task.user("approve", asked["id"]).stdout
    assert (f"forced push. It replaces the plan's own {first}" in asked["text"]) == amend
    assert (f"forced push, which replaced the plan's own {first}" in said) == amend


def test_the_reviewer_is_not_told_that_a_revision_is_a_fix(task):
    task.new().through_verify()
    task.run("revise", "demo", "Also wave.")
    task.change(None, {"wave.txt": "o/\n"})
    brief = task.begin()["brief"]
    assert "Look at what is new first" in brief and "last fix" not in brief


def test_a_new_implementer_is_given_the_task_and_each_revision_once(at_ship):
    for words in ("Also wave.", "Also bow."):
        at_ship.run("revise", "demo", words)
        at_ship.begin()
        short = at_ship.run("next", "demo", "--brief").stdout
        brief = Path(re.search(r"do not remember that, read (.*)", short)[1]).read_text()
        assert (brief.count("Also wave."), brief.count(words)) == (1, 1), brief
        assert "Add the exporter." in brief
        at_ship.change(None, {"more.txt": words})


def test_a_revision_of_documents_is_told_to_commit_and_is_said_to_need_no_proof(task):
    task.plan(IMPLEMENT, VERIFY, SHIP, checks=["true"], prove=True)
    task.implement()
    task.run("revise", task.name, WORDS)
    assert task.segment("implement")["revisions"] == 1
    board = task.run("status", task.name).stdout
    assert "1 revision" in board and "ready (on revision 1)" in board
    shown = task.change("implement.revision.1", {"CHANGELOG.md": "New.\n"})
    assert "Commit, and" in Path(shown["brief_path"]).with_suffix(".new.md").read_text()
    assert "Not proven: only documents changed" in task.said


@pytest.mark.parametrize("gap", ["", "\n\n\n\n"], ids=["the next line", "further down"])
def test_a_revised_segments_diff_leaves_out_the_fixes_that_came_between(task, gap):
    task.up_to_review(SHIP)
    first = f"version = 0\n{gap}"
    task.run("revise", task.name, "More.")
    task.change("implement.revision.1", {"app.py": first, "b.py": "b\n"})
    task.round(1, finding("No fix"), files={"app.py": f"fixed = 1\n{first}fixed = 2\n"})
    task.run("revise", task.name, WORDS)
    task.change("implement.revision.2", {"app.py": f"fixed = 1\n{first}fixed = 2\nrevised = 1\n"})
    shown = task.json("diff", "implement")
    assert "+version = 0" in shown["patch"] and "+revised = 1" in shown["patch"]
    assert "+fixed" not in shown["patch"]
    said = task.run("diff", task.name, "implement").stdout
    assert said.endswith("Left out: what other segments changed in app.py\n")
    assert [each["added"] for each in shown["files"]] == [2 + len(gap), 1]
    page = task.run("report", task.name, "--html", "-").stdout
    own = page.split("What each segment changed")[1].split("</details>")[0]
    assert "+revised = 1" in own and "+fixed" not in own
    assert task.json("diff")["patch"].count("diff --git a/app.py") == 1


def test_the_report_counts_the_tests_from_the_start_and_shows_the_revisions_too(task):
    count = 'echo "=== $(ls | grep -c .py) passed in 0.01s ==="'
    task.write("old.py")
    task.commit()
    task.git("push", "-q")
    task.up_to_review(checks=[count], prove=True)
    task.run("revise", task.name, WORDS)
    task.change("implement.revision.1", {"more.py": "print(2)\n"})
    task.find()
    report = " ".join(task.run("report", task.name).stdout.split())
    assert f"Added {WORDS} Branch" in report
    assert "(1 passed → 3 passed) on the final tree" in report
    assert "1 passed → 2 passed, and later 2 passed → 3 passed" in report


def test_a_second_clarity_round_knows_the_code_reviews_nits_and_its_fixes_need_no_proof(task):
    clarity = {"id": "clarity", "kind": "clarity", "options": BUILTIN}
    task.up_to_review(clarity, checks=["true"], prove=True)
    task.find(nit("Terse"))
    assert "findings of review: data" in task.find(nit("Odd name"))["brief"]
    task.recommend("1.1")
    asked = task.request("findings")["text"]
    assert "nits need a decision too" in asked and "promote" not in asked
    assert "`1` means 1.1" in asked
    task.decide()
    brief = task.change("clarity.1.fix", {"app.py": "release = 0\n"})["brief"]
    assert "so change no behaviour" in brief and "Pin each" not in brief
    assert "1 round, finished without a follow-up round." in task.said
    assert "Proof unknown: not tried, as a clarity fix is to change no behaviour" in task.said
    assert "clarity's fixes: Not proven" not in task.run("next", task.name).stdout
    assert f"shepherd ledger {task.name}" in task.run("report", task.name).stdout
    task.run("revise", task.name, WORDS)
    task.change("implement.revision.1", {"more.py": "print(2)\n"})
    task.find()
    brief = task.begin("clarity.2.find")["brief"]
    assert "- review 1.1 Terse" in brief and "findings of clarity: data" in brief
    assert "its fix, and more work on the task" in brief
