"""Merge a segment's work into the plan's branch, if it passes together with what is there.

The merge is made and checked in the segment's worktree. The plan's branch only ever moves
forward to a commit that has passed.
"""

import os
from collections.abc import Iterable
from pathlib import Path

from task_shepherd.actions import ActionContext
from task_shepherd.engine import guards
from task_shepherd.engine.due import Facts
from task_shepherd.engine.kinds import parallel
from task_shepherd.engine.kinds.base import Scope
from task_shepherd.engine.records import CheckRecord, Workspace
from task_shepherd.errors import ShepherdError
from task_shepherd.plan.model import Check
from task_shepherd.runner import places
from task_shepherd.runner.checking import Checked, Checker
from task_shepherd.runner.furnishing import failure_of, opened
from task_shepherd.system.git import diffs, refs
from task_shepherd.system.git.index import commit_paths
from task_shepherd.system.git.merging import Worktree


def perform(context: ActionContext) -> Facts:
    assert context.state.worktree
    own = context.state.workspaces[parallel.workspace_of(context.segment.id)]
    return _Merge(context, own, context.state.worktree).perform()


class _Merge:
    def __init__(self, context: ActionContext, own: Workspace, shared: Workspace) -> None:
        self.context, self.own, self.shared = context, own, shared
        self.plan, self.state, self.segment = context.plan, context.state, context.segment
        self.remarks: list[str] = []

    def perform(self) -> Facts:
        source = opened(self.plan, self.state, self.own)
        target = opened(self.plan, self.state, self.shared)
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
        camera = places.camera_in(self.plan, self.state, Path(self.own.workdir))
        tree = camera.take()
        with self.context.store.transaction() as transaction:
            transaction.record(*places.tree_seen(transaction.state, camera, tree))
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
        camera = places.camera_in(self.plan, self.state, Path(self.shared.workdir))
        checker = Checker(self.plan, self.state, camera, self.segment.id)
        return checker.run([check._replace(cache=False)]).passed

    def _commit_rewrites(self, checked: Checked) -> None:
        if changed := guards.changes(checked.before.files, checked.after.files):
            camera = places.camera_in(self.plan, self.state, Path(self.own.workdir))
            tracked = camera.committed(checked.after.head)
            if paths := [path for path in changed if path in tracked]:
                commit_paths(camera.root, paths, "Apply the changes that the checks made")

    def _failure(self, failed: CheckRecord, owner: str | None) -> Facts:
        which = f"a check of {owner}, which is already merged," if owner else "a check"
        text = f"Together with {self.shared.branch}, {which} fails."
        return {"text": f"{text}\n{failure_of(self.plan, failed)}"}
