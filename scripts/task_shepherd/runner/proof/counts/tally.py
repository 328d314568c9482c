"""What one run of a test runner says of itself."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple


class Tally(NamedTuple):
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    failing: Sequence[str] = ()
    # It ran to its end, and all that went wrong is named in `failing`.
    complete: bool = True
    # Tests passed that the output does not count, as with `go test` without `-v`.
    uncounted: bool = False


def total(tallies: Sequence[Tally]) -> Tally:
    return Tally(
        sum(each.passed for each in tallies),
        sum(each.failed for each in tallies),
        sum(each.skipped for each in tallies),
        [name for each in tallies for name in each.failing],
        all(each.complete for each in tallies),
        any(each.uncounted for each in tallies),
    )


def numbers(summary: str) -> Counter[str]:
    """The numbers of a line such as "1 failed, 2 passed", by the word after each."""
    found: Counter[str] = Counter()
    for number, word in re.findall(r"(\d{1,9}) (\w+)", summary):
        found[word] += int(number)
    return found
