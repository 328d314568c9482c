"""A change to today's rules holds for new steps, and never for those that are in a journal."""

import json

import pytest

from released_support import RELEASED, differences, restore, shown
from task_shepherd.kinds.review.model import rulings
from task_support import advice, finding, nit

WHY = "every finding is the user's"


def change_the_rules(monkeypatch):
    today = rulings.TODAY
    changed = today._replace(
        escalations=(*today.escalations, lambda entry, proposal, lifted: [WHY]),
        nits_kept=1,
        link=lambda finding, earlier: None,
        tree_thrash=lambda content, before: "",
        wordings={},
        most_rounds=2,
        unapproved=lambda seen, current, lifted: {"api": ["everything.py"]},
    )
    monkeypatch.setattr(rulings, "TODAY", changed)


def decided_round(task, number):
    """Up to the shepherd's decision to accept the first finding, beside three nits."""
    nits = [nit(f"Nit {letter} of round {number}") for letter in "abc"]
    task.find(finding(f"Finding of round {number}"), *nits, round=number)
    task.recommend(f"{number}.1", round=number)
    task.answer({"decisions": [advice(f"{number}.1")]}, f"review.{number}.decide")


@pytest.mark.parametrize(
    "name",
    [
        "unsupervised",
        "every-escalation",
        "nit-cap",
        "fix-diff-approved",
        "thrash-repeats",
        "thrash-tree-returns",
    ],
)
def test_a_released_journal_is_read_by_the_rules_of_its_release(project, monkeypatch, name):
    journal = RELEASED / "format-1" / f"{name}.jsonl"
    recorded = json.loads(journal.with_suffix(".shown.json").read_bytes())
    restore(project, journal)
    change_the_rules(monkeypatch)
    for verb in ("status", "ledger"):
        assert list(differences(recorded[verb], shown(project, verb), verb)) == []


def test_changed_rules_hold_for_new_steps_and_leave_earlier_ones_as_they_were(task, monkeypatch):
    task.up_to_review(mode="unsupervised")
    decided_round(task, 1)
    task.fix(round=1)
    assert task.begin()["ticket"] == "review.2.find@1"
    before = task.ledger()
    assert list(before) == ["1.1", "1.2", "1.3", "1.4"]
    assert (before["1.1"]["decided_by"], before["1.1"]["escalated"]) == ("shepherd", [])

    change_the_rules(monkeypatch)
    assert task.ledger() == before
    decided_round(task, 2)
    after = task.ledger()
    assert list(after) == [*before, "2.1", "2.2"]
    assert (after["2.1"]["decided_by"], after["2.1"]["escalated"]) == ("", [WHY])
    task.decide("accept 1")
    task.fix(round=2)
    assert "everything.py" in task.request("escalation")["text"]
    task.approve()
    assert task.stopped() == (2, "cap")

    # Going back to the old rules does not undo what the new ones ruled.
    ruled = task.json("ledger")
    monkeypatch.setattr(rulings, "TODAY", rulings.FIRST_RELEASE)
    assert task.json("ledger") == ruled
    assert {each: task.ledger()[each] for each in before} == before
