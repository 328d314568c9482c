"""The plan that reviews a branch which someone else wrote."""

from pathlib import Path

from task_shepherd.errors import BadInput
from task_shepherd.plan.create import create_plan
from task_shepherd.plan.find import PLANS
from task_shepherd.plan.model import Document
from task_shepherd.system import git
from task_shepherd.system.base import pin
from task_shepherd.system.checkouts import checkout_around
from task_shepherd.system.files import unused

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
    base = pin(project, base_name or _default_branch(project))
    head = pin(project, head_name or "HEAD").commit
    shown = f"{base.ref or base.commit[:12]}..{head[:12]}"
    fork = git.try_git(project, "merge-base", base.commit, head)
    if fork in (None, head):
        why = "has no commits" if fork else "joins two unrelated histories"
        raise BadInput(f"{shown} {why}. Name what to review: shepherd review BASE..HEAD")
    name = unused(project / PLANS / f"review-{head[:8]}").name
    return create_plan(name, review_plan(base.commit, head, f"Review {shown}", skill))


def _default_branch(project: Path) -> str:
    """Empty for the remote's."""
    if git.git(project, "remote"):
        return ""
    usual = ("main", "master", "trunk")
    return next((e for e in usual if git.try_git(project, "rev-parse", "--verify", e)), "HEAD")
