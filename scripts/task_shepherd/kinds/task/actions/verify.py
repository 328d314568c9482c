"""Bringing the branch onto its base, and finding the project's skills for verifying it."""

from pathlib import Path

from task_shepherd.engine.due import Facts, Step
from task_shepherd.engine.records import Workspace
from task_shepherd.errors import ShepherdError
from task_shepherd.runner.actions import ActionContext
from task_shepherd.runner.workdirs import repository
from task_shepherd.runner.worktrees.setup import failure_of, open_worktree
from task_shepherd.system.git import base, refs
from task_shepherd.system.git.checkouts import checkout_around
from task_shepherd.system.git.merging import Worktree

_SKILLS = (".*/skills/verify-*/SKILL.md", ".*/skills/verify/SKILL.md", "skills/verify-*/SKILL.md")


def rebase(context: ActionContext) -> Facts:
    """`base` names another base. `onto` and `conflicts` are of a rebase left to the implementer."""
    workspace, args = context.state.worktree, context.args
    assert workspace
    worktree = open_worktree(context.plan, context.state, workspace)
    new = _destination(repository(context.plan, context.state).root, workspace, args)
    facts: Facts = {"base_ref": new.ref, "remarks": [new.warning] * bool(new.warning)}
    if new.commit == workspace.base and not args.get("onto"):
        return facts
    conflicts = _rebased(worktree, workspace, new.commit)
    if worktree.rebasing:
        return {**facts, "trouble": {"onto": new.commit, "conflicts": conflicts}}
    facts = {**facts, "base": new.commit, "head": refs.head(worktree.root)}
    if marked := worktree.unresolved(args.get("conflicts", ())):
        return {**facts, "trouble": {"onto": new.commit, "conflicts": marked, "committed": True}}
    if args.get("recheck") and (failed := _recheck(context, workspace)):
        return {**facts, "trouble": {"onto": new.commit, "failed": failed}}
    return facts


def _destination(root: Path, workspace: Workspace, args: Facts) -> base.Base:
    if args.get("onto"):
        return base.Base(args["onto"], workspace.base_ref)
    if "base" in args:
        return base.pin(root, args["base"])
    return base.latest(root, workspace.base_ref, workspace.base)


def _rebased(worktree: Worktree, workspace: Workspace, onto: str) -> list[str]:
    if worktree.rebasing:
        return worktree.conflicts()
    if not worktree.on_branch:
        raise ShepherdError(f"Put {worktree.root} back on the branch {workspace.branch}.")
    root, old = worktree.root, workspace.base
    # Where the base's history was rewritten, its old commits must not be replayed as ours.
    holds_dropped = not refs.is_ancestor(root, old, onto) and refs.is_ancestor(root, old, "HEAD")
    if holds_dropped or not refs.is_ancestor(root, onto, "HEAD"):
        return worktree.rebase(old if holds_dropped else onto, onto)
    return []


def _recheck(context: ActionContext, workspace: Workspace) -> list[str]:
    checks = context.state.kind(context.segment.id).checks(Step(context.segment.id))
    records = context.run_checks(checks, Path(workspace.workdir)).records
    return [failure_of(context.plan, each) for each in records if not each.passed]


def find_verify_skills(context: ActionContext) -> Facts:
    """The user's checkout comes last, for a skill that git does not track."""
    found: dict[str, str] = {}
    for workdir in (context.workdir(), context.plan.workdir(context.state.plan.workdir)):
        checkout = checkout_around(workdir)
        for path in (*_skills_in(workdir), *_skills_in(checkout.root if checkout else workdir)):
            found.setdefault(path.parent.name, str(path))
    return {"skills": found}


def _skills_in(folder: Path) -> list[Path]:
    return sorted(path for glob in _SKILLS for path in folder.glob(glob))
