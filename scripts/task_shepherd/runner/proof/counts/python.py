"""Reading the output of pytest and unittest."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from task_shepherd.runner.proof.counts.tally import Tally, numbers

_SUMMARY = re.compile(
    r"(?:=+ )?(no tests ran|\d+ (?:passed|failed|skipped|deselected|x(?:failed|passed)|errors?"
    r"|warnings?)(?:, \d+ [a-z ]+)*|(?:no|[\d/]+) tests? collected(?: \(\d+ deselected\))?)"
    r" in [\d.]+(?:s| seconds)(?: \([\d:]+\))?(?: =+)?"
)
_PROGRESS = re.compile(r"([.FEsxX]+) *\[ *(\d+)%\]")
_NAMED = re.compile(r"(FAILED|ERROR|SUBFAILED(?:\(.*?\)|\[.*?\] ?(?:\(.*?\))?)) (\S.*)")
_TEST_ID = re.compile(r"[^\[]*?(?:\[.*?\])?(?= - |$)")
_STOPPED = re.compile(r"!+ .* !+$|INTERNALERROR>|(?:FAIL|ERROR:) (?:Required test c|Coverage f)")


class _Session:
    """What one run of pytest has printed so far."""

    def __init__(self) -> None:
        self.marks: Counter[str] = Counter()
        self.at_end = self.stopped = self.in_details = self.in_summary = False
        self.named: list[tuple[str, str]] = []
        self.teardowns = 0

    def read(self, line: str) -> None:
        if re.fullmatch(r"=+ (FAILURES|ERRORS|PASSES) =+", line):
            self.in_details = True
        elif re.fullmatch(r"=+ short test summary info =+", line):
            self.in_details, self.in_summary = False, True
        elif re.match(r"_+ ERROR at teardown of ", line):
            self.teardowns += 1
        elif _STOPPED.match(line):
            self.stopped = True
        elif self.in_summary and (found := _NAMED.fullmatch(line)):
            name = _TEST_ID.match(found[2])
            self.named.append((found[1], name[0] if name else found[2]))
        elif not self.in_details and (found := _PROGRESS.fullmatch(line)):
            self.marks.update(found[1])
            self.at_end = found[2] == "100"

    def tally(self, passed: int, failed: int, skipped: int, finished: bool = True) -> Tally:
        names = list(dict.fromkeys(name for _, name in self.named))
        all_named = len(self.named) >= failed
        # pytest counts a test twice if its teardown fails: once as that, and once as it went.
        passed -= max(0, self.teardowns - (len(self.named) - len(names)))
        complete = finished and all_named and not self.stopped
        return Tally(max(0, passed), len(names) if all_named else failed, skipped, names, complete)

    def without_summary(self) -> Iterator[Tally]:
        """`-qq` prints a mark for each test and no total."""
        marks = self.marks
        if self.at_end or self.named:
            passed, skipped = marks["."] + marks["X"], marks["s"] + marks["x"]
            yield self.tally(passed, marks["F"] + marks["E"], skipped, self.at_end)


def pytest(lines: Sequence[str]) -> Iterator[Tally]:
    session, nested = _Session(), False
    for line in lines:
        summary = _SUMMARY.fullmatch(line)
        starts = re.fullmatch(r"=+ test session starts =+", line)
        if nested or (starts and session.in_details):
            # A test that runs pytest itself has that output quoted in its failure.
            nested = not summary
        elif summary:
            n = numbers(summary[1])
            failed = n["failed"] + n["error"] + n["errors"]
            yield session.tally(n["passed"] + n["xpassed"], failed, n["skipped"] + n["xfailed"])
            session = _Session()
        else:
            if starts or (session.at_end and not session.in_details and _PROGRESS.fullmatch(line)):
                yield from session.without_summary()
                session = _Session()
            session.read(line)
    yield from session.without_summary()


_UNITTEST_FAILURE = re.compile(r"(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\S+) \(([\w.]+)\)")
_FIXTURES = ("setUpClass", "tearDownClass", "setUpModule", "tearDownModule")


def unittest(lines: Sequence[str]) -> Iterator[Tally]:
    named: list[str] = []
    ran: int | None = None
    for line in lines:
        if found := _UNITTEST_FAILURE.match(line):
            test, place = found.groups()
            named.append(place if place.endswith(f".{test}") else f"{place}.{test}")
        elif found := re.fullmatch(r"Ran (\d{1,9}) tests? in [\d.]+s", line):
            ran = int(found[1])
        elif ran is not None and re.fullmatch(r"(OK|FAILED|NO TESTS RAN)( \(.*\))?", line):
            n = Counter({k: int(v) for k, v in re.findall(r"(\w[\w ]*)=(\d{1,9})", line)})
            # Each failing subtest is counted, though its test is run once.
            names = list(dict.fromkeys(named))
            unnamed = max(0, n["failures"] + n["errors"] + n["unexpected successes"] - len(named))
            tests = sum(not name.endswith(_FIXTURES) for name in names) + unnamed
            skipped = n["skipped"] + n["expected failures"]
            passed = max(0, ran - tests - skipped)
            yield Tally(passed, len(names) + unnamed, skipped, names, not unnamed)
            named, ran = [], None
