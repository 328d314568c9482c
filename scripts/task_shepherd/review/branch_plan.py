"""The plan that reviews a branch which someone else wrote."""

from pathlib import Path

from task_shepherd.errors import BadInput
from task_shepherd.plan.create import create_plan
from task_shepherd.plan.find import PLANS
from task_shepherd.plan.model import Document
from task_shepherd.system.files import unused
from task_shepherd.system.git import refs, remotes
from task_shepherd.system.git.base import pin
from task_shepherd.system.git.checkouts import checkout_around

SEGMENT = "review"


def review_plan(base: str, head: str, goal: str, skill: str = "", about: str = "") -> Document:
    """Takes commits' hashes. It has no checks and no set-up, so none of the branch's code runs.

    `about` is the author's description, which the reviewer is shown as data.
    """
    chosen = {"skill": skill, "base": base, "report_only": True, "about": about}
    options = {key: value for key, value in chosen.items() if value}
    segments = [
        {"id": SEGMENT, "kind": "review", "options": options},
        {"id": "cleanup", "kind": "cleanup"},
    ]
    return {"goal": goal, "worktree": {"base": head}, "segments": segments}


def plan_for_range(project: Path, span: str, skill: str) -> Path:
    """`BASE..HEAD`, `BASE...HEAD` or `BASE`. They default to the default branch and to HEAD."""
    if checkout_around(project) is None:
        raise BadInput(f"{project} is in no git repository, so there is no branch to review.")
    base_name, _, head_name = span.replace("...", "..").partition("..")
    base = pin(project, base_name or remotes.default_branch(project, or_local=True))
    head = pin(project, head_name or "HEAD").commit
    shown = f"{base.ref or base.commit[:12]}..{head[:12]}"
    fork = refs.merge_base(project, base.commit, head)
    if fork in ("", head):
        why = "has no commits" if fork else "joins two unrelated histories"
        raise BadInput(f"{shown} {why}. Name what to review: shepherd review BASE..HEAD")
    name = unused(project / PLANS / f"review-{head[:8]}").name
    return create_plan(name, review_plan(base.commit, head, f"Review {shown}", skill))
