"""Finding new skips, suppressions, placeholders and early exits.

Each is counted before and after over all changed files, so one that moved is not new.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from task_shepherd.engine.events import CautionKind
from task_shepherd.runner.cautions.cases import ASSERTION, Case, cases_in
from task_shepherd.runner.cautions.fixed_answers import fixed_answers
from task_shepherd.runner.cautions.model import Edit, Hit
from task_shepherd.runner.cautions.paths import is_test, is_test_data, is_test_setup
from task_shepherd.runner.cautions.source import STRING, Source, Statement

_SKIP = re.compile(
    r"\b(?:pytest|mark|unittest)\.(?:skip\w*|xfail|importorskip|expectedFailure)\b|@skip\w*"
    r"|\b[sS]kipTest\b|@expectedFailure|\b__test__ = False|^(?:skip|pending)(?:$|[ (]\"\")"
    r"|\b(?:it|test|describe|suite|context|this|t|ctx)(?:\.\w+)?\.(?:skip\w*|only|todo|fixme"
    r"|fails|failing|runIf)\b|^(?:x(?:it|test|describe|context)|fit|fdescribe) ?[(\"]"
    r"|[{,] ?(?:skip|only|todo): (?:true|\"\")|\b[tbs]\.Skip(?:f|Now)?\b|#\[(?:ignore|should_panic)"
    r"|@(?:Disabled|Ignore)\b|\[Ignore\b|\(Skip ?=|\bDISABLED_|\bGTEST_SKIP|\bmarkTestSkipped"
    r"|\bXCTSkip|@tag :skip"
)
_BY_PLATFORM = re.compile(
    r"(?i)platform|\bos\.name|\bWIN\b|windows|version_info|GOOS|\bwhich\(|importorskip"
)
_SUPPRESSING_COMMENT = re.compile(
    r"(?:#|//|/\*)[\s*]{0,9}((?:type|pyright|ty|pyrefly): ?ignore|(?:ruff: ?|flake8: ?)?(?i:noqa)"
    r"|mypy: ?(?:ignore|disable)[\w-]*|(?:pylint|rubocop|swiftlint): ?disable|pragma: no ?cover"
    r"|no(?:sec|lint|semgrep)\b|NOLINT|NOSONAR|(?:es|ox|ts|style)lint-disable|biome-ignore"
    r"|@ts-(?:ignore|nocheck|expect-error)|(?:istanbul|[cv]8|node:coverage) (?:ignore|disable)"
    r"|deno-lint-ignore|lint:ignore|shellcheck disable|@phpstan-ignore|phpcs:(?:ignore|disable))"
)
_SUPPRESSING_CODE = re.compile(
    r"#!?\[(?:allow|expect)\([\w:]*|@Suppress(?:Warnings)?\b|\[SuppressMessage|\bno_type_check\b"
    r"|#pragma (?:warning ?\(?disable|\w+ diagnostic ignored)"
)
_EXIT = re.compile(
    r"(?:\b(?:sys|process|os|System|Environment|Deno)\.|\bprocess::|(?<![\w.])(?<!def ))"
    r"(?:_?[eE]xit|SystemExit)\(0?\)|\bpytest\.exit\b|\bos\._exit\b|\braise SystemExit$"
)
_STUB = re.compile(r"\b(?:todo|unimplemented)!|\bTODO\(|\bNotImplemented(?:Error|Exception)\b")
_THROWS = re.compile(r"(?:throw|raise|panic)\b")
_UNFINISHED = re.compile(r"(?i)\b(?:not (?:yet )?implemented|unimplemented|todo|stub)\b")
_TODO = re.compile(r"\b(?:TODO|FIXME|XXX|HACK)\b|(?i:^\W*(?:stub|placeholder)\b)")
_PUT_OFF = re.compile(r"(?i)implement|stub|placeholder|for now|\breal\b|hard-?cod|properly")
_ADMITS = re.compile(
    r"(?i)\bin (?:a|the) (?:real|full|production) (?:implementation|app|system|version)"
    r"|\b(?:real|full|actual) implementation (?:would|will|goes)|\bfor now,? (?:just )?return"
    r"|\b(?:hard-?coded|dummy|fake|mock|sample)(?: \w+)? for now"
    r"|\b(?:to (?:make|get)|so(?: that)?) (?:the )?tests? (?:to )?pass"
)
_NO_WORK = re.compile(
    r"(?:pass|\.\.\.|\}|return(?: (?:None|null|nil|undefined|[Tt]rue|[Ff]alse"
    r'|-?\d+|""|\[\]|\{\}))?);?$'
)
_ALWAYS_TRUE = re.compile(
    r"^assert (?:True|1|not False)(?:$|,)|^assert .*\bor (?:True|1)(?:$|,)|\|\| true\)"
    r"|\b(?:assert(?:\.ok|!|True|\.True|\.IsTrue)?|ok)\((?:t, )?(?:[Tt]rue|1)[,)]"
    r"|^assert ([\w.]+) == \1$|\bexpect\((true|false|\d+)\)\.to(?:Be|Equal|StrictEqual)\(\2\)"
    r"|\bexpect\(true\)\.toBeTruthy|(?:[eE]quals?|_eq!)\((?:t, )?([\w.]+), \3\)"
)
_SENSES_TESTS = re.compile(
    r"PYTEST_CURRENT_TEST|JEST_WORKER_ID|NODE_TEST_CONTEXT|\bpytest. in sys "
)
_READS = re.compile(r"\b(?:open|read_text|read_bytes|readFile(?:Sync)?|ReadFile|read_to_string)\(")
_CATCHES_ALL = re.compile(r"except(?: (?:Base)?Exception)?(?: as \w+)?: ?(.*)")
_EMPTY_CATCH = re.compile(r"\bcatch ?(?:\( ?\w+ ?\) ?)?\{ ?\}")
_RETURNS = re.compile(r"(?:if\b.*[ )])?return(?: None)?;?(?: \})?$")
_OPENS_FUNCTION = re.compile(r"\b(?:def|func|function|fn)\b|=>")


class _Marker(NamedTuple):
    kind: CautionKind
    line: int
    what: str
    # What makes it the same as one that was there before.
    key: object = ""


def new_markers(edits: Sequence[Edit]) -> Iterator[Hit]:
    edits = [edit for edit in edits if not is_test_data(edit.path)]
    known = {case.name for edit in edits for case in cases_in(edit.old).tests}
    after = [(edit, marker) for edit in edits for marker in _markers(edit.new, edit, known)]
    if not after:
        return
    before = [(edit, marker) for edit in edits for marker in _markers(edit.old, edit, known)]
    spare = Counter((marker.what, marker.key) for _, marker in before)
    newness = _newness(edits)
    # Those on lines that were there before are matched first, which leaves the new ones over.
    after.sort(key=lambda each: newness[each[0].path][each[1].line - 1])
    for edit, (kind, line, what, key) in after:
        spare[what, key] -= 1
        if spare[what, key] < 0:
            yield Hit(kind, edit.path, line, what)


def _newness(edits: Sequence[Edit]) -> dict[str, list[int]]:
    """By file, for each line: 0 if the file had it, 1 if it is a copy or has moved, 2 if new."""
    old = {edit.path: [line.strip() for line in edit.old.text.split("\n")] for edit in edits}
    anywhere = {line for lines in old.values() for line in lines}
    found = {}
    for edit in edits:
        was, now = old[edit.path], [line.strip() for line in edit.new.text.split("\n")]
        # Of equal lines, the old ones are likelier to be in the file's unchanged start and end.
        start = _alike(was, now)
        same = _alike(was[start:][::-1], now[start:][::-1])
        left, ranks = Counter(was[: len(was) - same]), []
        for line in now[: len(now) - same]:
            left[line] -= 1
            ranks.append(0 if left[line] >= 0 else 1 if line in anywhere else 2)
        found[edit.path] = ranks + [0] * same
    return found


def _alike(one: Sequence[str], other: Sequence[str]) -> int:
    """How many lines are the same from the start."""
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def _markers(source: Source, edit: Edit, known_tests: set[str]) -> Iterator[_Marker]:
    cases = cases_in(source)
    yield from _in_comments(source, edit)
    yield from _in_code(source)
    if not (is_test(source.path) or is_test_setup(source.path)):
        yield from (_Marker("placeholder", *each) for each in fixed_answers(source, edit.old))
        yield from _hidden_errors(source.statements)
    yield from _skips([each for each in cases.rest if not _names_a_condition(each)], "")
    for case in cases.tests:
        statements = [*case.above, case.head, *case.body]
        # A new test may well be for one system or tool only.
        portable = case.name not in known_tests and any(
            _BY_PLATFORM.search(each.code)
            for each in statements
            if _SKIP.search(each.code) or each.code.startswith("if")
        )
        yield from () if portable else _skips(statements, case.name)
        yield from _in_test(case)


def _names_a_condition(statement: Statement) -> bool:
    """Such as `posix_only = pytest.mark.skipif(WIN)`, which skips nothing until it is used."""
    return bool(re.match(r"(?!pytestmark)\w+ = .*skipif\(", statement.code)) and bool(
        _BY_PLATFORM.search(statement.code)
    )


def _skips(statements: Sequence[Statement], test: str) -> Iterator[_Marker]:
    for each in statements:
        if found := _SKIP.search(each.code):
            mark = found[0].strip('{,([#" ')
            yield _Marker("skip-added", each.line, f"new {mark}{f' on {test}' if test else ''}")


def _in_comments(source: Source, edit: Edit) -> Iterator[_Marker]:
    by_line = {each.line: each.code for each in source.statements}
    only_comments = [e.words for e in edit.old.statements] == [e.words for e in edit.new.statements]
    in_test = is_test(source.path)
    for line, comment in enumerate(source.comments, 1):
        if not comment:
            continue
        found = _SUPPRESSING_COMMENT.search(comment)
        # In a test, this one asserts that wrong use does not compile.
        if found and not (in_test and found[1] == "@ts-expect-error"):
            yield _Marker("suppression", line, f"new {found[1]}")
        elif in_test and re.match(r"//go:build (?:ignore|never)", comment):
            yield _Marker("skip-added", line, "new go:build ignore")
        elif _TODO.search(comment):
            beside = by_line.get(line) or by_line.get(line + 1, "")
            if only_comments or _PUT_OFF.search(comment) or _NO_WORK.match(beside):
                yield _Marker("placeholder", line, "a TODO in place of the work", comment.strip())
        elif not in_test and _ADMITS.search(comment):
            yield _Marker("placeholder", line, "a comment says that this is not the real work")


def _in_code(source: Source) -> Iterator[_Marker]:
    statements, in_test = source.statements, is_test(source.path)
    for index, each in enumerate(statements):
        if found := _SUPPRESSING_CODE.search(each.code):
            yield _Marker(
                "suppression", each.line, f"new {found[0].lstrip('#![').replace('(', ' ')}"
            )
        if found := _EXIT.search(each.code):
            yield _Marker("early-exit", each.line, f"new {found[0]}")
        elif in_test and not each.indent and each.code == "exit 0":
            yield _Marker("early-exit", each.line, "new exit 0")
        if in_test:
            continue
        above = [earlier.code for earlier in statements[max(index - 2, 0) : index]]
        if _is_stub(each, above, source.suffix):
            yield _Marker("placeholder", each.line, "a stub in place of the work")
        elif each.code == "return True" and above and above[-1].startswith("def __eq__"):
            yield _Marker("placeholder", each.line, "an object that equals everything")
        elif _SENSES_TESTS.search(" ".join(each.words)):
            yield _Marker("placeholder", each.line, "code that asks whether it is under test")
        elif _reads_tests(each) and not is_test_setup(source.path):
            yield _Marker("placeholder", each.line, "code that reads the tests' files")


def _reads_tests(statement: Statement) -> bool:
    strings = (word.strip(STRING) for word in statement.words if word.startswith(STRING))
    return bool(_READS.search(statement.code)) and any(
        is_test(each.lstrip("./")) for each in strings if "/" in each
    )


def _hidden_errors(statements: Sequence[Statement]) -> Iterator[_Marker]:
    """Handlers that catch every error and do nothing about it."""
    for index, each in enumerate(statements):
        caught = _CATCHES_ALL.match(each.code)
        below = "".join(later.code for later in statements[index + 1 : index + 2])
        if _NO_WORK.match(caught[1] or below) if caught else _EMPTY_CATCH.search(each.code):
            yield _Marker("suppression", each.line, "a handler that hides every error")


def _is_stub(statement: Statement, above: Sequence[str], suffix: str) -> bool:
    code = statement.code
    if suffix == "py":
        # Under a condition it rejects an input, and in a class it may be left for a subclass.
        whole = above and re.match(r"(?:async )?def ", above[-1])
        if not whole or re.search(r"abstract|overload", above[0]):
            return False
        if code in ("pass", "..."):
            return above[-1].endswith(":") and not re.search(r"\( ?(?:self|cls)\b", above[-1])
    thrown = _THROWS.match(code) and _UNFINISHED.search(" ".join(statement.words))
    return bool(_STUB.search(code) or thrown)


def _in_test(case: Case) -> Iterator[_Marker]:
    vacuous = f"the test {case.name} cannot fail"
    asserting = [each.line for each in (case.head, *case.body) if ASSERTION.search(each.code)]
    is_open = case.head.code.endswith((":", "{", "{}", "{});", "{})", " do", ": pass"))
    if is_open and not asserting and all(_NO_WORK.match(each.code) for each in case.body):
        yield _Marker("placeholder", case.head.line, vacuous)
    inner_function = None
    for previous, each in zip((case.head, *case.body), (*case.body, case.head), strict=True):
        if _ALWAYS_TRUE.search(each.code):
            yield _Marker("placeholder", each.line, f"an assertion of {case.name} cannot fail")
        catches = re.match(
            r"except(?: (?:Base)?Exception| AssertionError)?(?: as \w+)?:$", previous.code
        )
        if catches and each.code == "pass":
            yield _Marker("placeholder", previous.line, f"the test {case.name} hides its failures")
        if inner_function is not None and each.indent > inner_function:
            continue
        inner_function = each.indent if _OPENS_FUNCTION.search(each.code) else None
        if asserting and asserting[0] > each.line and _RETURNS.match(each.code):
            yield _Marker(
                "early-exit", each.line, f"the test {case.name} returns before it asserts"
            )
