"""Reading the output of `cargo test` and `go test`."""

import re
from collections.abc import Iterator, Sequence

from task_shepherd.runner.proof.counts.tally import Tally, numbers


def cargo(lines: Sequence[str]) -> Iterator[Tally]:
    """One tally for each target. Without `--no-fail-fast`, cargo stops at the first that fails."""
    went_on = any(re.fullmatch(r"error: \d+ targets? failed:", line) for line in lines)
    crashed = any("process didn't exit successfully" in line for line in lines)
    names: list[str] = []
    listing = False
    for line in lines:
        if line == "failures:":
            # Of the two lists under this heading, the last holds only the names.
            names, listing = [], True
        elif re.match(r"test result: (ok|FAILED)\. \d+ passed; ", line):
            n = numbers(line)
            complete = len(names) == n["failed"] and (went_on or not names) and not crashed
            yield Tally(n["passed"], n["failed"], n["ignored"], names, complete)
            names, listing = [], False
        elif listing and line.startswith("    "):
            # A doctest's name holds its line, which moves with every edit above it.
            names.append(re.sub(r" \(line \d+\)$", "", line.strip()))


_GO_TEST = re.compile(r" *--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)")
_GO_PACKAGE = re.compile(r"(ok  |FAIL|\?   )\t(\S+)[\t ](\(cached\)|[\d.]+s|\[[a-z ]+\])(.*)")


def go(lines: Sequence[str]) -> Iterator[Tally]:
    """One tally for each package. Only `-v` shows the tests that pass or are skipped."""
    results: list[tuple[str, str]] = []
    verbose = panicked = False
    for line in lines:
        if found := _GO_TEST.fullmatch(line):
            results.append((found[1], found[2]))
        elif line.startswith("=== RUN "):
            verbose = True
        elif line.startswith(("panic: ", "fatal error: ")):
            panicked = True
        elif found := _GO_PACKAGE.fullmatch(line):
            package, failed = found[2], found[1] == "FAIL"
            # A test with subtests is counted through them, unless it alone failed.
            parents = {(how, name.rpartition("/")[0]) for how, name in results}
            leaves = [each for each in results if each not in parents]
            names = [f"{package}: {name}" for how, name in leaves if how == "FAIL"]
            complete = not (failed and (panicked or not names))
            names = names or ([package] if failed else [])
            passed, skipped = (sum(how == each for how, _ in leaves) for each in ("PASS", "SKIP"))
            empty = found[1].startswith("?") or "[no tests to run]" in found[4]
            yield Tally(passed, len(names), skipped, names, complete, not (verbose or empty))
            results, verbose, panicked = [], False, False
