"""What the runner does for parallel segments and splits.

A merge is made and checked in the segment's worktree. The plan's branch only ever moves forward
to a commit that has passed.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from task_shepherd.engine import due, guards
from task_shepherd.engine.due import Facts, workspace_of
from task_shepherd.engine.events import StoredWorkspace, sparse
from task_shepherd.engine.kind import Scope
from task_shepherd.engine.records import CheckRecord, Workspace
from task_shepherd.errors import ShepherdError
from task_shepherd.kinds.graph.model import parallel
from task_shepherd.plan.model import Check
from task_shepherd.runner import workdirs
from task_shepherd.runner.actions import ActionContext
from task_shepherd.runner.checks import Checked, Checker
from task_shepherd.runner.workdirs import repository
from task_shepherd.runner.worktrees import unsaved_work
from task_shepherd.runner.worktrees.left_out import left_out
from task_shepherd.runner.worktrees.setup import failure_of, open_worktree, prepare_worktree
from task_shepherd.system.files import file_name
from task_shepherd.system.git import base, diffs, refs, worktrees
from task_shepherd.system.git.errors import GitFailed
from task_shepherd.system.git.index import commit_paths
from task_shepherd.system.git.merging import Worktree


def branch_off(context: ActionContext) -> Facts:
    """Give a segment a worktree of its own, which starts with all the work merged so far."""
    plan, state, segment = context.plan, context.state, context.segment.id
    assert state.worktree
    root = repository(plan, state).root
    tip = refs.resolve(root, refs.HEADS + state.worktree.branch)
    site = _site_beside(state.worktree, segment, tip)
    remarks = prepare_worktree(plan, state, site)
    if context.resumed or workspace_of(segment) in state.workspaces:
        # Work that an earlier try left there stays, and meets the rest at the merge.
        with suppress(GitFailed):
            open_worktree(plan, state, site).fast_forward(tip)
    return {"site": sparse(site, StoredWorkspace), "remarks": remarks}


def _site_beside(plan: Workspace, segment_id: str, start: str) -> Workspace:
    suffix = f"--{file_name(segment_id)}"
    workdir = Path(plan.root + suffix) / Path(plan.workdir).relative_to(plan.root)
    return Workspace(plan.root + suffix, str(workdir), plan.branch + suffix, start, plan.branch)


def survey_checkout(context: ActionContext) -> Facts:
    """Note what a worktree would lack, while the user can still do something about it."""
    root, setup = repository(context.plan, context.state).root, context.state.plan.worktree
    start = base.last_known(root, setup.base if setup else "HEAD")
    return {"remarks": left_out(root, start) if start else []}


def retire_worktree(context: ActionContext) -> Facts:
    """Remove a segment's worktree and branch once its work is merged, unless more is in it."""
    state = context.state
    checkout = repository(context.plan, state)
    own = state.workspaces[workspace_of(context.segment.id)]
    left = list(unsaved_work.unsaved_files(checkout, state, own))
    if left:
        return {"removed": False, "remarks": [f"Kept {own.root} for: {guards.listed(left)}."]}
    worktrees.remove(checkout, own)
    refs.delete_branch(checkout.root, own.branch, own.head or own.base)
    return {"removed": True}


def merge(context: ActionContext) -> Facts:
    """Merge a segment's work into the plan's branch, if it passes together with what is there."""
    assert context.state.worktree
    own = context.state.workspaces[due.workspace_of(context.segment.id)]
    return _Merge(context, own, context.state.worktree).perform()


class _Merge:
    def __init__(self, context: ActionContext, own: Workspace, shared: Workspace) -> None:
        self.context, self.own, self.shared = context, own, shared
        self.plan, self.state, self.segment = context.plan, context.state, context.segment
        self.remarks: list[str] = []

    def perform(self) -> Facts:
        source = open_worktree(self.plan, self.state, self.own)
        target = open_worktree(self.plan, self.state, self.shared)
        if not target.on_branch:
            raise ShepherdError(f"Put {target.root} back on the branch {self.shared.branch}.")
        tip = refs.head(target.root)
        if setback := self._combine(source, tip) or self._strays(source, tip) or self._check():
            return {"setback": setback, "tree": self._snapshot()}
        merged = refs.head(source.root)
        target.fast_forward(merged)
        return {"head": merged, "remarks": self.remarks}

    def _snapshot(self) -> str:
        """What the next attempt is judged against, though the agent may mend before it begins."""
        snapshotter = workdirs.snapshotter_in(self.plan, self.state, Path(self.own.workdir))
        tree = snapshotter.take()
        with self.context.store.transaction() as transaction:
            transaction.record(*workdirs.tree_seen(transaction.state, snapshotter, tree))
        return tree.id

    def _combine(self, source: Worktree, tip: str) -> Facts:
        conflicts = source.unresolved(self.context.args["conflicts"])
        if not conflicts:
            conflicts = source.merge(tip, f"Merge {self.segment.id} into {self.shared.branch}")
        if not conflicts:
            return {}
        text = f"It conflicts with {self.shared.branch} in: {guards.listed(conflicts)}."
        return {"text": text, "conflicts": conflicts}

    def _strays(self, source: Worktree, tip: str) -> Facts:
        """A merge that was resolved by dropping the other side shows in no step's changes."""
        workdir = os.path.relpath(self.own.workdir, self.own.root)

        def outside_scope(paths: Iterable[str]) -> list[str]:
            scope = Scope(self.segment.write, ())
            return guards.violations({}, dict.fromkeys(paths, ""), scope, workdir)

        altered = diffs.changed_between(source.root, tip, "HEAD")
        if outside_scope(altered):
            theirs = diffs.changed_between(source.root, self.own.base, tip)
            if found := outside_scope(set(altered) & set(theirs)):
                text = f"It would undo or alter other work on {self.shared.branch}."
                return {"text": "\n".join([text, *found])}
        return {}

    def _check(self) -> Facts:
        siblings = parallel.sibling_checks(self.state, self.segment.id)
        checks = [*parallel.own_checks(self.state, self.segment.id), *siblings]
        while checks:
            checked = self.context.run_checks(checks, Path(self.own.workdir))
            if checked.passed:
                self._commit_rewrites(checked)
                break
            failed = checked.records[-1]
            check = next(each for each in checks if each.run == failed.run)
            owner = siblings.get(check)
            if owner is None or self._passes_on_branch(check):
                return self._failure(failed, owner)
            self.remarks.append(f"A check of {owner} fails without this work too: {check.run}")
            checks.remove(check)
        return {}

    def _passes_on_branch(self, check: Check) -> bool:
        """Later work may have outdated a sibling's check, which is no fault of this segment."""
        snapshotter = workdirs.snapshotter_in(self.plan, self.state, Path(self.shared.workdir))
        checker = Checker(self.plan, self.state, snapshotter, self.segment.id)
        return checker.run([check._replace(cache=False)]).passed

    def _commit_rewrites(self, checked: Checked) -> None:
        if changed := guards.changes(checked.before.files, checked.after.files):
            snapshotter = workdirs.snapshotter_in(self.plan, self.state, Path(self.own.workdir))
            tracked = snapshotter.committed(checked.after.head)
            if paths := [path for path in changed if path in tracked]:
                commit_paths(snapshotter.root, paths, "Apply the changes that the checks made")

    def _failure(self, failed: CheckRecord, owner: str | None) -> Facts:
        which = f"a check of {owner}, which is already merged," if owner else "a check"
        text = f"Together with {self.shared.branch}, {which} fails."
        return {"text": f"{text}\n{failure_of(self.plan, failed)}"}


ACTIONS = {
    "branch_off": branch_off,
    "survey_checkout": survey_checkout,
    "retire_worktree": retire_worktree,
    "merge": merge,
}
