"""Merging a parallel segment as it is closed, so that its agent hears at once how that went."""

from task_shepherd.engine.kinds.parallel import Parallel
from task_shepherd.runner.acting import perform
from task_shepherd.runner.advancing import look
from task_shepherd.runner.store import Store


def merge_now(store: Store, segment: str) -> str:
    """Why it was turned back, if it was."""
    while (act := look(store).acts.get(segment)) and perform(store, segment, act):
        pass
    kind = store.read().kind(segment)
    return str(kind.setback.get("text", "")) if isinstance(kind, Parallel) and not kind.done else ""
