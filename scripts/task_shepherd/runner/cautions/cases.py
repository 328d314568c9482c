"""Finding the tests in a source file, each with its name and its statements."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from task_shepherd.runner.cautions.paths import is_test, is_test_data
from task_shepherd.runner.cautions.source import STRING, Source, Statement

ASSERTION = re.compile(
    r"(?i:(?<![a-z])assert)|\bexpect\w*\s?[({<.]|\b(?:EXPECT|REQUIRE|CHECK)\w*\(|\.should\b"
    r"|\b(?:raises|warns|fail|verify)\(|\brequire\.[A-Z]|\bt\.(?:Error|Fatal|Fail|is|deep|true|eq)"
)
_NAMED = re.compile(
    r"(?:(?:async|public|static) )*(?:def|function) (test\w*)"
    r"|func (?:\([^)]*\) )?((?:Test|Fuzz|test)\w*)|(?:TEST\w*)\(([\w, ]*)"
)
_TITLED = re.compile(r'(?:await )?(?:t\.|Deno\.|@)?[xf]?(?:it|test|specify)\b[\w.]*(?:\( ?| )["\[]')
_MARKED = re.compile(r"@(?:Parameterized)?Test\b|#\[(?:\w+::)?(?:rs)?test\b|\[(?:Test|Fact|Theory)")
_DECORATOR = re.compile(r'@(?!test ")|#\[|\[[A-Z]')


class Case(NamedTuple):
    name: str
    # Its decorators, its first line, and the rest.
    above: Sequence[Statement]
    head: Statement
    body: Sequence[Statement]


class Cases(NamedTuple):
    tests: list[Case]
    # What serves them: imports, helpers, fixtures and tables.
    rest: list[Statement]


@lru_cache(maxsize=512)
def cases_in(source: Source) -> Cases:
    """Nothing, for a file that holds no tests."""
    statements, found = _test_statements(source), Cases([], [])
    above: list[Statement] = []
    index = 0
    while index < len(statements):
        head = statements[index]
        index += 1
        if _DECORATOR.match(head.code) and not head.code.endswith(("{", "}")):
            above.append(head)
            continue
        if name := _name(head, above):
            start = index
            while index < len(statements) and statements[index].indent > head.indent:
                index += 1
            found.tests.append(Case(name, above, head, statements[start:index]))
        else:
            found.rest.extend([*above, head])
        above = []
    return found


def _test_statements(source: Source) -> list[Statement]:
    if is_test(source.path):
        return [] if is_test_data(source.path) else source.statements
    if source.suffix != "rs":
        return []
    # Rust keeps tests beside the code, in items that are marked for it.
    found: list[Statement] = []
    indent, begun = None, False
    for each in source.statements:
        if begun and indent is not None and each.indent <= indent:
            indent, begun = None, False
        if indent is None and (each.code.startswith("#[cfg(test)]") or _MARKED.match(each.code)):
            indent = each.indent
        if indent is not None:
            found.append(each)
            begun = begun or not each.code.endswith("]")
    return found


def _name(head: Statement, above: Sequence[Statement]) -> str:
    if named := _NAMED.match(head.code):
        return named[1] or named[2] or named[3]
    if _TITLED.match(head.code):
        # A table of cases comes before the title.
        strings = [word for word in head.words if word.startswith(STRING)] or [""]
        return f'"{strings[-1 if "each" in head.words[:4] else 0].strip(STRING)}"'
    if any(_MARKED.match(each.code) for each in (*above, head)):
        called = re.search(r"\b(\w+) ?\(", head.code)
        return called[1] if called else "a test"
    return ""
