"""Running git. Code outside this package calls the named functions beside this module."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from task_shepherd.errors import ShepherdError
from task_shepherd.system.environment import user_environment
from task_shepherd.system.git.confinement import git_command
from task_shepherd.system.git.errors import GitFailed, GitKilled
from task_shepherd.system.git.ref_writes import marked

TIMEOUT_SECONDS = 1800
# These come from outside. A git that crashes by itself would only do so again.
KILLING_SIGNALS = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT)

# No prompt can hang a run, and reading never refreshes the user's index.
_UNATTENDED = {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "GIT_EDITOR": "true"}


def unattended_environment() -> dict[str, str]:
    return {**user_environment(), **_UNATTENDED}


def git(
    cwd: Path,
    *args: str,
    stdin: str = "",
    env: Mapping[str, str] | None = None,
    fine: Sequence[int] = (0,),
) -> str:
    """What git printed, less the last line end. `fine` lists the exit codes that are no failure."""
    try:
        whole = {**unattended_environment(), **(env or {})}
        with marked(cwd, args), git_command(cwd, args, whole) as command:
            done = subprocess.run(
                command.argv,
                input=os.fsencode(stdin),
                capture_output=True,
                env=command.env,
                timeout=TIMEOUT_SECONDS,
                check=False,
            )
            if -done.returncode in KILLING_SIGNALS:
                raise GitKilled(args, cwd, -done.returncode)
    except FileNotFoundError:
        raise ShepherdError(f"git is needed for {cwd}, and is not on PATH. Install it.") from None
    except subprocess.TimeoutExpired:
        raise GitFailed(args, cwd, -1, f"No answer within {TIMEOUT_SECONDS} s.") from None
    if done.returncode not in fine:
        raise GitFailed(args, cwd, done.returncode, os.fsdecode(done.stderr + done.stdout).strip())
    return os.fsdecode(done.stdout).removesuffix("\n")


def try_git(cwd: Path, *args: str) -> str | None:
    """For questions, to which git says no by failing."""
    try:
        return git(cwd, *args)
    except GitFailed:
        return None


def git_names(cwd: Path, *args: str, stdin: str = "") -> list[str]:
    """The entries printed by a command that was given `-z`."""
    return git(cwd, *args, stdin=stdin).split("\0")[:-1]
