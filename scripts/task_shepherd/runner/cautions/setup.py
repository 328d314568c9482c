"""Finding changes to how tests or lint are set up, in the parts of a file that concern those."""

import json
import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from task_shepherd.runner.cautions.model import Edit, Hit
from task_shepherd.runner.cautions.paths import is_shared_setup
from task_shepherd.runner.cautions.source import Source, words_of

_TOOLS = (
    "pytest|unittest|tox|nox|ruff|mypy|pyright|flake8|pylint|bandit|coverage|jest|vitest|mocha|ava"
    "|c8|nyc|eslint|oxlint|biome|tsc|clippy|nextest|ctest|rspec|rubocop|phpunit|surefire|golangci"
)
_CONCERNS = re.compile(
    rf"(?i)(?<![a-z])(?:{_TOOLS}|(?:pre|post|auto|doc|skip)?tests?|testenv|(?:pre)?lints?"
    r"|(?:type)?check|eslintConfig|eslintIgnore|importlinter|vet)(?![a-z])"
)
# These name the tools and say nothing of what they do.
_PACKAGING = re.compile(
    r"(?i)dependenc|^project\b|^build-system|\b(?:deps|requires|extras_require|keywords|files"
    r"|description|exports|sdist|flit|uv|setuptools|metadata|options\b.*\bfind|PHONY)\b"
    r"|^(?:overrides|resolutions|pnpm|workspaces|bin)\b"
)
_STRICTNESS = re.compile(r"\b(?:strict\w*|no(?!Emit\b)[A-Z]\w+|checkJs|skipLibCheck|exclude)\b")
_CI_STEP = re.compile(
    r"(?!.*\b(?:install|add)\b)"
    rf"(?:- )?(?:run: |script: )?(?![\w-]+:)(?:.*\s)?(?:{_TOOLS}|test|lint)(?:[\s:]\S|$)"
)
_EXCUSES = re.compile(r"(?:- )?(?:continue-on-error|allow_failure|if: false)")
_VERSION = re.compile(r"(?:- )?(?:rev|\$schema):")
_HOOK = re.compile(r"(?:async )?def pytest_|@.*autouse")
_DEEPEST = 12


class _Setting(NamedTuple):
    # The tables, targets or blocks that it is in, and what it says.
    place: str
    text: str
    # 0 where a parser gave it.
    line: int = 0


def changed_setup(edit: Edit) -> Iterator[Hit]:
    before, after = _settings(edit.old), _settings(edit.new)
    old, new = (Counter(map(_meaning, each)) for each in (before, after))
    added = [each for each in after if new[_meaning(each)] > old[_meaning(each)]]
    removed = [each for each in before if old[_meaning(each)] > new[_meaning(each)]]
    if _is_ci(edit.path):
        # One more job takes nothing from the others.
        added = [each for each in added if removed or _EXCUSES.match(each.text)]
    if removed and not edit.new.text:
        yield Hit("setup-changed", edit.path, 0, "test or lint set-up was deleted")
    elif added or removed:
        first = (added or removed)[0]
        line = first.line or _line_of(first, edit.new if added else edit.old)
        verb = "changed" if edit.old.text else "added"
        place = f" ({first.place})" if first.place else ""
        yield Hit("setup-changed", edit.path, line, f"test or lint set-up was {verb}{place}")


def _is_ci(path: str) -> bool:
    return path.endswith(".gitlab-ci.yml") or ".github/workflows/" in path


def _meaning(setting: _Setting) -> object:
    return words_of(setting.place), words_of(setting.text)


def _settings(source: Source) -> list[_Setting]:
    name = source.path.rpartition("/")[2]
    if name == "conftest.py":
        return list(_hooks(source))
    if not is_shared_setup(source.path):
        if source.suffix in ("js", "mjs", "cjs", "ts", "mts", "py"):
            return [_Setting("", " ".join(each.words), each.line) for each in source.statements]
        return [each for each in _all_settings(source) if not _VERSION.match(each.text)]
    found = _all_settings(source)
    if name.startswith("tsconfig"):
        return [each for each in found if _STRICTNESS.search(f"{each.place} {each.text}")]
    if _is_ci(source.path):
        return [each for each in found if _CI_STEP.match(each.text) or _EXCUSES.match(each.text)]
    return [
        each
        for each in found
        if not _PACKAGING.search(each.place or each.text) and _concerns(each, source.suffix)
    ]


def _concerns(setting: _Setting, suffix: str) -> bool:
    is_command = suffix not in ("toml", "json", "cfg") or setting.place.startswith("scripts")
    return bool(_CONCERNS.search(setting.place) or (is_command and _CONCERNS.search(setting.text)))


def _hooks(source: Source) -> Iterator[_Setting]:
    """What acts on every test. A fixture or a helper acts only on those that ask for it."""
    acts = decorated = False
    for each in source.statements:
        if not each.indent:
            defines = re.match(r"@|(?:async )?def |class |import |from |[A-Z_]+ = ", each.code)
            acts = bool(_HOOK.match(each.code)) or not defines or (decorated and acts)
            decorated = each.code.startswith("@")
        if acts:
            yield _Setting("", " ".join(each.words), each.line)


def _all_settings(source: Source) -> list[_Setting]:
    try:
        if source.suffix == "toml":
            return list(_flattened(tomllib.loads(source.text), []))
        if source.suffix == "json":
            return list(_flattened(json.loads(source.text), []))
    except (ValueError, RecursionError):
        # It has comments, or is broken. Its lines still say what changed.
        pass
    found = list(_by_lines(source.text))
    # The lines above these are mostly items of lists, which name no place.
    placeless = _is_ci(source.path) or "pre-commit" in source.path
    return [each._replace(place="") for each in found] if placeless else found


def _flattened(value: object, keys: Sequence[str]) -> Iterator[_Setting]:
    if isinstance(value, dict) and len(keys) < _DEEPEST:
        for key, each in value.items():
            yield from _flattened(each, [*keys, key[:80]])
    elif isinstance(value, list):
        for each in value:
            yield from _flattened(each, keys)
    else:
        yield _Setting(".".join(keys), str(value))


def _by_lines(text: str) -> Iterator[_Setting]:
    """Each line, placed under its `[section]` and the lines that are less indented."""
    outer: list[tuple[int, str]] = []
    for number, line in enumerate(text.split("\n"), 1):
        content = " ".join(line.split())[:1000]
        if not content or content.startswith(("#", "//", ";")):
            continue
        indent = -1 if line.startswith("[") else len(line) - len(line.lstrip())
        outer = [each for each in outer if each[0] < indent][:_DEEPEST]
        if indent >= 0:
            yield _Setting(" ".join(name for _, name in outer), content, number)
        name = content.strip("[]") if indent < 0 else re.split(r"[:=({]", content)[0]
        outer.append((indent, name.strip()[:80]))


def _line_of(setting: _Setting, source: Source) -> int:
    """Where a parsed setting stands: its keys are looked for one after the other."""
    at = 0
    for key in setting.place.split("."):
        found = re.compile(rf"(?<![\w-]){re.escape(key)}(?=[\"']? *[]=:.])").search(source.text, at)
        at = found.end() if found else at
    return source.text.count("\n", 0, at) + 1
