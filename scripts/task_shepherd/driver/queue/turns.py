"""Plans that may not work at the same time: in one folder, or one on the other's branch."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from task_shepherd.driver.queue.entry import Entry
from task_shepherd.engine import stack
from task_shepherd.engine.state import State
from task_shepherd.runner.checkpoints.work import unfinished_ticket
from task_shepherd.system.git.checkouts import checkout_around


class _Place(NamedTuple):
    root: Path
    only_reads: bool


def held_back(entries: Sequence[Entry]) -> dict[Entry, str]:
    """Those that must let another go first, each with why. The earlier ones are preferred."""
    held: dict[Entry, str] = {}
    taken: dict[Entry, _Place] = {}
    going = [each for each in entries if each.can_go_on]
    for entry in sorted(going, key=lambda each: (not each.loop.busy, not _is_mid_step(each))):
        place = _place_of(entry) if len(going) > 1 else None
        other = next((e for e, its in taken.items() if place and _clash(place, its)), None)
        if other and not entry.loop.busy:
            held[entry] = (
                f"It waits for {other.plan.name}: plans with no worktree take turns in one folder."
            )
        elif place:
            taken[entry] = place
    for entry in going:
        first = _maker_of_base(entry, going)
        if first and not entry.loop.busy and not _in_a_circle(entry, going):
            held[entry] = f"It waits for {first.plan.name}, whose branch is its base."
        elif lower := at_work_below(entry, entries):
            held[entry] = f"It waits for {lower.plan.name}, on which it is stacked."
    return held


def below(entry: Entry, entries: Sequence[Entry]) -> list[Entry]:
    """The plans of this run that it is stacked on, the nearest first. None, for one in a circle."""
    found = [entry]
    while stack.is_stacked(found[-1].state):
        name = stack.after(found[-1].state)
        lower = next((each for each in entries if each.plan.name == name), None)
        if lower is entry:
            return []
        if lower is None or lower in found:
            break
        found.append(lower)
    return found[1:]


def at_work_below(entry: Entry, entries: Sequence[Entry]) -> Entry | None:
    """Until that has gone as far as it can, whatever is stacked on it would only be done twice."""
    return next((each for each in below(entry, entries) if each.can_go_on), None)


def _is_mid_step(entry: Entry) -> bool:
    """Its half-done work lies in the folder, where another plan's checks would run on it."""
    return any(map(unfinished_ticket, entry.state.under_way))


def _place_of(entry: Entry) -> _Place | None:
    """The user's folder that it works in. Side by side, each would be judged on both's edits."""
    state, segments = entry.state, entry.state.plan.segments
    if state.worktree or entry.is_opening or all(state.traits(each).follows for each in segments):
        return None
    workdir = entry.plan.workdir(state.plan.workdir)
    checkout = checkout_around(workdir) if state.plan.workdir else entry.plan.checkout
    reads = all(each.read_only for each in segments.values())
    return _Place(checkout.root if checkout else workdir, reads)


def _clash(one: _Place, other: _Place) -> bool:
    overlap = one.root.is_relative_to(other.root) or other.root.is_relative_to(one.root)
    return overlap and not (one.only_reads and other.only_reads)


def _maker_of_base(entry: Entry, going: Sequence[Entry]) -> Entry | None:
    """Opening the plan now would pin its base before the other has put its work there."""
    setup = entry.state.plan.worktree
    if entry.state.worktree or not (setup and setup.base):
        return None
    others = (each for each in going if each is not entry)
    return next((e for e in others if _branch_of(e.state, e.plan.name) == setup.base), None)


def _in_a_circle(entry: Entry, going: Sequence[Entry]) -> bool:
    """Then none waits, and each is told that its base is no branch."""
    at: Entry | None = entry
    for _ in going:
        if (at := at and _maker_of_base(at, going)) in (None, entry):
            break
    return at is entry


def _branch_of(state: State, name: str) -> str:
    if state.worktree:
        return state.worktree.branch
    return (state.plan.worktree and state.plan.worktree.branch) or f"shepherd/{name}"
