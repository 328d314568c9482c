"""Reading the state does not change it."""

import copy

import pytest

from released_support import JOURNALS, events_of
from task_shepherd.engine import agenda, fold
from task_shepherd.engine.state import State


def replayed(journal, read):
    state = State()
    for event in events_of(journal):
        fold.apply(state, event)
        read(state)
    return state


def contents(state):
    progress = {
        name: {**vars(each), "steps": {step: kept.attempts for step, kept in each.steps.items()}}
        for name, each in state.progress.items()
    }
    return copy.deepcopy([list(progress.items()), state.settings, state.workspaces])


def read_everything(state):
    before = contents(state)
    agenda.agenda(state)
    for segment in state.plan.segments:
        state.kind(segment).status()
        agenda.attempts_allowed(state, segment, "a step that never began")
    assert contents(state) == before


@pytest.mark.parametrize("journal", JOURNALS[::6], ids=lambda path: path.stem)
def test_reading_after_each_event_changes_nothing(journal):
    read, unread = replayed(journal, read_everything), replayed(journal, lambda _state: None)
    assert contents(read) == contents(unread)


def test_a_segment_that_does_not_exist_is_not_made_up():
    with pytest.raises(KeyError):
        State().kind("typo")
