"""Gitignore globs: matching, normalising, validating and escaping them. Reads no file."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import TYPE_CHECKING

from task_shepherd.errors import BadInput

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


def matcher(globs: Iterable[str]) -> Callable[[str], bool]:
    """A test of whether the globs match a path. The last that matches decides, as in git."""
    return _matcher(tuple(globs))


def normalised_glob(glob: str) -> str:
    """The glob with `./src` as `/src` and `.` as `**`. To git those would match nothing."""
    if glob.startswith("!"):
        return "!" + normalised_glob(glob[1:])
    if glob in (".", "./"):
        return "**"
    return glob[1:] if glob.startswith("./") else glob


def literal_glob(path: str) -> str:
    """The glob that matches this path from the root, whatever characters it holds."""
    return "/" + re.sub(r"([][*?\\ ])", r"\\\1", path)


def glob_fault(glob: str) -> str:
    """Why a glob is malformed, in a few words. Empty for a sound one."""
    if glob.strip() == "!":
        return "nothing follows the `!`"
    # Otherwise only a class or an escape can be malformed, and compiling every glob would be slow.
    if re.search(r"[\[\\]", glob):
        try:
            _spec([glob])
        except re.error as error:
            return error.msg
        except ValueError:
            return "a backslash escapes nothing"
    return ""


def glob_problems(globs: Iterable[str]) -> list[str]:
    """A sentence for each malformed glob, with its cause."""
    faults = ((glob, glob_fault(glob)) for glob in globs)
    return [f"'{glob}' is not a valid gitignore pattern: {why}." for glob, why in faults if why]


def check_globs(globs: Iterable[str]) -> None:
    """Refuse malformed globs as bad input."""
    if problems := glob_problems(globs):
        raise BadInput(" ".join(problems))


def regex_of(line: str) -> re.Pattern[str] | None:
    """The regex of one line of a .gitignore, taken as git takes it. None if it names no path."""
    return None if glob_fault(line) else next(iter(_spec([line]).patterns)).regex


@lru_cache(maxsize=1024)
def _matcher(globs: tuple[str, ...]) -> Callable[[str], bool]:
    if not globs:
        return lambda _path: False
    check_globs(globs)
    return _spec(map(normalised_glob, globs)).match_file


def _spec(lines: Iterable[str]) -> "GitIgnoreSpec":
    # Imported late, so that a turn without globs does not pay for it.
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(lines)
