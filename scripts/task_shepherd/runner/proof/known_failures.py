"""Deciding whether a check failed only through tests that already failed at the start."""

import re
from collections import Counter
from collections.abc import Sequence

from task_shepherd.runner.proof.counts.tally import Tally
from task_shepherd.text import first_of

# These runners do not say in their output that they stopped early.
_BAILS = re.compile(r"\bmocha\b.* (?:-b|--bail)\b|\bunittest\b.* -v?f\b| --?failfast\b")
_RUNS_TESTS = re.compile(
    r"\b(?:pytest|unittest|vitest|jest|mocha|tox|nox)\b|--test\b"
    r"|\b(?:npm|pnpm|yarn|make|just|cargo|go)\b.* test"
)
_PREFIX = "`known_failures` does not cover this"


def why_not_known(command: str, output: str, now: Tally | None, known: Sequence[str]) -> str:
    """Why the failure stands, or nothing if only the `known` tests failed in a whole run."""
    if now is None or not now.failing:
        return f"{_PREFIX}: the output names no failing test. A `junit` report can name them."
    if new := newly_failing(now.failing, known):
        return new
    # npm and its like print the script that they run.
    scripts = [command, *re.findall(r"^[>$] (.*)", output, re.M)[:2]]
    if not now.complete or any(map(_BAILS.search, scripts)):
        return (
            f"{_PREFIX}: the run stopped early, or not all that failed is named. Leave out "
            "options such as `-x` and `--bail`, and give cargo `--no-fail-fast`."
        )
    if any(map(_goes_on_after_tests, scripts)):
        return (
            f"{_PREFIX}: the command goes on after its tests, and their failure keeps the rest "
            "from running. Make the rest a check of its own."
        )
    return ""


def newly_failing(failing: Sequence[str], known: Sequence[str]) -> str:
    """A sentence that names the failing tests that are not known. Names may repeat."""
    new = list(Counter(failing) - Counter(known))
    return f"These tests did not fail at the start: {', '.join(first_of(new, 5))}." if new else ""


def _goes_on_after_tests(script: str) -> bool:
    unquoted = re.sub(r"""'[^']*'|"[^"]*"|\\\n|(?<!\S)#.*""", " ", script)
    parts = [part for part in re.split(r"&&|[;\n]", unquoted) if part.strip()]
    return any(_RUNS_TESTS.search(part) and " install " not in part for part in parts[:-1])
