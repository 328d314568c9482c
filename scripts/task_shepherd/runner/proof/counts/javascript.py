"""Reading the output of node's own test runner, vitest, jest and mocha."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from task_shepherd.runner.proof.counts.tally import Tally, numbers

_NODE_TOTAL = re.compile(r"[#\u2139] (tests|pass|fail|cancelled|skipped|todo) (\d{1,9})")
_NODE_OPENS = re.compile(r"( *)(?:# Subtest:|▶) (.*)")
_NODE_FAILS = re.compile(r"( *)(?:not ok \d+ -|✖) (.*?)(?: \([\d.]+ms\))?( # (?:TODO|SKIP).*)?")


def node(lines: Sequence[str]) -> Iterator[Tally]:
    """TAP and `spec` both nest tests by indentation, and close a group after its tests."""
    groups: dict[int, str] = {}
    names: list[str] = []
    n: Counter[str] = Counter()
    reported = 0
    for previous, line in zip(["", *lines], lines, strict=False):
        # After its totals, `spec` lists the failures again, each below the place where it is.
        if line == "✖ failing tests:" or previous.startswith("test at "):
            continue
        if found := _NODE_OPENS.fullmatch(line):
            groups = {at: name for at, name in groups.items() if at < len(found[1])}
            groups[len(found[1])] = found[2]
        elif (found := _NODE_FAILS.fullmatch(line)) and not found[3]:
            path = [name for at, name in groups.items() if at < len(found[1])]
            name = re.sub(r"\\([#\\])", r"\1", " > ".join([*path, found[2]]))
            reported += 1
            if not (names and names[-1].startswith(f"{name} > ")):
                names.append(name)
        elif found := _NODE_TOTAL.fullmatch(line):
            n[found[1]] = int(found[2])
            if found[1] == "todo" and "tests" in n:
                failed = n["fail"] + n["cancelled"]
                complete = reported >= failed and not n["cancelled"]
                skipped = n["skipped"] + n["todo"]
                yield Tally(n["pass"], failed, skipped, names if failed else [], complete)
                groups, names, n, reported = {}, [], Counter(), 0


def vitest(lines: Sequence[str]) -> Iterator[Tally]:
    names: list[str] = []
    files, unloaded, unhandled = "", 0, False
    for line in lines:
        if found := re.fullmatch(r" FAIL  +(.+?)(?: \[ .* \])?", line):
            names.append(found[1])
        elif found := re.fullmatch(r"⎯+ Failed Suites (\d{1,9}) ⎯+", line):
            unloaded = int(found[1])
        elif re.fullmatch(r"⎯+ Unhandled Errors? ⎯+", line):
            unhandled = True
        elif line.startswith("No test files found, exiting with code"):
            yield Tally()
        elif line.startswith(" Test Files  "):
            files = line
        elif files and line.startswith("      Tests  "):
            n, names = numbers(line), list(dict.fromkeys(names))
            failed = n["failed"] + unloaded
            complete = _adds_up(files) and _adds_up(line) and len(names) >= failed and not unhandled
            yield Tally(n["passed"], failed, n["skipped"] + n["todo"], names, complete)
            names, files, unloaded, unhandled = [], "", 0, False


def _adds_up(line: str) -> bool:
    """Whether "1 failed | 1 passed (6)" accounts for all, which it does not after `--bail`."""
    whole = re.search(r"\((\d{1,9})\)$", line)
    return not whole or int(whole[1]) == numbers(line).total()


_JEST_UNLOADED = "Test suite failed to run"


def jest(lines: Sequence[str]) -> Iterator[Tally]:
    names: dict[str, bool] = {}
    file = suites = ""
    below_threshold = False
    for line in lines:
        if found := re.fullmatch(r" ?(FAIL|PASS) +(?:\./)?(.+?)(?: \([\d.]+ m?s.*\))?", line):
            file = found[2] if found[1] == "FAIL" else ""
        elif file and line.startswith("  ● ") and line != "  ● Console":
            unloaded = line[4:] == _JEST_UNLOADED
            title = line[4:].replace(" \u203a ", " > ")
            names[file if unloaded else f"{file} > {title}"] = unloaded
        elif line.startswith("No tests found, exiting with code"):
            yield Tally()
        elif line.startswith("Jest: ") and "threshold" in line:
            below_threshold = True
        elif line.startswith("Test Suites: "):
            suites = line
        elif suites and line.startswith("Tests: "):
            n, of_files = numbers(line), numbers(suites)
            failed = n["failed"] + sum(names.values())
            all_ran = of_files["failed"] + of_files["passed"] + of_files["skipped"]
            complete = all_ran == of_files["total"] and len(names) >= failed and not below_threshold
            yield Tally(n["passed"], failed, n["skipped"] + n["todo"], list(names), complete)
            names, file, suites, below_threshold = {}, "", "", False


def mocha(lines: Sequence[str]) -> Iterator[Tally]:
    """Its totals come first, and then the failures, each under a number."""
    starts = [
        at for at, line in enumerate(lines) if re.fullmatch(r"  \d+ passing \(\d+\w+\)", line)
    ]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        totals = (line for line in lines[start : start + 3] if re.match(r"  \d+ \w+ing\b", line))
        n = numbers(" ".join(totals))
        names: list[str] = []
        title: list[str] = []
        for line in lines[start:end]:
            if title or (len(names) < n["failing"] and line.startswith(f"  {len(names) + 1}) ")):
                title.append(line.strip() if title else line.partition(") ")[2])
                if line.endswith(":"):
                    names.append(" > ".join(title)[:-1])
                    title = []
        # A hook that fails keeps the tests after it from running.
        complete = len(names) == n["failing"] and not any('" hook' in name for name in names)
        yield Tally(n["passing"], n["failing"], n["pending"], names, complete)
