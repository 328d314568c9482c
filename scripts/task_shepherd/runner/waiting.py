"""The handoff: sleeping on a plan until there is something for an agent to do or to say."""

import select
import time
from collections.abc import Callable

from task_shepherd.errors import NotNow
from task_shepherd.runner.advancing import advance
from task_shepherd.runner.situation import Situation
from task_shepherd.runner.store import Store
from task_shepherd.system.watch import watching


def wait_until(
    store: Store, wanted: Callable[[Situation], bool], timeout: float | None = None
) -> Situation:
    """Performs due actions meanwhile. Subscribes before it looks, so it misses no change."""
    deadline = None if timeout is None else time.time() + timeout
    with watching(store.plan.path) as sleep:
        while not wanted(situation := advance(store)):
            if deadline is not None and time.time() >= deadline:
                raise NotNow(
                    f"{store.plan.name} is still {situation.name} ({situation.reason}) after "
                    f"{timeout:g} s. Wait again, or run `next` later."
                )
            moments = [each for each in (deadline, situation.wake_at) if each is not None]
            sleep(min(moments) - time.time() if moments else None)
    return situation


def wait_for_turn(store: Store, known: Situation, timeout: float | None) -> Situation:
    """Until a step is ready, the plan is complete, or the runner's own work led to a request.

    `known` is how things stood at the start. The agent has passed on the requests in it.
    """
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
