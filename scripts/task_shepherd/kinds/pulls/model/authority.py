"""The user's authority to merge, as far as a plan's journal holds it."""

from task_shepherd.engine.state import State

# Keys in `State.settings`. The second is when any authority, standing too, last changed.
GRANTED = "merge-authority"
CHANGED_AT = "merge-authority-changed"


def granted(state: State) -> bool:
    return bool(state.settings.get(GRANTED))


def changed_at(state: State) -> float:
    return float(state.settings.get(CHANGED_AT, 0))
