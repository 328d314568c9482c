"""Remove the plan's worktrees, or say what would be lost with them."""

from hashlib import sha256

from task_shepherd.engine.branch import merged_pull
from task_shepherd.engine.due import Facts
from task_shepherd.engine.records import Workspace
from task_shepherd.runner.actions import ActionContext
from task_shepherd.runner.workdirs import repository
from task_shepherd.runner.worktrees import unsaved_work
from task_shepherd.system.git import refs, worktrees
from task_shepherd.system.git.checkouts import Checkout

_MOST_LISTED = 40


def clean_up(context: ActionContext) -> Facts:
    state = context.state
    checkout, workspaces = repository(context.plan, state), list(state.workspaces.values())
    found = {each.root: unsaved_work.unsaved_work(checkout, state, each) for each in workspaces}
    found = {root: things for root, things in found.items() if things}
    digest = sha256(repr(found).encode()).hexdigest()[:16]
    if found and digest != context.args["given_up"]:
        text = "\n".join(_listing(root, list(things)) for root, things in found.items())
        return {"at_stake": {"text": text, "digest": digest}}
    for workspace in workspaces:
        worktrees.remove(checkout, workspace)
    # A squash leaves the merged commits on no remote branch.
    merged = [pull.head] if (pull := merged_pull(state)) else []
    return {"note": "\n".join(_farewell(checkout, each, merged) for each in workspaces)}


def _listing(root: str, things: list[str]) -> str:
    lines = [each if each.isprintable() else repr(each) for each in things[:_MOST_LISTED]]
    lines += [f"and {len(things) - len(lines)} more"] * (len(things) > len(lines))
    return "\n  ".join([f"The worktree {root} holds work that is nowhere else:", *lines])


def _farewell(checkout: Checkout, workspace: Workspace, merged: list[str]) -> str:
    tip = refs.branch_tip(checkout.root, workspace.branch)
    if not tip:
        return f"Removed the worktree {workspace.root}."
    count = len(unsaved_work.unpushed(checkout.root, tip, workspace.base, *merged))
    local = f", with {count} commit(s) that are not pushed" if count else ""
    return f"Removed the worktree {workspace.root}. The branch {workspace.branch} stays{local}."
