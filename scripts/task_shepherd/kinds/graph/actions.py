"""What the runner does for parallel segments and splits.

A merge is made and checked in the segment's worktree. The plan's branch only ever moves forward
to a commit that has passed.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from task_shepherd.engine import guards
from task_shepherd.engine.due import workspace_of
from task_shepherd.engine.events import StoredWorkspace, sparse
from task_shepherd.engine.kind import Scope
from task_shepherd.engine.names import Nothing
from task_shepherd.engine.records import Workspace
from task_shepherd.errors import ShepherdError
from task_shepherd.kinds.graph.listing import list_items
from task_shepherd.kinds.graph.model import foreach, parallel, split
from task_shepherd.plan.model import Check
from task_shepherd.runner import workdirs
from task_shepherd.runner.actions import ActionContext, performs
from task_shepherd.runner.checkpoints.model import new_files, old_files
from task_shepherd.runner.checkpoints.store import Checkpoints
from task_shepherd.runner.checks import Checker
from task_shepherd.runner.committing import messages
from task_shepherd.runner.committing.attempt import MOST_TRIES, Tried, never_settles, try_commit
from task_shepherd.runner.workdirs import repository
from task_shepherd.runner.worktrees import unsaved_work
from task_shepherd.runner.worktrees.left_out import left_out
from task_shepherd.runner.worktrees.setup import failure_of, open_worktree, timed_setup
from task_shepherd.system.files import file_name
from task_shepherd.system.git import base, diffs, refs, worktrees
from task_shepherd.system.git.errors import GitFailed
from task_shepherd.system.git.merging import Worktree
from task_shepherd.system.git.rollback import Rollback


def branch_off(context: ActionContext, args: Nothing) -> parallel.BranchedOff:
    """Give a segment a worktree of its own, which starts with all the work merged so far."""
    plan, state, segment = context.plan, context.state, context.segment.id
    assert state.worktree
    root = repository(plan, state).root
    tip = refs.resolve(root, refs.HEADS + state.worktree.branch)
    site = _site_beside(state.worktree, segment, tip)
    prepared = timed_setup(plan, state, [site])
    if context.resumed or workspace_of(segment) in state.workspaces:
        # Work that an earlier try left there stays, and meets the rest at the merge.
        with suppress(GitFailed):
            open_worktree(plan, state, site).fast_forward(tip)
    return {"site": sparse(site, StoredWorkspace), **prepared}


def _site_beside(plan: Workspace, segment_id: str, start: str) -> Workspace:
    suffix = f"--{file_name(segment_id)}"
    workdir = Path(plan.root + suffix) / Path(plan.workdir).relative_to(plan.root)
    return Workspace(plan.root + suffix, str(workdir), plan.branch + suffix, start, plan.branch)


def survey_checkout(context: ActionContext, args: Nothing) -> split.Surveyed:
    """Note what a worktree would lack, while the user can still do something about it."""
    root, setup = repository(context.plan, context.state).root, context.state.plan.worktree
    start = base.last_known(root, setup.base if setup else "HEAD")
    return {"remarks": left_out(root, start) if start else []}


def retire_worktree(context: ActionContext, args: Nothing) -> parallel.Retired:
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


def merge(context: ActionContext, args: parallel.MergeConflicts) -> parallel.MergeResult:
    """Merge a segment's work into the plan's branch, if it passes together with what is there."""
    assert context.state.worktree
    own = context.state.workspaces[workspace_of(context.segment.id)]
    return _Merge(context, own, context.state.worktree).perform(args["conflicts"])


class _Merge:
    def __init__(self, context: ActionContext, own: Workspace, shared: Workspace) -> None:
        self.context, self.own, self.shared = context, own, shared
        self.plan, self.state, self.segment = context.plan, context.state, context.segment
        self.remarks: list[str] = []
        self.checked = False

    def perform(self, conflicts: list[str]) -> parallel.MergeResult:
        source = open_worktree(self.plan, self.state, self.own)
        target = open_worktree(self.plan, self.state, self.shared)
        if not target.on_branch:
            raise ShepherdError(f"Put {target.root} back on the branch {self.shared.branch}.")
        tip = refs.head(target.root)
        if failure := self._combine(source, tip, conflicts):
            return {"setback": failure, "tree": self._snapshot()}
        if text := self._undone_work(source, tip) or self._check_and_commit(source, tip):
            return {"setback": {"text": text}, "tree": self._snapshot()}
        merged = refs.head(source.root)
        target.fast_forward(merged)
        return {"head": merged, "remarks": self.remarks}

    def _snapshot(self) -> str:
        """Record the tree to judge the next attempt by: the agent may mend before that begins."""
        checkpoints = workdirs.checkpoints_in(self.plan, self.state, Path(self.own.workdir))
        now = checkpoints.take()
        self.context.store.record(*checkpoints.keep(now))
        return now.id

    def _combine(self, source: Worktree, tip: str, earlier: list[str]) -> parallel.MergeFailure:
        subject = f"Merge {self.segment.id} into {self.shared.branch}"
        message = messages.in_style(source.root, subject)[0]
        conflicts = source.unresolved(earlier) or source.merge(tip, message)
        if not conflicts:
            return {}
        text = f"It conflicts with {self.shared.branch} in: {guards.listed(conflicts)}."
        return {"text": text, "conflicts": conflicts}

    def _undone_work(self, source: Worktree, tip: str) -> str:
        """Find conflicts resolved by dropping the other side, which no step's changes show."""
        workdir = os.path.relpath(self.own.workdir, self.own.root)

        def outside_scope(paths: Iterable[str]) -> list[str]:
            scope = Scope(self.segment.write, ())
            return guards.violations({}, dict.fromkeys(paths, ""), scope, workdir)

        altered = diffs.changed_between(source.root, tip, "HEAD")
        if outside_scope(altered):
            theirs = diffs.changed_between(source.root, self.own.base, tip)
            if found := outside_scope(set(altered) & set(theirs)):
                text = f"It would undo or alter other work on {self.shared.branch}."
                return "\n".join([text, *found])
        return ""

    def _check_and_commit(self, source: Worktree, tip: str) -> str:
        """Check the merged files and commit what the checks rewrote. Returns why not, if not."""
        with Rollback(source.root) as rollback:
            failure = self._failed_check() or self._commit_rewrites(source, tip, rollback)
            if not failure:
                rollback.keep()
        return failure

    def _failed_check(self) -> str:
        siblings = parallel.sibling_checks(self.state, self.segment.id)
        checks = [*parallel.own_checks(self.state, self.segment.id), *siblings]
        while checks:
            checked = self.context.run_checks(checks, Path(self.own.workdir))
            self.checked = True
            if checked.passed:
                break
            failed = checked.records[-1]
            check = next(each for each in checks if each.run == failed.run)
            owner = siblings.get(check)
            if owner is None or self._passes_on_branch(check):
                which = f"a check of {owner}, which is already merged," if owner else "a check"
                text = f"Together with {self.shared.branch}, {which} fails."
                return f"{text}\n{failure_of(self.plan, failed)}"
            remark = f"A check of {owner} fails without this work too: {check.run}"
            self.remarks += [remark] * (remark not in self.remarks)
            checks.remove(check)
        return ""

    def _passes_on_branch(self, check: Check) -> bool:
        """Run a sibling's check without this work, since other work may have outdated it."""
        checkpoints = workdirs.checkpoints_in(self.plan, self.state, Path(self.shared.workdir))
        checker = Checker(self.plan, self.state, checkpoints, self.segment.id)
        return checker.run([check._replace(cache=False)]).passed

    def _commit_rewrites(self, source: Worktree, tip: str, rollback: Rollback) -> str:
        checkpoints = workdirs.checkpoints_in(self.plan, self.state, Path(self.own.workdir))

        def rewritten() -> list[str]:
            return [p for p, c in checkpoints.uncommitted(checkpoints.take()).items() if c.old]

        if not (self.checked and (paths := rewritten())):
            return ""
        wordings = messages.in_style(source.root, messages.REWRITES)
        for _ in range(MOST_TRIES):
            rollback.apply()
            tried = try_commit(checkpoints, checkpoints.take(), paths, wordings)
            if tried.mended:
                failure = self._undone_work(source, tip) or self._strays(checkpoints, tried)
                if failure := failure or self._failed_check():
                    return f"A git hook changed {guards.listed(list(tried.mended))}.\n{failure}"
            elif tried.refusal:
                return tried.refusal
            unsettled = rewritten()
            if not (tried.refusal or unsettled):
                return ""
            paths = sorted({*paths, *unsettled, *tried.mended})
        return tried.refusal or never_settles(unsettled)

    def _strays(self, checkpoints: Checkpoints, tried: Tried) -> str:
        """What the segment's guards say of a hook's changes."""
        kind = self.state.kind(self.segment.id)
        scope, mended = (
            kind.scope(self.state.progress[self.segment.id].attempts[-1].ticket.step),
            tried.mended,
        )
        workdir = checkpoints.from_root(checkpoints.workdir)
        return "\n".join(guards.violations(old_files(mended), new_files(mended), scope, workdir))


ACTIONS = dict(
    [
        performs(parallel.BRANCH_OFF, branch_off),
        performs(parallel.MERGE, merge),
        performs(parallel.RETIRE, retire_worktree),
        performs(foreach.LIST, list_items),
        performs(split.SURVEY, survey_checkout),
    ]
)
