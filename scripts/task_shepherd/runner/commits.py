"""Committed work: requiring it of an agent, and the few commits that the runner makes itself."""

from contextlib import suppress

from task_shepherd.engine import guards
from task_shepherd.plan.model import REVIEWER
from task_shepherd.runner.checkpoints.model import Checkpoint
from task_shepherd.runner.judge import Judge, Verdict
from task_shepherd.system.files import file_name
from task_shepherd.system.git import refs
from task_shepherd.system.git.errors import GitFailed
from task_shepherd.system.git.index import commit_paths
from task_shepherd.system.ignores import OUTSIDE


def git_violations(judge: Judge, start: Checkpoint, verdict: Verdict) -> list[str]:
    """What is wrong with the branch and its commits, as opposed to the files."""
    checkpoints, workspace, end = judge.checkpoints, judge.workspace, verdict.checked.after
    if not judge.step.writes:
        pinned = judge.step.role == REVIEWER or not judge.state.traits(judge.ticket.segment).plain
        moved = pinned and end.head != start.head
        return [f"This step may change nothing, but HEAD moved from {start.head}."] if moved else []
    if workspace and workspace.branch and refs.current_branch(checkpoints.root) != workspace.branch:
        return [f"The worktree must be on the branch {workspace.branch}, with no rebase under way."]
    if judge.step.committed:
        # What the checks rewrote is the runner's to commit, unless it was uncommitted already.
        before = checkpoints.uncommitted(verdict.checked.before)
        paths = [p for p in _uncommitted(judge, verdict) if p in before] + _excluded(
            judge, start, end
        )
        if paths:
            return [f"Not committed: {guards.listed(paths)}. Commit or remove these."]
    if workspace and judge.kind.needs_a_change(judge.step):
        base, head = checkpoints.of_commit(workspace.base), checkpoints.of_commit(end.head)
        if not checkpoints.changes(base, head):
            return [
                "The branch commits no change. If the task needs none, report blocked and say why."
            ]
    return []


def commit_accepted(judge: Judge, verdict: Verdict, message: str) -> Verdict:
    """Put accepted work into git, where the plan builds on commits. `message` is the agent's."""
    step, checkpoints, checked = judge.step, judge.checkpoints, verdict.checked
    paths = _uncommitted(judge, verdict)
    if paths or refs.is_merging(checkpoints.root):
        commit_paths(checkpoints.root, paths, message or _message(judge, checked.after.head))
        checked = checked._replace(after=checkpoints.take())
    if step.committed and checked.after.head:
        # A ref of its own outlasts an amend and `git gc`. Where .git is read-only there is none.
        ref = f"refs/task-shepherd/{file_name(judge.plan.name)}/{checked.after.head}"
        with suppress(GitFailed):
            refs.update_ref(checkpoints.root, ref, checked.after.head)
    return verdict._replace(checked=checked)


def _uncommitted(judge: Judge, verdict: Verdict) -> list[str]:
    """In the user's checkout only what the step changed; in the runner's, any tracked file too."""
    byproducts = {*judge.state.byproducts, *verdict.checked.byproducts}
    return [
        path
        for path, (tracked, _) in judge.checkpoints.uncommitted(verdict.checked.after).items()
        if (tracked and judge.workspace)
        or (path in verdict.changes and (tracked or path not in byproducts))
    ]


def _excluded(judge: Judge, start: Checkpoint, now: Checkpoint) -> list[str]:
    """New files that the checks saw, hidden by a new rule that no commit carries."""
    rule = start.rules.get(OUTSIDE, "")
    if rule == now.rules.get(OUTSIDE, ""):
        return []
    visible = judge.checkpoints.take({**now.rules, OUTSIDE: rule})
    hidden = [
        path for path, each in judge.checkpoints.changes(now, visible).items() if not each.old
    ]
    return [path for path, digest in judge.checkpoints.digests(start, hidden).items() if not digest]


def _message(judge: Judge, head: str) -> str | None:
    """None to amend the commit that the step made, where only the checks changed it since."""
    if not judge.step.committed:
        segment = judge.state.segment(judge.ticket.segment)
        return segment.commit_message or segment.title or segment.id
    own = head != judge.ticket.commit and not refs.is_published(judge.checkpoints.root)
    return None if own else "Apply the changes that the checks made"
