"""The handoff: sleeping on a plan until there is something for an agent to do or to say."""

import os
import select
import time
from collections.abc import Callable
from functools import partial

from task_shepherd.errors import NotNow, ShepherdError
from task_shepherd.plan.find import archived_as
from task_shepherd.runner.advance import advance
from task_shepherd.runner.idle import IdleLooks
from task_shepherd.runner.status import PlanStatus, read_status
from task_shepherd.runner.store import Store
from task_shepherd.system.watch import watching


def wait_until(
    store: Store, wanted: Callable[[PlanStatus], bool], timeout: float | None = None
) -> PlanStatus:
    """Performs due actions meanwhile. Subscribes before it looks, so it misses no change."""
    deadline = None if timeout is None else time.time() + timeout
    identity = store.plan.path.stat()
    looks = IdleLooks()
    look = partial(looks.look, partial(_advanced, store, identity))
    with watching(store.plan.path) as sleep:
        status = look()
        while not wanted(status):
            if deadline is not None and time.time() >= deadline:
                raise NotNow(
                    f"{store.plan.name} is still {status.name} ({status.reason}) after "
                    f"{timeout:g} s. Wait again, or run `next` later."
                )
            moments = [each for each in (deadline, status.wake_at) if each is not None]
            if sleep(min(moments) - time.time() if moments else None) or looks.is_due():
                status = look()
    return status


def _advanced(store: Store, identity: os.stat_result) -> PlanStatus:
    try:
        return advance(store)
    except (ShepherdError, OSError):
        # A small task is archived the moment it ends.
        moved = None if store.plan.journal.exists() else archived_as(store.plan, identity)
        status = read_status(moved, Store(moved).read()) if moved else None
        if status is None or status.name != "complete":
            raise
        return status


def wait_for_turn(
    store: Store,
    known: PlanStatus,
    timeout: float | None,
    seen: Callable[[PlanStatus], None] = lambda _status: None,
) -> PlanStatus:
    """Until a step is ready, the plan is complete, or the runner's own work led to a request.

    `known` is how things stood at the start. The agent has passed on the requests in it.
    `seen` is shown each status on the way.
    """
    if known.steps and not store.plan.begun:
        # Until the first `next`, the author may edit the plan freely.
        return known
    told = {request.id for request in known.requests}
    working = bool(known.activities or known.acts or known.later or known.meanwhile)

    def is_turn(status: PlanStatus) -> bool:
        nonlocal working
        _refuse_without_reader()
        seen(status)
        untold = working and any(request.id not in told for request in status.requests)
        working = bool(status.activities or status.later or status.meanwhile)
        return bool(status.steps) or status.name == "complete" or untold

    return wait_until(store, is_turn, timeout)


def _refuse_without_reader() -> None:
    """An orphaned handoff would wake nobody, and go on performing actions for a week."""
    stdout = select.poll()
    stdout.register(1, select.POLLOUT)
    if any(events & (select.POLLERR | select.POLLHUP) for _, events in stdout.poll(0)):
        raise NotNow("Nothing reads this handoff any more. Arm it again, or run `next`.")
