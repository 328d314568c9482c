"""Counting the tests of one run of a check, and keeping the names of those that failed."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from task_shepherd.engine.events import Counts
from task_shepherd.engine.records import CheckRecord
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.proof.counts import compiled, javascript, python
from task_shepherd.runner.proof.counts.tally import Tally, total
from task_shepherd.system.logs import was_cut
from task_shepherd.text import plain

MOST_NAMES, _LONGEST_NAME, _LONGEST_LINE = 30, 200, 2000
# Each reader, and words without which it would find nothing. Most output is then read only once.
_READERS = (
    (python.pytest, r" in \d[\d.]*(?:s| seconds)|%\]|short test summary"),
    (python.unittest, r"Ran \d+ test"),
    (javascript.node, r" todo \d"),
    (javascript.vitest, r" Test Files  |No test files found"),
    (javascript.jest, r"Test Suites: |No tests found"),
    (javascript.mocha, r" passing \("),
    (compiled.cargo, r"test result: "),
    (compiled.go, r"(?:ok  |FAIL|\?   )\t"),
)


def of_output(output: str) -> Tally | None:
    """The sum of every run that the output shows. None if it shows no number of tests."""
    text = plain(output)
    readers = [read for read, sign in _READERS if re.search(sign, text)]
    lines = [line[:_LONGEST_LINE].rstrip() for line in text.split("\n")] if readers else []
    tallies = [tally for read in readers for tally in read(lines)]
    found = total(tallies)
    return found if tallies and (found.passed or found.failed or not found.uncounted) else None


def of_run(log: Path, report: Path | None, workdir: Path) -> Tally | None:
    """From the JUnit report if there is one, and otherwise from the log."""
    found = of_output(log.read_bytes().decode("utf-8", "replace")) if log.is_file() else None
    reported = None
    if report:
        from task_shepherd.runner.proof.counts.junit import junit

        reported = junit(report)
    if reported:
        # Only the output tells whether the run stopped early.
        found = reported._replace(complete=not found or found.complete or not found.failing)
    elif found and was_cut(log):
        found = found._replace(complete=False)
    return found and found._replace(failing=[_portable(name, workdir) for name in found.failing])


def _portable(name: str, workdir: Path) -> str:
    """A name of bounded length that is the same in every worktree."""
    name = plain(name).replace(f"{workdir.resolve()}/", "")
    if len(name) <= _LONGEST_NAME:
        return name
    from zlib import crc32

    return f"{name[: _LONGEST_NAME - 9]}…{crc32(name.encode()):08x}"


def kept(tally: Tally, log: Path) -> Counts:
    """The counts for the journal. If it cannot hold every name, a file beside the log does."""
    if len(tally.failing) > MOST_NAMES:
        with suppress(OSError):
            log.with_suffix(".failing").write_text(json.dumps(tally.failing), encoding="utf-8")
    names = tally.failing[:MOST_NAMES]
    return Counts(passed=tally.passed, failed=tally.failed, skipped=tally.skipped, failing=names)


def failing_in(plan: PlanDir, record: CheckRecord) -> Sequence[str]:
    """The names of all the tests that failed, as far as they are still known."""
    names = record.counts["failing"] if record.counts else ()
    if len(names) == MOST_NAMES:
        with suppress(OSError, ValueError):
            return list(json.loads((plan.path / record.log).with_suffix(".failing").read_bytes()))
    return names
