import json

import pytest

from released_support import JOURNALS, RELEASED, account, events_of, restore
from task_shepherd.engine.fold import HANDLERS


@pytest.mark.parametrize("journal", JOURNALS, ids=lambda path: str(path.relative_to(RELEASED)))
def test_a_released_journal_opens_whole(project, journal):
    restore(project, journal)
    assert account(project) == json.loads(journal.with_suffix(".json").read_text())
    assert len(project.json("log")["events"]) == len(events_of(journal))
    project.user("note", note="It can be written to.")
    assert project.journal.read_bytes().startswith(journal.read_bytes())


def test_every_type_of_event_is_kept():
    kept = {event["type"] for journal in JOURNALS for event in events_of(journal)}
    assert kept == set(HANDLERS), "add a journal with the new event to tests/released/"
