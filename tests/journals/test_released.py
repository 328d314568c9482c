"""The journals that releases wrote still give what they gave."""

import json

import pytest

from released_support import (
    CLOCK,
    JOURNALS,
    RELEASED,
    account,
    differences,
    events_of,
    requests_before_answers,
    restore,
    shown,
)


def each_of(journals):
    return pytest.mark.parametrize("journal", journals, ids=lambda p: str(p.relative_to(RELEASED)))


def recording(journal):
    return json.loads(journal.with_suffix(".shown.json").read_bytes())


@each_of([journal for journal in JOURNALS if journal.with_suffix(".json").exists()])
def test_a_released_journal_comes_to_its_summary(project, journal):
    restore(project, journal)
    assert account(project) == json.loads(journal.with_suffix(".json").read_text())


@each_of(JOURNALS)
def test_a_released_journal_shows_what_it_showed_and_can_be_written_to(project, journal):
    recorded, written = recording(journal), events_of(journal)
    log = recorded["log"]
    log["events"] = [written[e - 1] if isinstance(e, int) else e for e in log["events"]]
    restore(project, journal)
    for verb in ("status", "log", "ledger", "report"):
        assert list(differences(recorded[verb], shown(project, verb), verb)) == []
    project.user("note", note="It can be written to.")
    assert project.journal.read_bytes().startswith(journal.read_bytes())
    assert project.events()[-1]["note"] == "It can be written to."


@each_of([journal for journal in JOURNALS if any(recording(journal)["asked"].values())])
def test_a_released_journal_cut_before_an_answer_asks_what_it_asked(project, journal):
    asked = requests_before_answers(project, journal)
    assert list(differences(recording(journal)["asked"], asked)) == []


@pytest.mark.parametrize(
    ("recorded", "now", "same"),
    [
        ({"a": [{"b": 1}]}, {"a": [{"b": 1, "new": 2}], "new": 3}, True),
        ({"a": CLOCK}, {"a": 1.5}, True),
        ({"a": CLOCK}, {"a": None}, False),
        ({"a": None}, {}, False),
        ({"a": [{"b": 1}]}, {"a": [{"b": 2}]}, False),
        ([1], [1, 2], False),
        ([1, 2], [2, 1], False),
        (False, 0, False),
        ({}, [], False),
    ],
)
def test_only_further_keys_are_no_difference(recorded, now, same):
    assert (not list(differences(recorded, now))) == same
