"""Comparing and replaying journals that come as bytes."""

from collections.abc import Callable

from task_shepherd.engine import chores, fold
from task_shepherd.engine.arrival import SET_UP_HERE
from task_shepherd.engine.events import StoredEvent
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput
from task_shepherd.kinds.graph.model import foreach, split
from task_shepherd.kinds.pulls.model import remote, ship, tracker
from task_shepherd.kinds.review.model import review, skills
from task_shepherd.kinds.task.model import start, verify
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner import journal_format
from task_shepherd.system.files import read_if_there

# What `next` does on its way to a step or a question, and any machine would do again.
_PREPARATIONS = {
    each.name
    for each in (
        *(start.PIN_BASE, start.MAKE_WORKTREE, start.CHECK_BASE, verify.REBASE, verify.FIND_SKILLS),
        *(chores.CHECK_START, chores.CHECK_FINAL, chores.RECHECK, skills.LOOK_UP, review.READ_FIX),
        *(foreach.LIST, split.SURVEY, remote.FIND_FORGE, ship.FIND_OFFER, tracker.READ_ISSUES),
    )
}


def history(plan: PlanDir) -> bytes:
    """The journal, less the last events if they concern this machine alone.

    A clone that has only pulled, or run with nothing to do, has not gone on.
    """
    return _less_last(read_if_there(plan.journal) or b"", _is_local)


def before_open_step(journal: bytes) -> bytes:
    """Without a step that was only shown. Its commits and edits are guarded by themselves."""
    return _less_last(journal, lambda event: _is_local(event) or _opens_a_step(event))


def _less_last(data: bytes, goes: Callable[[StoredEvent], bool]) -> bytes:
    end = journal_format.sound_end(data).size
    while end:
        start = data.rfind(b"\n", 0, end - 1) + 1
        if not goes(*journal_format.decode(data[start:end])):
            break
        end = start
    return data[:end]


def _opens_a_step(event: StoredEvent) -> bool:
    if event["type"] == "action_started" or event["type"] == "action_ended":
        return event["name"] in _PREPARATIONS
    if event["type"] == "segment_ended":
        # A skip is the user's word. `done` follows from the events before it.
        return event["state"] == "done"
    return event["type"] in ("tree_seen", "checks_ran", "ticket_begun", "ticket_claimed")


def _is_local(event: StoredEvent) -> bool:
    if event["type"] == "action_started" or event["type"] == "action_ended":
        return event["name"] == SET_UP_HERE.name and "error" not in event
    return event["type"] in ("arrived", "user_notified", "driver_started", "driver_stopped")


def same_plan(one: bytes, other: bytes) -> bool:
    return one.partition(b"\n")[0] == other.partition(b"\n")[0]


def replay(data: bytes, where: str) -> State:
    """The state of a journal from elsewhere, which must be whole."""
    if journal_format.is_newer(data):
        raise BadInput(f"{where}: a newer Task Shepherd wrote this journal. Upgrade to go on.")
    end = journal_format.sound_end(data)
    if not data or end.size != len(data):
        raise BadInput(
            f"{where}: line {end.lines + 1} of its journal is not as the runner wrote it. "
            "Push it again with --force from a clone that has it whole."
        )
    state = State()
    try:
        for event in journal_format.decode(data):
            fold.apply(state, event)
    except Exception as error:
        raise BadInput(
            f"{where}: event {state.seq} of its journal cannot be replayed ({error!r}). "
            "A newer Task Shepherd may have written it."
        ) from None
    return state
