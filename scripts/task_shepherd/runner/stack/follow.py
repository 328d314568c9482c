"""Recording what has become of the plan that this one is stacked on."""

import time
from typing import NamedTuple
from weakref import WeakKeyDictionary

from task_shepherd.engine import stack
from task_shepherd.engine.events import Lower
from task_shepherd.engine.state import State
from task_shepherd.errors import NotNow
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.activity import activities
from task_shepherd.runner.stack.lower import look
from task_shepherd.runner.store import Store
from task_shepherd.runner.workdirs import repository
from task_shepherd.system.files import signature
from task_shepherd.system.git import base

_LOOK_SECONDS, _FETCH_SECONDS = 15, 300


class _Look(NamedTuple):
    lower: PlanDir | None = None
    journals: object = None
    at: float = 0
    fetched_at: float = 0


# A watcher asks often, and a look starts several processes.
_last: WeakKeyDictionary[Store, _Look] = WeakKeyDictionary()


def catch_up(store: Store) -> bool:
    """Whether there was news. It waits while a step or an action is under way."""
    state, plan, now = store.read(), store.plan, time.time()
    if not stack.is_stacked(state) or plan.confined or plan.path.parent.name == "archives":
        return False
    last = _last.get(store, _Look())
    journals = state.seq, last.lower and signature(last.lower.journal)
    if (journals == last.journals and now < last.at + _LOOK_SECONDS) or _is_busy(plan, state):
        return False
    fetch = now >= last.fetched_at + _FETCH_SECONDS
    lower, place = look(plan, state, fetch=fetch)
    _last[store] = _Look(place, journals, now, now if fetch else last.fetched_at)
    return _record(store, lower, idle_only=True)


def refreshed(store: Store) -> Lower | None:
    """For an action that rests on the other plan, and so must have its latest commit."""
    if stack.is_stacked(state := store.read()):
        _record(store, look(store.plan, state, fetch=True)[0], idle_only=False)
    return stack.lower_of(store.read())


def base_for(store: Store) -> base.Base | None:
    """The commit to start from or rebase onto. None if the branch's own base serves."""
    lower, state = refreshed(store), store.read()
    if lower is None or lower["stage"] == "with":
        return None
    if stack.is_stacked(state):
        if not lower["commit"]:
            raise NotNow(f"{lower['plan']} has no work to start from.")
        return base.Base(lower["commit"], lower["branch"])
    return base.pin(repository(store.plan, state).root, lower["ref"] or lower["fork"])


def _is_busy(plan: PlanDir, state: State) -> bool:
    rebasing = any(state.kind(each.id).is_rebasing() for each in state.under_way)
    return bool(state.tickets or rebasing or activities(plan))


def _record(store: Store, lower: Lower, *, idle_only: bool) -> bool:
    if lower == stack.lower_of(store.read()):
        return False
    with store.transaction() as transaction:
        state = transaction.state
        if not stack.is_stacked(state) or (idle_only and _is_busy(store.plan, state)):
            return False
        transaction.record({"type": "lower_seen", "lower": lower})
    return True
