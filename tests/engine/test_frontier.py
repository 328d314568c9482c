"""What may run is kept up to date, at a cost that does not grow with the plan."""

import random
import sys

import pytest

from task_shepherd.engine import agenda, fold, order
from task_shepherd.engine.state import State


def started(entries, **keys):
    state = State()
    document = {"segments": entries, **keys}
    fold.apply(
        state, {"type": "plan_started", "seq": 1, "at": 1, "document": document, "files": {}}
    )
    return state


@pytest.mark.parametrize("seed", range(10))
def test_the_frontier_is_what_a_full_search_finds(seed):
    dice = random.Random(seed)
    ids = [f"s{n}" for n in range(12)]
    entries = [
        {"id": each, "needs": dice.sample(ids[:n], min(n, dice.randrange(3)))}
        for n, each in enumerate(ids)
    ]
    dice.shuffle(entries)
    state = started(entries)
    for _ in range(150):
        progress = state.progress[dice.choice(ids)]
        progress.state = dice.choice(["pending", "active", "done", "done", "done", "skipped"])
        progress.stale = dice.choice([None] * 7 + ["ask"])
        if dice.random() < 0.05:
            state.accept({"segments": dice.sample(entries, len(entries))})
        if dice.random() < 0.6:
            unfinished = [each for each in state.plan.segments if not state.finished(each)]
            behind = order.descendants(state.plan, unfinished)
            assert state.frontier == [each for each in unfinished if each not in behind]
            assert state.under_way == [p for p in state.progress.values() if p.state == "active"]


def lines_run_in_a_step(segments):
    state = started([{"id": f"s{n}"} for n in range(segments)])
    for n in range(segments // 2):
        state.progress[f"s{n}"].state = "done"
    [item] = agenda.agenda(state)
    where, lines = {"seq": 2, "at": 2, "segment": item.segment}, []

    def trace(frame, event, arg):
        lines.append(event)
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        for event in (
            {"type": "ticket_begun", "step": {"id": item.segment}},
            {"type": "ticket_closed", "ticket": f"{item.segment}@1", "outcome": "done"},
        ):
            fold.apply(state, where | event)
            for consequence in agenda.consequences(state):
                fold.apply(state, where | consequence)
        [following] = agenda.agenda(state)
        assert not state.tickets
    finally:
        sys.settrace(before)
    assert following.segment == f"s{segments // 2 + 1}"
    return len(lines)


def test_a_step_runs_no_more_lines_in_a_long_plan():
    assert lines_run_in_a_step(20) >= lines_run_in_a_step(2000)
