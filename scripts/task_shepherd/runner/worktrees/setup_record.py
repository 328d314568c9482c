"""What `copy` and `setup` did in a worktree. It lies with git's own files for that worktree."""

import json
import re
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import TypedDict

from task_shepherd.system.files import read_if_there, replace_file
from task_shepherd.system.git import worktrees
from task_shepherd.system.git.files import files_named

_FILE = "shepherd-furnishings.json"
_PYTHON = ("pyproject.toml", "setup.py", "setup.cfg")
# The commands that install dependencies, and so can safely run again, with the files they read.
_INSTALLERS = {
    r"npm (ci|i|install)|(pnpm|yarn|bun) install": (
        "package.json", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml",
        "pnpm-workspace.yaml", "yarn.lock", "bun.lock", "bun.lockb",
    ),
    r"uv sync": (*_PYTHON, "uv.lock"),
    r"poetry (install|sync)": (*_PYTHON, "poetry.lock"),
    r"pip3? install": (*_PYTHON, "*requirements*.txt", "requirements/*.txt", "constraints*.txt"),
    r"conda env update|mamba (env )?create( -q)? -y": ("environment*.yml", "environment*.yaml"),
    r"bundle install": ("Gemfile", "Gemfile.lock"),
}  # fmt: skip


class SetupRecord(TypedDict):
    # `copy` and `setup` as they were last carried out to the end.
    recipe: str
    # `copy`, and then the commands that have succeeded since, in order.
    done: list[str]
    # The untracked files that they left, each with its size and time.
    files: dict[str, str]
    # By command: the digest of the lock files and manifests that it last read.
    inputs: dict[str, str]
    # The Python environments and the folders of Node programs, by path from the worktree.
    environments: list[str]


def read_record(root: Path) -> SetupRecord:
    admin = worktrees.admin_dir(root) if (root / ".git").is_file() else None
    stored: SetupRecord = json.loads((admin and read_if_there(admin / _FILE)) or b"{}")
    return SetupRecord(recipe="", done=[], files={}, inputs={}, environments=[]) | stored


def write_record(root: Path, record: SetupRecord) -> None:
    admin = worktrees.admin_dir(root)
    assert admin
    replace_file(admin / _FILE, json.dumps(record).encode())


def still_installed(record: SetupRecord, root: Path, steps: Sequence[str]) -> int:
    """How many of these need no repeat: up to the last install before anything that differs."""
    if not record["environments"] or not all((root / e).exists() for e in record["environments"]):
        return 0
    kept = 0
    for number, (step, done) in enumerate(zip(steps, record["done"], strict=False), 1):
        inputs = record["inputs"].get(step, "")
        if step != done or (inputs and inputs != inputs_of(step, root)):
            break
        kept = number if inputs else kept
    return kept


def inputs_of(command: str, root: Path) -> str:
    """A digest of the files that an install reads. Empty for any other command."""
    if re.search(r"[;&|\n]", re.sub(r"^cd \S+ &&", "", command)):
        return ""
    names = next((n for p, n in _INSTALLERS.items() if re.search(rf"({p})\b", command)), ())
    if not names:
        return ""
    digest = sha256()
    for path in sorted(files_named(root, names)):
        if {"node_modules", "site-packages"}.isdisjoint(path.split("/")):
            digest.update(repr((path, read_if_there(root / path))).encode())
    return digest.hexdigest()
