"""Taking out a segment's work and what was built on it, so that they are pending again."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from task_shepherd.engine import guards, order
from task_shepherd.engine.due import PLAN_WORKSPACE
from task_shepherd.engine.events import WorkUndone
from task_shepherd.engine.state import State
from task_shepherd.errors import NotNow
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner import workdirs
from task_shepherd.runner.activity import claim_segment, refuse_if_active
from task_shepherd.runner.advance import do_chores
from task_shepherd.runner.checkpoints import replacing
from task_shepherd.runner.checkpoints.diff import UNKNOWN, require_segment
from task_shepherd.runner.checkpoints.model import new_files
from task_shepherd.runner.checkpoints.removal import Removal, is_off_branch, own_commits, reverted
from task_shepherd.runner.checkpoints.store import Checkpoints
from task_shepherd.runner.checkpoints.work import History, Span, StepWork, committed
from task_shepherd.runner.commands import command
from task_shepherd.runner.store import Store
from task_shepherd.runner.user import Speaker
from task_shepherd.system.git import refs, reverting, worktrees


class Undone(NamedTuple):
    segments: list[str]
    files: list[str]
    # Those of the files that the work had added.
    removed: list[str]
    # Lines of shell that bring the files back, one for each workdir.
    recover: list[str]
    remarks: list[str]


def undo(store: Store, segment: str, user: Speaker) -> Undone:
    plan, state = store.plan, store.read()
    _require_work(state, segment)
    refuse_if_active(plan)
    if state.worktree and worktrees.is_gone(state.worktree):
        from task_shepherd.runner.worktrees.setup import prepare_worktree

        prepare_worktree(plan, state, state.worktree)
    if state.leftovers:
        do_chores(store)
    with ExitStack() as claims:
        for ticket in store.read().tickets:
            claims.enter_context(claim_segment(plan, ticket.segment))
        try:
            with store.transaction() as transaction:
                refuse_if_active(plan)
                _require_work(transaction.state, segment)
                _roll_back(store, transaction.state)
                state = transaction.state
                undoing = _Undoing(plan, state, History(plan, state, store.events()))
                event, undone = undoing.take_out(segment, user)
                transaction.record(event)
        finally:
            with store.lock():
                _roll_back(store, store.read())
    return undone


def _require_work(state: State, segment: str) -> None:
    require_segment(state, segment)
    if state.progress[segment].imported:
        raise NotNow(f"{segment} was imported as done, so its work is not known. Use `reopen`.")
    if all(state.progress[each].state == "pending" for each in state.with_items(segment)):
        raise NotNow(f"{segment} is pending, so there is nothing to undo.")


def _roll_back(store: Store, state: State) -> None:
    for key in {PLAN_WORKSPACE, *state.workspaces}:
        if (workdir := workdirs.workdir_of(store.plan, state, key)).is_dir():
            checkpoints = workdirs.checkpoints_in(store.plan, state, workdir, rules=False)
            replacing.roll_back(checkpoints, store.events())


def _one_file_back(checkpoints: Checkpoints, ref: str) -> str:
    restore = shlex.join(["git", "-C", str(checkpoints.root), "restore", f"--source={ref}", "--"])
    return (
        "An edit of your own, made while a step was open, counts as that step's. "
        f"To get one file back as it was just now: {restore} FILE"
    )


class _Undoing:
    def __init__(self, plan: PlanDir, state: State, history: History) -> None:
        self._plan, self._state = plan, state
        self._remarks: list[str] = []
        self._all = history.work_of(state.plan.segments)

    def take_out(self, segment: str, user: Speaker) -> tuple[WorkUndone, Undone]:
        segments, removals = self._separable(segment)
        event: WorkUndone = {"type": "work_undone", "segments": segments, "via": user.via}
        event["note"] = user.note
        undone = Undone(segments, [], [], [], self._remarks)
        named = f"segment{'s' * (len(segments) > 1)} {guards.listed(segments)}"
        subject = f"Revert {named} of the plan {self._plan.name}"
        replacements = {key: removal.replacement(subject) for key, removal in removals.items()}
        for key, replacement in replacements.items():
            removal, checkpoints = removals[key], removals[key].checkpoints
            if removal.unstored:
                paths = guards.listed(removal.unstored)
                self._remarks.append(f"Left as they are, since no checkpoint holds them: {paths}.")
            if not any(replacement):
                continue
            kept = replacing.keep(checkpoints, removal.now, replacement.files, "undone")
            replacing.note_intent(checkpoints, replacement, event.setdefault("saved", kept.ref))
            replacing.replace(checkpoints, replacement, kept.ref)
            undone.files.extend(replacement.files)
            undone.removed.extend(p for p, each in replacement.files.items() if not each.new)
            undone.recover.extend(filter(None, [kept.command]))
            if key not in self._state.workspaces and len(replacement.files) > 1:
                self._remarks.append(_one_file_back(checkpoints, kept.ref))
            if key == PLAN_WORKSPACE:
                event["files"] = new_files(replacement.files)
                event["head"] = replacement.head.new if replacement.head else ""
            if replacement.head:
                old, new = (commit[:12] for commit in replacement.head)
                reverts = refs.is_ancestor(checkpoints.root, *replacement.head)
                self._remarks.append(
                    f"The commit {new} reverts the work, and no commit was rewritten."
                    if reverts
                    else f"The branch went back from {old} to {new}. {kept.ref} keeps its commits."
                )
        return event, undone

    def _separable(self, segment: str) -> tuple[list[str], dict[str, Removal]]:
        """The fewest segments that come out cleanly together with this one."""
        state = self._state
        roots = {segment, *(e for e in state.with_items(segment) if state.progress[e].attempts)}
        while True:
            chosen = roots | {
                each
                for each in order.descendants(state.plan, roots)
                if state.progress[each].state != "pending" and not state.progress[each].imported
            }
            work = [each for each in self._all if each.segment in chosen]
            removals = dict(self._removals(work))
            conflicts = sorted({path for each in removals.values() for path in each.conflicts})
            if not conflicts:
                break
            entangled = next(self._entangled(chosen, removals), None)
            if entangled is None:
                raise NotNow(
                    f"Nothing was changed: edits made since conflict with undoing {segment}, in "
                    f"{guards.listed(conflicts)}. Take those edits out and repeat, or have an "
                    f"agent mend it: {command('reopen', self._plan, segment)}"
                )
            roots.add(entangled)
            self._remarks.append(f"{entangled} changed the same lines, so it is undone too.")
        if not state.workspaces and (strays := [p for each in work for p in each.strays]):
            self._remarks.append(
                f"Left as they are, since they may be someone else's: {guards.listed(strays)}."
            )
        later = [each for each in state.plan.segments if each in chosen and each != segment]
        return [segment, *later], removals

    def _removals(self, work: Sequence[StepWork]) -> Iterator[tuple[str, Removal]]:
        for key in dict.fromkeys(each.workspace for each in work):
            if key != PLAN_WORKSPACE and key not in self._state.workspaces:
                continue
            workdir = workdirs.usable_workdir(self._plan, self._state, key)
            checkpoints = workdirs.checkpoints_in(self._plan, self._state, workdir, rules=False)
            here = [each for each in work if each.workspace == key]
            self._require_stored(checkpoints, here)
            if not checkpoints.checkout:
                continue
            root = checkpoints.root
            if operation := reverting.unfinished_operation(checkpoints.checkout.git_dir, root):
                raise NotNow(
                    f"Nothing was changed: a {operation} is under way in {root}. Finish it, or "
                    f"give it up with `git {operation} --abort`, and repeat."
                )
            if is_off_branch(checkpoints, key):
                branch = self._state.workspaces[key].branch
                raise NotNow(f"Nothing was changed. Put {root} back on the branch {branch}.")
            yield key, Removal(checkpoints, key, self._to_take_out(checkpoints, key, here))

    def _require_stored(self, checkpoints: Checkpoints, work: Sequence[StepWork]) -> None:
        for each in work:
            unknown = any(change.old == UNKNOWN for change in each.changes.values())
            if unknown or not each.recorded or (each.changes and not checkpoints.trees):
                why = "by an earlier release" if checkpoints.trees else "outside a git repository"
                reopen = command("reopen", self._plan, each.segment)
                raise NotNow(
                    f"Nothing was changed: {each.segment} was done {why}, so no checkpoint holds "
                    f"the files as they were. To redo it: {reopen}"
                )

    def _to_take_out(
        self, checkpoints: Checkpoints, key: str, work: list[StepWork]
    ) -> list[StepWork]:
        site = self._state.workspaces.get(key)
        if site is None:
            return [
                each._replace(
                    changes={p: c for p, c in each.changes.items() if p not in each.strays}
                )
                for each in work
            ]
        if not any(each.resolves_conflicts and each.accepted for each in work):
            return [each for each in work if not each.resolves_conflicts]
        # Rebased through conflicts, the work no longer is what its steps recorded.
        root, rest = checkpoints.root, [each for each in work if not each.accepted]
        others = (each for each in self._all if each.workspace == key and each not in work)
        on_branch = reverting.commit_marks(root, "HEAD", site.base)
        if any(each.changes for each in others) or not on_branch <= own_commits(checkpoints, work):
            return [each for each in work if not each.resolves_conflicts]
        span = Span(site.base, site.head)
        return [work[0]._replace(changes=committed(checkpoints, span), spans=[span]), *rest]

    def _entangled(self, chosen: set[str], removals: dict[str, Removal]) -> Iterator[str]:
        """Other segments that left a file so that the chosen work will not come out of it."""
        for later in self._all:
            if later.segment in chosen or (removal := removals.get(later.workspace)) is None:
                continue
            files = {p: each.new for p, each in later.changes.items() if p in removal.conflicts}
            before = [
                each.changes
                for each in self._all
                if each.segment in chosen and each.workspace == later.workspace
                if each.at <= later.at
            ]
            if files and reverted(replacing.reverter(removal.checkpoints), files, before)[1]:
                yield later.segment
