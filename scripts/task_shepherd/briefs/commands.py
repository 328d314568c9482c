"""Commands as they are shown: whole, and fit to paste into a shell in any directory."""

import os
import shlex
import sys
from pathlib import Path

from task_shepherd.plan.directory import PlanDir

# Set by a launcher that users call by another name than the installed script's.
COMMAND_VARIABLE = "SHEPHERD_COMMAND"


def program() -> list[str]:
    if launcher := os.environ.get(COMMAND_VARIABLE):
        return [launcher]
    script = Path(sys.executable).with_name("shepherd")
    return [str(script)] if script.is_file() else [sys.executable, "-P", "-m", "task_shepherd"]


def command(verb: str, plan: PlanDir, *args: str) -> str:
    return shlex.join([*program(), verb, str(plan.path), *args])
