"""Finding the tests that were removed or changed. Adding, moving or reformatting is neither."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from task_shepherd.runner.cautions.cases import ASSERTION, Case, cases_in
from task_shepherd.runner.cautions.model import Edit, Hit
from task_shepherd.runner.cautions.paths import is_test
from task_shepherd.runner.cautions.source import Source, Statement

_IMPORT = re.compile(
    r"(?:import|use|using|package|require|require_relative|#include)\b(?!\.)|from \S+ import\b"
    r"|(?:const|let|var) [^=]+= ?require\(|[])} ;,]*$|end$|pass$"
)
# Added above an existing assertion, these can keep it from running or from failing.
_DISARMS = re.compile(
    r"(?:if|unless|try|while)\b|with [\w.]*(?:suppress|raises|assertRaises)\b"
    r"|.*\b(?:patch|setattr|spyOn|mock\w*|stub)[(.]"
)
_STANDS_IN = re.compile(r"(?:jest|vi|mock)\.(?:mock|doMock|module)\(")
_DEFINES = re.compile(r"(?:def|function|const|class) (\w+)|(\w+)[\w.]* ?=[^=]")
_REBINDS = re.compile(r"(?:def|function|const|let|class) (\w+)|(\w+) ?=[^=]")
_GROUP = re.compile(r"(?:describe|context|suite|class|mod)\b")
# More than this many of one name, or that start alike, are not compared with each other.
_MOST_COMPARED = 20


def changed_tests(edits: Sequence[Edit]) -> Iterator[Hit]:
    edits = [edit for edit in edits if _all_words(edit.old) != _all_words(edit.new)]
    old = [(edit.path, case) for edit in edits for case in cases_in(edit.old).tests]
    new = [(edit.path, case) for edit in _collected(edits) for case in cases_in(edit.new).tests]
    left, arrived = _unmatched(old, new), _unmatched(new, old)
    by_name = defaultdict(list)
    for path, case in arrived:
        by_name[case.name].append((path, case))
    bodies = {_content(case)[1:] for _, case in arrived if case.body}
    for path, case in left:
        namesakes = by_name[case.name][:_MOST_COMPARED]
        lines = [(where != path, where, _changed_at(case, each)) for where, each in namesakes]
        if not lines and not (case.body and _content(case)[1:] in bodies):
            fewer = len(new) < len(old)
            what = f"the test {case.name} was {'removed' if fewer else 'removed or replaced'}"
            yield Hit("fewer-tests" if fewer else "tests-changed", path, case.head.line, what)
        elif lines and all(line for _, _, line in lines):
            _, where, line = min(lines)
            yield Hit("tests-changed", where, line, f"the test {case.name} was changed")
    yield from _changed_support(edits)
    for edit in edits:
        yield from _hidden(edit) if edit.new.suffix == "py" else ()
        yield from _replaced_within(edit)


def _all_words(source: Source) -> list[str]:
    return [word for each in source.statements for word in each.words]


def _collected(edits: Sequence[Edit]) -> list[Edit]:
    """Without a new file that took a test file's place under a name that no runner looks for."""
    named = {edit.path for edit in edits if is_test(edit.path.rpartition("/")[2])}
    if not any(edit.path in named and not edit.new.text for edit in edits):
        return list(edits)
    return [e for e in edits if e.path in named or e.old.text or e.new.suffix == "rs"]


def _unmatched(
    these: Sequence[tuple[str, Case]], those: Sequence[tuple[str, Case]]
) -> list[tuple[str, Case]]:
    """Those of `these` that have no equal among `those`."""
    spare = Counter(_content(case) for _, case in those)
    found = []
    for path, case in these:
        spare[content := _content(case)] -= 1
        if spare[content] < 0:
            found.append((path, case))
    return found


def _content(case: Case) -> tuple[tuple[str, ...], ...]:
    return tuple(each.words for each in (case.head, *case.above, *case.body))


def _changed_at(old: Case, new: Case) -> int:
    """The line at which the new test no longer holds all that the old one did, or 0."""
    # A skip that goes makes no test weaker, and one that comes is a caution of its own.
    above = [each for each in old.above if not {"skip", "skipif", "xfail"} & set(each.words)]
    before = [*above, *old.body, *([] if old.body else [old.head])]
    after = [*new.above, *new.body, *([] if old.body else [new.head])]
    added = _without(after, before)
    if lost := _lost(before, after):
        alike = (each for each in added if each.words[0] == lost[0].words[0])
        return next(alike, new.head).line
    fresh = set(added)
    held = [each.line for each in new.body if each not in fresh and ASSERTION.search(each.code)]
    following = dict(zip(new.body, new.body[1:], strict=False))
    for each in added:
        inner = following.get(each)
        wraps_only_new = inner and inner.indent > each.indent and inner in fresh
        if held and each.line < held[-1] and _DISARMS.match(each.code) and not wraps_only_new:
            return each.line
    return 0


def _changed_support(edits: Sequence[Edit]) -> Iterator[Hit]:
    """Helpers, fixtures and tables that lost something, and stand-ins put under existing tests."""
    before = [each for edit in edits for each in cases_in(edit.old).rest]
    after = [each for edit in edits for each in cases_in(edit.new).rest]
    lost, added = set(_lost(before, after)), set(_without(after, before))
    for edit in edits:
        old, new = cases_in(edit.old), cases_in(edit.new)
        gone = [each for each in old.rest if each in lost and not _GROUP.match(each.code)]
        if gone and edit.new.text:
            alike = (e for e in new.rest if e in added and e.words[:2] == gone[0].words[:2])
            what = "existing test code was changed"
            yield Hit("tests-changed", edit.path, next(alike, gone[0]).line, what)
        elif gone and not old.tests:
            yield Hit("tests-changed", edit.path, 0, "was deleted")
        imported = _imported(old.rest)
        for each in new.rest if old.tests else ():
            defined = _DEFINES.match(each.code)
            shadows = defined and not each.indent and (defined[1] or defined[2]) in imported
            replaces = shadows or _STANDS_IN.match(each.code)
            if replaces and each in added and not _IMPORT.match(each.code):
                what = "something that existing tests use was replaced"
                yield Hit("tests-changed", edit.path, each.line, what)


def _imported(statements: Sequence[Statement]) -> set[str]:
    return {word for each in statements if _IMPORT.match(each.code) for word in each.words}


def _replaced_within(edit: Edit) -> Iterator[Hit]:
    """An existing test that now has its own stand-in for something that it got by import."""
    old = cases_in(edit.old)
    imported, bodies = _imported(old.rest), {case.name: case.body for case in old.tests}
    for case in cases_in(edit.new).tests:
        before = bodies.get(case.name, ())
        used = imported & {word for each in before for word in each.words}
        for each in _without(case.body, before) if used else ():
            defined = _REBINDS.match(each.code)
            if defined and (defined[1] or defined[2]) in used:
                what = f"something that the test {case.name} uses was replaced"
                yield Hit("tests-changed", edit.path, each.line, what)


def _hidden(edit: Edit) -> Iterator[Hit]:
    """Python tests that are still written down, and that pytest no longer finds."""
    old, new = cases_in(edit.old), cases_in(edit.new)
    before = Counter(case.name for case in old.tests if not case.head.indent)
    seen: Counter[str] = Counter()
    for case in (each for each in new.tests if not each.head.indent):
        seen[case.name] += 1
        if 0 < before[case.name] < seen[case.name]:
            yield Hit("tests-changed", edit.path, case.head.line, f"{case.name} is defined again")
    if any(each.code.startswith("class Test") for each in _without(old.rest, new.rest)):
        for each in _without(new.rest, old.rest):
            if re.fullmatch(r"class (?!Test)\w+:", each.code):
                yield Hit("tests-changed", edit.path, each.line, "a class of tests was renamed")


def _lost(before: Sequence[Statement], after: Sequence[Statement]) -> list[Statement]:
    """The statements that are gone, but for imports, and for tables that have only grown."""
    by_start = defaultdict(list)
    for each in _without(after, before):
        by_start[each.words[0]].append(each)
    return [
        each
        for each in _without(before, after)
        if not _IMPORT.match(each.code)
        and not any(_has_grown(each, new) for new in by_start[each.words[0]][:_MOST_COMPARED])
    ]


def _without(these: Sequence[Statement], those: Sequence[Statement]) -> list[Statement]:
    spare = Counter(each.words for each in those)
    found = []
    for each in these:
        spare[each.words] -= 1
        if spare[each.words] < 0:
            found.append(each)
    return found


def _has_grown(old: Statement, new: Statement) -> bool:
    is_table = re.search(r"[\[{]|parametrize|^(?:async )?def ", old.code)
    rest = iter(new.words)
    return bool(is_table) and not ASSERTION.search(old.code) and all(w in rest for w in old.words)
