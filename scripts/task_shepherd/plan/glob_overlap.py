"""Paths that two gitignore globs both match, whether or not such files exist.

By the letter nearly any two globs meet: `a.txt` and `b.txt` both match `a.txt/b.txt`. Two readings
keep to what people mean, unless the other glob spells the name out:

- a name that looks like a file's is not a folder's;
- a bare name without wildcards is the one at the top, not its namesakes at every depth.
"""

import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from glob import escape
from typing import Final, NamedTuple

from task_shepherd.globs import normalised_glob

ANY_FOLDERS: Final = "**"
_TOKEN = re.compile(r"\*+|\?|\[[!^]?+.[^\]]*\]|\\?.", re.DOTALL)
_FILE_NAME = re.compile(r".*\..*[^*]|.*\.\*|[A-Z][a-z]+file|[A-Z]{5,}")
_EXAMPLES = 12
_FILLER = "x"

Names = tuple[str, ...]


class Glob(NamedTuple):
    text: str
    # One pattern for each level. It ends in ANY_FOLDERS unless it names a file.
    parts: Names
    # Set where the glob is one name, without a wildcard or a leading slash.
    bare_name: str

    @property
    def names_file(self) -> bool:
        return self.parts[-1] != ANY_FOLDERS

    @property
    def folders_named_like_files(self) -> list[str]:
        return [part for part in self.parts[:-1] if _FILE_NAME.fullmatch(part)]


def parse_glob(text: str) -> Glob | None:
    """None for a line that adds no path: a blank, a comment or a negation."""
    line = normalised_glob(text if text.endswith("\\ ") else text.rstrip())
    parts = [part for part in line.split("/") if part]
    if not parts or line.startswith(("#", "!")):
        return None
    floats = "/" not in line.rstrip("/")
    bare_name = parts[0] if floats and is_literal(parts[0]) else ""
    if floats and not bare_name:
        parts.insert(0, ANY_FOLDERS)
    if line.endswith("/") or parts[-1] == ANY_FOLDERS:
        inner = parts[:-1] if parts[-1] == ANY_FOLDERS and not line.endswith("/") else parts
        parts = [*inner, "*", ANY_FOLDERS]
        if line.endswith("**/") and floats:
            parts.insert(0, "*")
    elif not _FILE_NAME.fullmatch(parts[-1]):
        parts.append(ANY_FOLDERS)
    return Glob(text, tuple(parts), bare_name)


def is_literal(part: str) -> bool:
    return not re.search(r"[*?[\\]", part)


def common_paths(first: Glob, second: Glob) -> list[str]:
    """Examples of the paths that both match, shortest first. Empty if there is none."""
    found = _meet(_beside(first, second), _beside(second, first), ANY_FOLDERS, "*", _common_names)
    return ["/".join(names) for names in found if names]


def _beside(glob: Glob, other: Glob) -> Names:
    parts = glob.parts
    if glob.bare_name in other.parts:
        parts = (ANY_FOLDERS, *parts)
    folders = other.folders_named_like_files
    if glob.names_file and any(_common_names(parts[-1], folder) for folder in folders):
        parts = (*parts, ANY_FOLDERS)
    return parts


@lru_cache(maxsize=4096)
def _common_names(first: str, second: str) -> list[str]:
    if is_literal(first) and is_literal(second):
        return [first] if first == second else []
    found = _meet(_tokens(first), _tokens(second), "*", "?", _common_letters)
    names = ["".join(letters) for letters in found if letters]
    return sorted(names, key=lambda name: name.startswith("."))[:3]


def _tokens(part: str) -> list[str]:
    """`*`, or else an fnmatch pattern for one letter."""
    return [_token(text) for text in _TOKEN.findall(part)]


def _token(text: str) -> str:
    if text[0] in "*?":
        return text[0]
    if text[0] == "[" and len(text) > 1:
        return re.sub(r"^\[\^", "[!", text)
    return escape(text[-1])


def _common_letters(first: str, second: str) -> list[str]:
    # Where two classes meet, they meet at the end of a range or just outside one.
    ends = [ord(letter) for letter in first + second]
    near = (chr(min(max(end + step, 32), 0xD7FF)) for end in ends for step in (1, -1))
    for letter in (_FILLER, *first, *second, *near):
        if letter != "/" and fnmatchcase(letter, first) and fnmatchcase(letter, second):
            return [letter]
    return []


def _meet(
    first: Sequence[str],
    second: Sequence[str],
    many: str,
    one: str,
    common: Callable[[str, str], list[str]],
) -> list[Names]:
    """The shortest sequences that fit both patterns: of letters in a name, or names in a path.

    `many` stands for any number of items and `one` for any single item. `reached[i, j]` holds
    what fits the first i items of one pattern and the first j of the other.
    """
    reached: dict[tuple[int, int], set[Names]] = {(0, 0): {()}}
    found: list[Names] = []
    while reached:
        i, j = place = min(reached)
        ways = sorted(reached.pop(place), key=lambda way: (len(way), way))[:_EXAMPLES]
        left, right = "".join(first[i : i + 1]), "".join(second[j : j + 1])
        both_many = left == many and right == many
        if both_many:
            ways += [(*way, _FILLER) for way in ways]
        if left == many:
            reached.setdefault((i + 1, j), set()).update(ways)
        if right == many:
            reached.setdefault((i, j + 1), set()).update(ways)
        if not left and not right:
            found = ways
        elif left and right and not both_many:
            for item in common(one if left == many else left, one if right == many else right):
                onward = reached.setdefault((i + (left != many), j + (right != many)), set())
                onward.update((*way, item) for way in ways)
    return found
