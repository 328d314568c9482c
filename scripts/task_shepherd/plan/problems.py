"""What can be wrong with a plan, and where."""

from collections.abc import Sequence
from typing import NamedTuple

# The keys and list indexes that lead to a value.
Route = tuple[str | int, ...]


class Problem(NamedTuple):
    route: Route
    message: str
    warning: bool = False
    # A second place that is part of the problem.
    also: Route = ()


class Remark(NamedTuple):
    """A problem as the author sees it. Line 0 is for data that came from no file."""

    file: str
    line: int
    message: str
    warning: bool = False

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return f"{place}: {'warning: ' if self.warning else ''}{self.message}"


def listed(remarks: Sequence[Remark], most: int = 200) -> str:
    """Where there are too many, warnings are left out before errors."""
    kept = set(sorted(remarks, key=lambda remark: remark.warning)[:most])
    more = [f"... and {len(remarks) - most:,} more."] if len(remarks) > most else []
    return "\n".join([*(str(remark) for remark in remarks if remark in kept), *more])


def excerpt(value: object) -> str:
    """The start of a value, on one line and in backticks."""
    text = " ".join(str(value)[:200].split())
    return f"`{text[:57]}...`" if len(text) > 60 else f"`{text}`"
