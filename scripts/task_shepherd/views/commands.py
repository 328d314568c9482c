"""Commands for a person who is in the project: as short as they can be and still run from here."""

import shlex
import shutil
from contextlib import suppress
from pathlib import Path

from task_shepherd.engine.requests import Request
from task_shepherd.errors import ShepherdError
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.find import find_plan
from task_shepherd.runner import commands
from task_shepherd.runner.request_text import answer_commands


def command(verb: str, plan: PlanDir) -> str:
    return shlex.join([*_program(), verb, _reference(plan)])


def answers(plan: PlanDir, request: Request) -> list[str]:
    return [
        command(verb, plan) + whole.removeprefix(commands.command(verb, plan))
        for verb, whole in answer_commands(plan, request).items()
    ]


def _program() -> list[str]:
    whole, on_path = commands.program(), shutil.which("shepherd")
    return (
        ["shepherd"] if on_path and Path(on_path).resolve() == Path(whole[0]).resolve() else whole
    )


def _reference(plan: PlanDir) -> str:
    with suppress(ShepherdError):
        if not plan.name.startswith("-") and find_plan(plan.name, reading=True).path == plan.path:
            return plan.name
    return str(plan.path)
