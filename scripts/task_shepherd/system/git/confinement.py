"""Where a sandbox steps in before a git command, since git runs hooks and filters from the tree."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import NamedTuple


class Command(NamedTuple):
    argv: Sequence[str]
    env: Mapping[str, str]


# Given git's folder and command, a guard says how to run it, or None if the folder is not its own.
Guard = Callable[[Path, Command], AbstractContextManager[Command] | None]

# By the directory of each sandboxed plan that this process has read.
guards: dict[Path, Guard] = {}


def git_command(
    cwd: Path, args: Sequence[str], env: Mapping[str, str]
) -> AbstractContextManager[Command]:
    command = Command(["git", "-C", str(cwd), *args], env)
    guarded = (guard(Path(cwd), command) for guard in list(guards.values()))
    return next(filter(None, guarded), nullcontext(command))
