"""Telling from a step's change what became of a test that failed before it.

Counts cannot tell a test that was renamed from one that was deleted while another was added.
The test's text can: a renamed, moved or split test leaves its words in the new test code.
"""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Literal, NamedTuple

from task_shepherd.runner.checkpoints.model import Changes
from task_shepherd.system.git.trees import Trees

# "reshaped" is a table of cases that was rewritten and lost none of its values.
Fate = Literal["deleted", "skipped", "reshaped", "unknown"]

_MOST_FILES, _LARGEST_FILE = 200, 2**20
_TESTS = re.compile(r"(?i:(?<![a-z])(?:tests?|specs?)(?![a-z]))|Tests?\.|\.rs$")
_SET_UP = re.compile(
    r"conftest|pytest|tox\.|setup\.cfg|pyproject|package\.json|jest|vite|mocha|Cargo|[Mm]akefile"
    r"|\.sh$"
)
_DEFINITION = re.compile(
    r"""\s*(?:(?:pub |async )*(?:def|fn|func) (\w+)"""
    r"""|.*?\b[xf]?(?:it|test)\b.*?\(\s*(['"`])(.+?)\2)"""
)
_SKIP = re.compile(
    r"\b(?:skip(?:if|If|Unless|Test)?|Skip(?:f|Now|Test)?|xfail|expectedFailure|todo|xit|xtest)\b"
    r"|#\[ignore"
)
_WORD = re.compile(r"\[\]|\{\}|''|\"\"|-?\w+")
# Words that any test has, and that so tell nothing.
_COMMON = frozenset({
    "T", "assert", "assertEqual", "assert_eq", "async", "await", "const", "def", "equal", "expect",
    "fn", "for", "func", "function", "if", "in", "is", "it", "let", "mark", "parametrize", "pytest",
    "return", "self", "strictEqual", "t", "test", "testing", "toBe", "toEqual", "with",
})  # fmt: skip


class _Test(NamedTuple):
    name: str
    # From its decorators to its last line.
    lines: tuple[str, ...]

    @property
    def words(self) -> set[str]:
        return _words(line.replace(self.name, "", 1) for line in self.lines)


def _words(lines: Iterable[str]) -> set[str]:
    code = (line for line in lines if not line.lstrip().startswith(("# ", "//")))
    return {word for line in code for word in _WORD.findall(line)} - _COMMON


def own_name(name: str) -> str:
    """The name as the test's file spells it. Empty for a failure of a whole file or a hook."""
    if '" hook' in name or re.search(r"_FailedTest|(?:setUp|tearDown)(?:Class|Module)$", name):
        return ""
    if " > " in name:
        return name.rpartition(" > ")[2]
    if "::" in name:
        return name.partition("[")[0].rpartition("::")[2]
    if found := re.fullmatch(r"\S+: ((?:Test|Example|Fuzz)\w*)\S*", name):
        return found[1]
    if re.search(r"^\S*/\S*$|\.(?:py|[cm]?[jt]sx?)$", name):
        return ""
    return name.rpartition(".")[2] if re.fullmatch(r"[\w.]+", name) else name


def _tests_in(text: str) -> list[_Test]:
    """Every function or `it`, as far as it is indented."""
    lines, tests = text.split("\n"), []
    for at, line in enumerate(lines):
        if not (found := _DEFINITION.match(line[:500])):
            continue
        depth = len(line) - len(line.lstrip())
        start, end = at, at + 1
        for above in range(at - 1, -1, -1):
            if lines[above].startswith(("@", "#["), depth):
                start = above
            elif not lines[above].strip() or lines[above][depth : depth + 1] not in " \t)]":
                break
        while end < len(lines) and lines[end][depth : depth + 1] in " \t)":
            if lines[end][:depth].strip():
                break
            end += 1
        body = tuple(each.strip() for each in lines[start:end] if each.strip())
        tests.append(_Test(found[1] or found[3], body))
    return tests


class ChangedTests:
    """The test files that a step changed, as they were and as they are."""

    def __init__(self, trees: Trees | None, changes: Changes) -> None:
        self._trees, self._changes = trees, changes
        self._paths = [path for path in changes if _TESTS.search(path)]
        self.touches_tests = bool(self._paths) or any(map(_SET_UP.search, changes))

    @cached_property
    def _texts(self) -> Mapping[str, tuple[str, str]]:
        """Empty unless every one can be read, since a test may have moved to any of them."""
        trees = self._trees
        if not trees or len(self._paths) > _MOST_FILES:
            return {}
        sizes = trees.sizes(digest for path in self._paths for digest in self._changes[path])

        def text(digest: str) -> str:
            readable = 0 < sizes.get(digest, 0) < _LARGEST_FILE and not digest.endswith("s")
            return trees.content(digest) if readable else ""

        return {p: (text(self._changes[p].old), text(self._changes[p].new)) for p in self._paths}

    @cached_property
    def _old(self) -> list[tuple[str, _Test]]:
        return [(path, test) for path, (old, _) in self._texts.items() for test in _tests_in(old)]

    @cached_property
    def _new(self) -> list[_Test]:
        return [test for _, new in self._texts.values() for test in _tests_in(new)]

    @cached_property
    def _written(self) -> set[str]:
        """The words of the tests that are new or changed, and of other new lines in their files."""
        old = {test for _, test in self._old}
        lines = [line for test in self._new if test not in old for line in test.lines]
        for before, after in self._texts.values():
            lines += set(after.split("\n")) - set(before.split("\n"))
        return _words(lines)

    def fate(self, name: str) -> Fate:
        if not (own := own_name(name)):
            deleted = (p for p in self._texts if not self._changes[p].new)
            whole = [self._texts[p][0] for p in deleted if f"/{p}".endswith(f"/{name}")]
            return "deleted" if whole and self._is_lost(_words(whole[0].split("\n"))) else "unknown"
        old = self._definitions(name)
        new = [test for test in self._new if test.name == own]
        if not old or all(test in new for test in old):
            return "unknown"
        if not new and all(self._is_lost(test.words) for test in old):
            return "deleted"
        if _skips(new) > _skips(old):
            return "skipped"
        has_cases = name.endswith("]") and all(test.words <= self._written for test in old)
        return "reshaped" if has_cases else "unknown"

    def may_have_lost_others(self, failing: Iterable[str]) -> bool:
        """Whether passing tests may have been removed too, which would explain fewer passes."""
        if self._paths and not self._texts:
            return True
        theirs = {
            line for name in failing for test in self._definitions(name) for line in test.lines
        }
        kept = {line.strip() for _, new in self._texts.values() for line in new.split("\n")}
        kept |= {re.sub(r"^(?:#|//) ?\s*", "", line) for line in kept}
        # A line that only gained `.only`, `.skip` or an `x` has taken no test away.
        kept |= {re.sub(r"\.(?:only|skip)\b|\b[xf](?=it|test|describe)", "", line) for line in kept}
        lost = {line.strip() for old, _ in self._texts.values() for line in old.split("\n")}
        return any(
            _words([line]) and not re.match(r"(?:import|from|use) |.*\brequire\(", line)
            for line in lost - kept - theirs
        )

    def _definitions(self, name: str) -> list[_Test]:
        """Those of that name, in the file that the name gives if it gives one."""
        file = re.match(r"(.+?\.(?:py|[cm]?[jt]sx?))(?:::| > )", name)
        return [
            test
            for path, test in self._old
            if test.name == own_name(name) and (not file or f"/{path}".endswith(f"/{file[1]}"))
        ]

    def _is_lost(self, words: set[str]) -> bool:
        return 2 * len(words & self._written) <= len(words) > 0


def _skips(tests: Iterable[_Test]) -> int:
    return sum(len(_SKIP.findall(line)) for test in tests for line in test.lines)
