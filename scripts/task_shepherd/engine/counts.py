"""Counts of tests in words, and the user's choices that bear on how they are judged."""

from collections.abc import Sequence

from task_shepherd.engine.events import Counts
from task_shepherd.engine.names import Setting

# The commands for which the user chose `known_failures` at a red base.
KNOWN_FAILURES: Setting[Sequence[str]] = Setting("known-failures", ())
# The categories of `preapprove` that the user would not lift.
WITHHELD: Setting[Sequence[str]] = Setting("preapprove-declined", ())


def describe(before: Counts | None, after: Counts | None) -> str:
    """Such as "2 passed, 1 failed → 3 passed". Counts that did not change are given once."""
    if after is None:
        return ""
    now = _in_words(after)
    return now if before is None or _in_words(before) == now else f"{_in_words(before)} → {now}"


def _in_words(counts: Counts) -> str:
    numbers = {"passed": counts["passed"], "failed": counts["failed"], "skipped": counts["skipped"]}
    return ", ".join(f"{n} {word}" for word, n in numbers.items() if n) or "no tests"
