"""Splitting a step's change into its code, and the tests and set-up that judge the code."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from task_shepherd.runner.cautions.paths import is_test, is_test_setup
from task_shepherd.runner.checkpoints.model import Change, Changes
from task_shepherd.shell import SYNTAX_CHECK

# The tests that live in a source file, by its ending.
_INLINE = {
    ".rs": re.compile(
        r"^#\[cfg\((?:all\()?test\b[^\n]*\]\s*(?:#\[[^\n]*\]\s*)*"
        r"(?:pub )?mod \w+\s*(?:;|\{.*?^\})\n?",
        re.M | re.S,
    ),
    **dict.fromkeys(
        (".js", ".mjs", ".jsx", ".ts", ".mts", ".tsx"),
        re.compile(r"^if \(import\.meta\.vitest\) \{.*?^\}\n?", re.M | re.S),
    ),
}
# Tests that cannot be cut out of the code around them.
_RUST_TEST = re.compile(r"^([ \t]*)#\[(?:\w+::)?test\b.*?^\1\}", re.M | re.S)
_RUST_EXAMPLE = re.compile(r"//[/!] ```.*?//[/!] ```", re.S)
_DOCTEST = re.compile(r"^[ \t]*>>> .*(?:\n[ \t]*(?!\"\"\"|''')\S.*)*", re.M)
_SCRIPT = re.compile(
    r"(?:^|[;&|(])\s*(?:\w+=\S*\s+)*(?:(?:uv|poetry) run\s+)?"
    r"(?:(?:\S*/)?(?:bash|sh|zsh|python[\d.]*|node|ruby|perl|source|\.)\s+(?:-\S+\s+)*)?"
    r"""["']?([^\s;&|"')]+)""",
    re.M,
)


class Parts(NamedTuple):
    code: dict[str, Change]
    tests: list[str]
    # For a file of `code` whose own tests changed too: its old code with its new tests.
    spliced: dict[str, str]
    # Files of `code` with changed tests that cannot be told from the code.
    tangled: list[str]
    # Those of `tests` that count as set-up only because a check runs them.
    scripts: list[str]


def split(
    changes: Changes, commands: Sequence[str], workdir: str, text_of: Callable[[str], str]
) -> Parts:
    """`text_of` gives the content of a digest. A script that a check runs counts as set-up."""
    names = (name for each in commands for name in _SCRIPT.findall(SYNTAX_CHECK.sub("true", each)))
    scripts = {os.path.normpath(Path(workdir, name)) for name in names}
    doctests = any("doctest" in each for each in commands)
    parts = Parts({}, [], {}, [], [])
    for path, change in changes.items():
        ending = Path(path).suffix
        if is_test(path) or is_test_setup(path):
            parts.tests.append(path)
        elif path in scripts:
            parts.tests.append(path)
            parts.scripts.append(path)
        elif ending in _INLINE or doctests:
            _split_file(parts, path, change, text_of(change.old), text_of(change.new))
        else:
            parts.code[path] = change
    return parts


def _split_file(parts: Parts, path: str, change: Change, old: str, new: str) -> None:
    inline = _INLINE.get(Path(path).suffix)
    if inline and (tests := inline.findall(new)) != inline.findall(old):
        parts.tests.append(path)
        old, new = inline.sub("", old), inline.sub("", new)
        if old.split() == new.split():
            return
        if change.old:
            parts.spliced[path] = "\n".join([old, *tests])
    parts.code[path] = change
    patterns = (_RUST_TEST, _RUST_EXAMPLE) if path.endswith(".rs") else (_DOCTEST,)
    # An example that is merely new cannot have made a failing check pass.
    if any(found[0] not in new for each in patterns for found in each.finditer(old)):
        parts.tangled.append(path)
