"""Making the plan for a task or a goal. What the user left unsaid is proposed from the project."""

from pathlib import Path
from textwrap import shorten
from typing import NamedTuple

from task_shepherd.errors import BadInput
from task_shepherd.kinds.pulls.sites import locate
from task_shepherd.plan.create import create_plan
from task_shepherd.plan.model import Document
from task_shepherd.shortcuts.choices import Choices, Draft, require_user_for_skills, with_options
from task_shepherd.system.git.checkouts import checkout_around

_GOAL_WIDTH = 120
_COMMENT = "A reviewed task. Edit it freely until the first `shepherd next`."
_SELF_REPORTED = (
    "No check was given and no usual test command was found, so the task is self-reported: "
    "nothing but the agent's word says that it works. Add one under `checks`."
)
_STILL_ASKED = (
    "Unsupervised, the user is still asked about doubtful or sensitive findings, before the push "
    "(see `shepherd authorize PLAN push`), and before any change to the tracker."
)
_MERGE_ASKED = " So is the merge, unless the user runs `shepherd authorize PLAN merge`."


class Task(NamedTuple):
    text: str = ""
    # The issue that it resolves.
    issue: int | None = None
    title: str = ""


class Made(NamedTuple):
    path: Path
    # What was proposed, or is missing.
    remarks: list[str]


def given_task(text: str) -> Task:
    if not text.strip():
        raise BadInput("The task is empty. Say what is to be done: --task TEXT.")
    return Task(text.strip("\n"))


def new_task(name: str, task: Task, follow: bool, choices: Choices) -> Made:
    require_user_for_skills(choices)
    draft = Draft(name, choices)
    has_tracker = checkout_around(draft.root) and _may_have_tracker(draft.root)
    segments = [
        {**_segment("implement"), "instructions": task.text},
        *map(_segment, ("review", "clarity", "verify")),
        with_options(_segment("ship"), issue=task.issue),
        *([_segment("tracker")] if has_tracker else []),
        *([_segment("follow")] if follow else []),
        _segment("cleanup"),
    ]
    if not (checks := draft.checks()):
        draft.remarks.append(_SELF_REPORTED)
    plan = draft.completed({"goal": goal_of(task.text), "segments": segments}, "trunk", checks)
    path = create_plan(name, plan, comment="\n".join([_COMMENT, *draft.remarks]))
    stops = [_STILL_ASKED + (_MERGE_ASKED if follow else "")] if choices.unsupervised else []
    return Made(path, [*draft.remarks, *draft.lacking, *stops])


def new_split(name: str, goal: str, choices: Choices) -> Made:
    if not goal.strip():
        raise BadInput("The goal is empty. Say what is to be done: --split GOAL.")
    draft = Draft(name, choices)
    segment = {**_segment("split"), "title": "Split the goal into tasks"}
    plan = draft.completed({"goal": goal, "segments": [segment]}, "head if needed", draft.checks())
    path = create_plan(name, plan, comment="\n".join(draft.remarks))
    return Made(path, [*draft.remarks, *draft.lacking])


def goal_of(task: str) -> str:
    first = task.strip().splitlines()[0].lstrip("# ").strip() or task
    short = shorten(first, _GOAL_WIDTH, placeholder=" ...")
    return first[:_GOAL_WIDTH] if short == "..." else short


def _segment(kind: str) -> Document:
    return {"id": kind, "kind": kind}


def _may_have_tracker(checkout: Path) -> bool:
    """True also for a remote whose forge is unclear: the plan asks when it gets there."""
    try:
        return bool(locate(checkout).forge)
    except BadInput:
        return True
