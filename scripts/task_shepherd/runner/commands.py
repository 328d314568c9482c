"""Commands as they are shown: whole, and fit to paste into a shell in any directory."""

import os
import shlex
import sys
from pathlib import Path

from task_shepherd.plan.directory import PlanDir

# Set by a launcher that users call by another name than the installed script's.
COMMAND_VARIABLE = "SHEPHERD_COMMAND"

# The user's alone, whatever their arguments.
USERS_VERBS = frozenset({
    "approve", "authorize", "decide", "decline", "init", "note", "reopen", "repair", "reset",
    "resume", "revise", "skip", "stop", "undo", "waive",
})  # fmt: skip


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
    return shlex.join([*program(verb), verb, str(plan.path), *args])
