"""Which segments of a long plan are shown, and which are summed up in a line."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from task_shepherd.views.progress import Row

_URGENT = ("blocked", "waiting", "active")


class Fold(NamedTuple):
    rows: Sequence[Row]

    @property
    def summary(self) -> str:
        counts = Counter(row.standing for row in self.rows)
        flaky = sum(row.flaky for row in self.rows)
        told = ", ".join(f"{count:,} {standing}" for standing, count in counts.items())
        return f"{told}; {flaky:,} flaky" if flaky else told


def folded(rows: Sequence[Row], most: int) -> list[Row | Fold]:
    """At most `most` lines: what goes on, what went wrong, and the work around the current one."""
    if len(rows) <= most:
        return list(rows)
    here = next((index for index, row in enumerate(rows) if not row.run.finished), len(rows) - 1)

    def rank(index: int) -> tuple[bool, bool, int]:
        row = rows[index]
        urgent = row.standing in _URGENT or index == here
        return not urgent, not row.remarkable, abs(index - here)

    shown: set[int] = set()
    for index in sorted(range(len(rows)), key=rank):
        if shown and _lines(shown | {index}, len(rows)) > most:
            break
        shown.add(index)
    lines: list[Row | Fold] = []
    for kept, indexes in groupby(range(len(rows)), key=shown.__contains__):
        stretch = [rows[index] for index in indexes]
        lines += stretch if kept or len(stretch) == 1 else [Fold(stretch)]
    return lines


def _lines(shown: set[int], total: int) -> int:
    gaps = sum(index > 0 and index - 1 not in shown for index in shown) + (total - 1 not in shown)
    return len(shown) + gaps
