"""The plan of a reviewed task, as `shepherd new` writes it."""

from collections.abc import Sequence
from textwrap import shorten
from typing import NamedTuple

from task_shepherd.errors import BadInput
from task_shepherd.plan.model import Document, WorktreeSetup

_GOAL_WIDTH = 120
_SPLIT_ID = "split"


class Choices(NamedTuple):
    checks: Sequence[str] = ()
    worktree: WorktreeSetup = WorktreeSetup()
    unsupervised: bool = False
    code_review: str = ""
    clarity_review: str = ""


def task_plan(
    task: str, choices: Choices, after_ship: Sequence[Document] = (), issue: int | None = None
) -> Document:
    segments = [
        {**_segment("implement"), "instructions": task},
        _segment("review", skill=choices.code_review),
        _segment("clarity", skill=choices.clarity_review),
        _segment("verify"),
        _segment("ship", issue=issue),
        *after_ship,
        _segment("cleanup"),
    ]
    return with_choices({"goal": _goal(task), "segments": segments}, choices)


def with_choices(plan: Document, choices: Choices) -> Document:
    chosen = {
        "mode": "unsupervised" if choices.unsupervised else "",
        "worktree": {key: value for key, value in choices.worktree._asdict().items() if value},
        "checks": list(choices.checks),
    }
    return {**plan, **{key: value for key, value in chosen.items() if value}}


def _segment(kind: str, **options: object) -> Document:
    given = {key: value for key, value in options.items() if value}
    return {"id": kind, "kind": kind, **({"options": given} if given else {})}


def _goal(task: str) -> str:
    first = task.strip().splitlines()[0].lstrip("# ").strip() or task
    short = shorten(first, _GOAL_WIDTH, placeholder=" ...")
    return first[:_GOAL_WIDTH] if short == "..." else short


def split_plan(goal: str, checks: Sequence[str] = ()) -> Document:
    """The checks will hold for every task that may write."""
    if not goal.strip():
        raise BadInput("The goal is empty. Say what is to be done: --split GOAL.")
    segment = {"id": _SPLIT_ID, "kind": "split", "title": "Split the goal into tasks"}
    return {"goal": goal, **({"checks": list(checks)} if checks else {}), "segments": [segment]}
