"""Commands as they are shown: fit to paste into a shell."""

import os
import shlex
import sys
from pathlib import Path
from typing import NamedTuple

from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.find import is_found_by_name

# Set by a launcher that users call by another name than the installed script's.
COMMAND_VARIABLE = "SHEPHERD_COMMAND"

# The user's alone, whatever their arguments.
USERS_VERBS = frozenset({
    "approve", "authorize", "ci", "decide", "decline", "init", "note", "pull", "push",
    "reopen", "repair", "reset",
    "resume", "revise", "skip", "stop", "undo", "waive",
})  # fmt: skip


class Hint(NamedTuple):
    """Words that lead up to a command. The board wraps the words, and never the command."""

    words: str
    command: str

    def __str__(self) -> str:
        return f"{self.words} {self.command}"


def installed_program() -> list[str]:
    script = Path(sys.executable).with_name("shepherd")
    return [str(script)] if script.is_file() else [sys.executable, "-P", "-m", "task_shepherd"]


def in_claude_code() -> bool:
    return "CLAUDECODE" in os.environ


def under_plugin() -> bool:
    """In Claude Code's shell, whose PATH has the plugin's `bin`."""
    return in_claude_code() and any(
        os.access(f"{folder}/shepherd", os.X_OK)
        and os.access(f"{folder}/../.claude-plugin/plugin.json", os.F_OK)
        for folder in os.get_exec_path()
    )


def program(verb: str = "") -> list[str]:
    if launcher := os.environ.get(COMMAND_VARIABLE):
        return [launcher]
    # The plugin's path changes with each update, so only the bare name fits a lasting allow rule.
    # The user's commands need none, and may be pasted into a terminal that lacks that PATH.
    return ["shepherd"] if verb not in USERS_VERBS and under_plugin() else installed_program()


def command(verb: str, plan: PlanDir, *args: str) -> str:
    """In full, for text that is stored or sent away: it runs in any folder and any shell."""
    return shlex.join([*program(verb), verb, str(plan.path), *args])


def short_command(verb: str, plan: PlanDir, *args: str, workdir: Path | None = None) -> str:
    """For text that is printed now: as short as still runs in this shell, here and in `workdir`."""
    if verb in USERS_VERBS and under_plugin():
        # It may be pasted into another terminal, in any folder.
        return command(verb, plan, *args)
    whole = program(verb)
    # An agent that activates its worktree's environment loses that of the user's checkout.
    in_project = workdir and plan.checkout and Path(whole[0]).is_relative_to(plan.checkout.root)
    launcher = ["shepherd"] if not in_project and _is_on_path(whole[0]) else whole
    try:
        named = all(is_found_by_name(plan, each) for each in {Path.cwd(), workdir or Path.cwd()})
    except FileNotFoundError:  # The command began in a worktree that it has since removed.
        named = False
    return shlex.join([*launcher, verb, plan.name if named else str(plan.path), *args])


def command_by_name(verb: str, name: str) -> str:
    """For a command that takes no plan's path, such as `pull`."""
    return shlex.join([*short_program(verb), verb, name])


def short_program(verb: str = "") -> list[str]:
    """`shepherd`, if that starts this very program in this shell. Otherwise its whole path."""
    whole = program(verb)
    return ["shepherd"] if _is_on_path(whole[0]) else whole


def _is_on_path(script: str) -> bool:
    files = (Path(folder, "shepherd") for folder in os.get_exec_path())
    found = next((each for each in files if each.is_file() and os.access(each, os.X_OK)), None)
    if found is None or not found.is_absolute():
        return False
    # A clone's `bin/shepherd` starts the script in the environment that it built.
    launched = found.resolve().parent.parent / ".tools/env/bin/shepherd"
    if Path(script).resolve() not in (found.resolve(), launched):
        return False
    # `uv run` and `uvx` put the script's own folder on PATH for this one command.
    return found != Path(script) or {"UV", "UV_RUN_RECURSION_DEPTH"}.isdisjoint(os.environ)
