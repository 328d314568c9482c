"""The handoff: sleeping on a plan until there is something for an agent to do or to say."""

import os
import select
import time
from collections.abc import Callable

from task_shepherd.errors import NotNow, ShepherdError
from task_shepherd.plan.find import archived_as
from task_shepherd.runner.advancing import advance
from task_shepherd.runner.situation import Situation, survey
from task_shepherd.runner.store import Store
from task_shepherd.system.watch import watching


def wait_until(
    store: Store, wanted: Callable[[Situation], bool], timeout: float | None = None
) -> Situation:
    """Performs due actions meanwhile. Subscribes before it looks, so it misses no change."""
    deadline = None if timeout is None else time.time() + timeout
    identity = store.plan.path.stat()
    with watching(store.plan.path) as sleep:
        while not wanted(situation := _advanced(store, identity)):
            if deadline is not None and time.time() >= deadline:
                raise NotNow(
                    f"{store.plan.name} is still {situation.name} ({situation.reason}) after "
                    f"{timeout:g} s. Wait again, or run `next` later."
                )
            moments = [each for each in (deadline, situation.wake_at) if each is not None]
            sleep(min(moments) - time.time() if moments else None)
    return situation


def _advanced(store: Store, identity: os.stat_result) -> Situation:
    try:
        return advance(store)
    except (ShepherdError, OSError):
        # A small task is archived the moment it ends.
        moved = None if store.plan.journal.exists() else archived_as(store.plan, identity)
        situation = survey(moved, Store(moved).read()) if moved else None
        if situation is None or situation.name != "complete":
            raise
        return situation


def wait_for_turn(store: Store, known: Situation, timeout: float | None) -> Situation:
    """Until a step is ready, the plan is complete, or the runner's own work led to a request.

    `known` is how things stood at the start. The agent has passed on the requests in it.
    """
    if known.steps and not store.plan.begun:
        # Until the first `next`, the author may edit the plan freely.
        return known
    told = {request.id for request in known.requests}
    working = bool(known.activities or known.acts or known.later or known.meanwhile)

    def is_turn(situation: Situation) -> bool:
        nonlocal working
        _refuse_without_reader()
        untold = working and any(request.id not in told for request in situation.requests)
        working = bool(situation.activities or situation.later or situation.meanwhile)
        return bool(situation.steps) or situation.name == "complete" or untold

    return wait_until(store, is_turn, timeout)


def _refuse_without_reader() -> None:
    """An orphaned handoff would wake nobody, and go on performing actions for a week."""
    stdout = select.poll()
    stdout.register(1, select.POLLOUT)
    if any(events & (select.POLLERR | select.POLLHUP) for _, events in stdout.poll(0)):
        raise NotNow("Nothing reads this handoff any more. Arm it again, or run `next`.")
