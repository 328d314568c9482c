"""Which files a checkpoint leaves out: by gitignore rules, and as known caches."""

import os
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from task_shepherd.globs import literal_glob, regex_of
from task_shepherd.system.git.checkouts import Checkout
from task_shepherd.system.git.config import excludes_file

# Rules are texts by folder ("" or "src/"). This key holds those from outside the tree.
OUTSIDE = "/"

CACHES = frozenset({
    ".git", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis",
    ".import_linter_cache", ".ipynb_checkpoints", ".eslintcache", ".DS_Store", ".coverage",
})  # fmt: skip

# Left out like ignored files, so they do count where they are tracked.
_INSTALLED = frozenset({"node_modules", ".venv", ".tox", ".nox"})
# Swap, backup and lock files, which come and go while an editor is open.
_EDITORS_FILES = (".*.sw[a-p]", "*~", ".#*", "\\#*#", "4913", "*___jb_tmp___", "*___jb_old___")
_EDITORS_FOLDERS = frozenset({".idea", ".vscode", ".zed", ".fleet", ".history"})
# Gitignore patterns for the untracked files that no checkpoint holds.
NEVER_STORED = (
    *sorted(CACHES | _INSTALLED), "*.egg-info", *_EDITORS_FILES,
    "**/.shepherd/plans/", "**/.shepherd/archives/",
)  # fmt: skip


def is_cache(path: str) -> bool:
    return not CACHES.isdisjoint(path.split("/"))


def is_editors(path: str) -> bool:
    """Whether a file lies among an editor's settings, which it rewrites by itself."""
    return not _EDITORS_FOLDERS.isdisjoint(path.split("/")[:-1])


def as_one_file(rules: Mapping[str, str]) -> str:
    """The rules of all folders as one file for the root, in which the nearest still decides."""
    lines = rules.get(OUTSIDE, "").split("\n")
    for folder in sorted(rules.keys() - {OUTSIDE}, key=len):
        # A line cannot hold a line end, so any character stands for one.
        start = re.sub("[\r\n]", "?", literal_glob(folder)) if folder else "/"
        for line in rules[folder].split("\n"):
            sign, glob = ("!", line[1:]) if line.startswith("!") else ("", line)
            anywhere = "" if "/" in glob.rstrip(" ").removesuffix("/") else "**/"
            if glob.strip("/ "):
                lines.append(f"{sign}{start}{anywhere}{glob.removeprefix('/')}")
    # git drops one carriage return, and a rule may end in another, as macOS's `Icon` does.
    return "".join(f"{line}\r\n" for line in lines)


def is_disposable(path: str) -> bool:
    """A known cache or an installed dependency, or a file inside one."""
    return any(part in CACHES or _is_installed(part) for part in path.split("/"))


def is_ignored(path: str, rules: Mapping[str, str]) -> bool:
    """Judges the last part of a path; a folder's ends with a slash. The nearest rule decides."""
    parts = path.rstrip("/").split("/")
    if _is_installed(parts[-1]):
        return True
    folders = ["".join(f"{part}/" for part in parts[:depth]) for depth in range(len(parts))]
    for folder in (*reversed(folders), OUTSIDE):
        relative = path.removeprefix(folder).rstrip("/") + "\0"
        for rule in _rules(rules.get(folder, "")):
            if (path.endswith("/") or not rule.folders_only) and rule.regex.search(relative):
                return rule.ignores
    return False


def rules_in(file: Path) -> str:
    """A file's rules, one a line. Like git, this passes over a file that cannot be read."""
    try:
        text = file.read_bytes().decode("utf-8-sig", "surrogateescape")
    except OSError:
        return ""
    lines = (line.removesuffix("\r") for line in text.split("\n"))
    return "\n".join(line for line in lines if line.strip(" ") and line[0] != "#")


def rules_outside(checkout: Checkout) -> str:
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    personal = excludes_file(checkout.main_root)
    files = (
        checkout.root / (personal or config / "git/ignore"),
        checkout.common_dir / "info/exclude",
    )
    return "\n".join(filter(None, (rules_in(file) for file in files if file.is_file())))


def _is_installed(name: str) -> bool:
    return name in _INSTALLED or name.endswith(".egg-info")


class _Rule(NamedTuple):
    regex: re.Pattern[str]
    folders_only: bool
    ignores: bool


@lru_cache(maxsize=512)
def _rules(text: str) -> list[_Rule]:
    """The last one first. Each matches a path itself, as in git, and not what lies under it."""
    found = []
    for line in reversed(text.split("\n")) if text else ():
        found += _rule(line if line.endswith("\\ ") else line.rstrip(" "))
    return found


def _rule(line: str) -> list[_Rule]:
    # A closing mark keeps pathspec from matching the path's parents.
    glob = re.sub(r"(^!?|/)\*\*$", r"\1**/*", line.removesuffix("/")) + "\0"
    # A malformed line has none, and git passes over it too.
    regex = regex_of(glob)
    return [_Rule(regex, line.endswith("/"), not line.startswith("!"))] if regex else []
