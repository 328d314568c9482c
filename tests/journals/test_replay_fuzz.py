"""Whatever a journal holds, it opens or the line that does not is named."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from released_support import JOURNALS, events_of
from task_shepherd.errors import DamagedJournal, ReplayFailed
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner import journal_format
from task_shepherd.runner.store import Store

journals = st.sampled_from(JOURNALS)
odd_values = st.sampled_from(
    [None, True, -1, 10**30, 1.5, "", "review", "done", "(start)", [], ["x"], [[]], {}, {"x": 1}]
)


@pytest.fixture
def replay(tmp_path):
    def replayed(data):
        (tmp_path / "journal.jsonl").write_bytes(data)
        return Store(PlanDir(tmp_path, None)).read()

    return replayed


def signed(events):
    end, lines = journal_format.Position(), []
    for event in events:
        line, end = journal_format.encode({k: event[k] for k in event.keys() - {"seq", "sum"}}, end)
        lines.append(line)
    return b"".join(lines)


def slots(value):
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


@settings(max_examples=200)
@given(journals, st.data())
def test_changed_bytes_never_replay(replay, journal, data):
    whole = journal.read_bytes()
    at = data.draw(st.integers(0, len(whole) - 2))
    junk = data.draw(st.binary(min_size=1, max_size=8).filter(lambda b: b[0] != whole[at]))
    with pytest.raises(DamagedJournal):
        replay(whole[:at] + junk + whole[at + 1 :])


@settings(max_examples=200)
@given(journals, st.data())
def test_a_journal_cut_anywhere_keeps_its_whole_lines(replay, journal, data):
    whole = journal.read_bytes()
    kept = whole[: data.draw(st.integers(whole.index(b"\n") + 1, len(whole)))]
    assert replay(kept).seq >= kept.count(b"\n")


@settings(max_examples=400)
@given(journals, st.data())
def test_odd_events_with_good_checksums_open_or_are_named(replay, journal, data):
    events = events_of(journal)
    places = st.integers(0, len(events) - 1)
    if data.draw(st.booleans()):
        events.insert(data.draw(places), events.pop(data.draw(places)))
    else:
        found = list(slots(events[data.draw(places)]))
        holder, key = found[data.draw(st.integers(0, len(found) - 1))]
        holder[key] = data.draw(odd_values)
    with suppress(DamagedJournal, ReplayFailed):
        assert replay(signed(events)).seq >= len(events)
