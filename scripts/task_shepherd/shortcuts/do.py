"""The plan behind `shepherd do`."""

import re
from collections.abc import Sequence
from itertools import chain, count
from pathlib import Path

from task_shepherd.errors import BadInput
from task_shepherd.plan.create import create_plan
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.find import project_plans
from task_shepherd.shortcuts.choices import Choices, Draft
from task_shepherd.system.git.checkouts import checkout_around


def create_small_task(
    task: str, checks: Sequence[str], *, prove: bool, known_failures: bool
) -> tuple[PlanDir, list[str]]:
    """The plan, and what it took from the defaults."""
    if not task.strip():
        raise BadInput('Say what to do, as in: shepherd do "fix the typo in the README"')
    name = _free_name(task)
    draft = Draft(name, Choices(checks, known_failures=known_failures))
    entries = draft.checks(propose=False)
    segment = {"id": "do", "instructions": task, **({"checks": entries} if entries else {})}
    # Without git, a plan would work in its own folder by default.
    in_place = {} if checkout_around(Path.cwd()) else {"workdir": "../../.."}
    plan = {
        **in_place,
        **({"prove": True} if prove else {}),
        "auto_archive": True,
        "segments": [segment],
    }
    return PlanDir.at(create_plan(name, draft.completed(plan, "in place", []))), draft.remarks


def _free_name(task: str) -> str:
    stem = "-".join(["do", *re.findall(r"\w+", task.lower())[:5]])[:40].rstrip("-")
    taken = {plan.name for plan in project_plans(archived=True)}
    names = chain([stem], (f"{stem}-{number}" for number in count(2)))
    return next(name for name in names if name not in taken)
