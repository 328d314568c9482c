"""What CI jobs keep in a plan's journal. Nothing else lasts from one job to the next."""

from typing import Final, NamedTuple

from task_shepherd.engine.names import Setting
from task_shepherd.engine.state import State
from task_shepherd.runner.steering import record_setting
from task_shepherd.runner.store import Store
from task_shepherd.runner.user import Speaker

THE_JOB: Final = Speaker("", "ci")
# The issue that was opened for the plan's requests, if it had none.
OWN_ISSUE: Setting[int] = Setting("ci-issue", 0)
# The ids of the comments that have been dealt with.
HEARD: Setting[list[str]] = Setting("ci-heard", [])
_TRIES: Setting[list[int]] = Setting("ci-tries", [0, 0])

MOST_TRIES: Final = 3


class Tries(NamedTuple):
    """The jobs in a row that took the plan and got nowhere, as with a wrong key for the model."""

    jobs: int

    @property
    def used_up(self) -> bool:
        return self.jobs >= MOST_TRIES

    @property
    def told(self) -> bool:
        """A further job has said so, and none follows without the user."""
        return self.jobs > MOST_TRIES


def tries(state: State) -> Tries:
    mark, count = _TRIES.get(state)
    return Tries(count if mark == progress(state) else 0)


def set_tries(store: Store, count: int) -> None:
    if tries(state := store.read()).jobs != count:
        record_setting(store, _TRIES, [progress(state), count], THE_JOB)


def progress(state: State) -> int:
    """A number that changes when a step is judged or a segment ends, on any machine."""
    judged = sum(each.outcome != "suspended" for each in state.attempts)
    return judged + sum(map(state.finished, state.plan.segments))
