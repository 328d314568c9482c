"""Whose change it is: telling a step's work from what others did to the same files meanwhile."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from task_shepherd.engine import guards
from task_shepherd.engine.kind import Scope
from task_shepherd.engine.records import Attempt
from task_shepherd.engine.state import State
from task_shepherd.errors import ShepherdError
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.checkpoints import replacing
from task_shepherd.runner.checkpoints.model import Change, Changes, Checkpoint
from task_shepherd.runner.checkpoints.store import Checkpoints
from task_shepherd.runner.store import Store
from task_shepherd.system.git import history
from task_shepherd.system.git.errors import GitFailed
from task_shepherd.system.own_writes import is_own


class Foreign(NamedTuple):
    """Changed files that are not the step's work."""

    # Completes "Changed by ...".
    who: str
    paths: Collection[str]


def between_tickets(
    checkpoints: Checkpoints, last: Attempt, now: Checkpoint, scope: Scope, *, in_place: bool
) -> dict[str, str]:
    """The edits since a step's last ticket closed that are taken to be someone else's."""
    workdir = checkpoints.from_root(checkpoints.workdir)
    changes = checkpoints.changes(checkpoints.recall(last.checkpoint), now)
    protected = guards.protected(changes, scope.protect, workdir)
    edits = [path for path in changes if path not in last.changed and path not in protected]
    # A refused agent often mends its work before it asks for the next ticket, and in a worktree
    # whatever the step may write belongs in its commit.
    if last.outcome == "refused" or not in_place:
        edits = guards.outside(edits, scope.write, workdir)
    return {path: changes[path].new for path in edits}


def pulled(
    checkpoints: Checkpoints, start: Checkpoint, now: Checkpoint, changes: Changes
) -> Foreign:
    """The files that are as commits fetched from a remote left them."""
    paths: set[str] = set()
    if checkpoints.trees and start.head and now.head and now.head != start.head:
        with suppress(GitFailed):
            for fork, tip, own in history.pulled_since(checkpoints.root, start.head):
                theirs = checkpoints.trees.differences(fork, tip)
                paths |= {
                    p for p, (_, new) in theirs.items() if p in changes and changes[p].new == new
                } - own
    return Foreign("commits pulled from upstream", paths)


def of_the_runner(checkpoints: Checkpoints, since: float, changes: Changes) -> Foreign:
    """The files that are as one of the runner's commands wrote them, such as the house rules."""
    checkout, root = checkpoints.checkout, checkpoints.root
    paths = [path for path in changes if checkout and is_own(checkout, root / path, since)]
    return Foreign("the runner", paths)


class OtherPlans:
    """What the other plans that work in this checkout have done since a step began."""

    def __init__(self, checkpoints: Checkpoints, since: float) -> None:
        self._checkpoints, self._since = checkpoints, since
        self._plans: list[tuple[Store, State]] = []
        for store in map(Store, _neighbours(checkpoints, since)):
            with suppress(ShepherdError):
                if not (state := store.read()).workspaces:
                    self._plans.append((store, state))

    def files(self, changes: Changes, scope: Scope) -> Iterator[Foreign]:
        """The files that are as another plan left them, or that only its open step may write."""
        from_root = self._checkpoints.from_root
        outside = set(guards.outside(changes, scope.write, from_root(self._checkpoints.workdir)))
        for store, state in self._plans:
            left = [each.changed for each in state.attempts if each.closed_at > self._since]
            if any(each.undone for each in state.progress.values()):
                left += [
                    event.get("files", {})
                    for event in store.events()
                    if event["type"] == "work_undone" and event["at"] > self._since
                ]
            paths = {
                path
                for files in left
                for path, digest in files.items()
                if path in changes and changes[path].new == digest
            }
            their_workdir = from_root(store.plan.workdir(state.plan.workdir))
            for ticket in state.tickets:
                if write := state.kind(ticket.segment).scope(ticket.step).write:
                    paths |= outside.difference(guards.outside(outside, write, their_workdir))
            yield Foreign(f"the plan {store.plan.name}", paths)

    def built_on(self, changes: Changes) -> dict[str, Change]:
        """The changes that were made on top of another plan's work, counted from that work."""
        accepted = [
            attempt
            for _, state in self._plans
            for progress in state.progress.values()
            for attempt in progress.accepted_attempts
            if attempt.closed_at > self._since
        ]
        found: dict[str, Change] = {}
        for attempt in sorted(accepted, key=lambda each: each.closed_at):
            for path in attempt.changed.keys() & changes.keys():
                theirs = Change(attempt.before.get(path, ""), attempt.changed[path])
                old, new = found.get(path, changes[path])
                follows = theirs.old == old or attempt.ticket.begun_at > self._since
                if follows and self._still_holds(new, theirs):
                    found[path] = Change(theirs.new, new)
        return found

    def _still_holds(self, digest: str, change: Change) -> bool:
        """False if the change was taken out again, since undoing must not bring it back."""
        if not self._checkpoints.trees or digest == change.new:
            return False
        git = replacing.reverter(self._checkpoints)
        return git.merged(change.new, digest, change.old) != digest


def _neighbours(checkpoints: Checkpoints, since: float) -> list[PlanDir]:
    """The checkout's other plans that are under way, or that ended after that time."""
    from task_shepherd.plan.find import plans_in

    own = checkpoints.plan
    if not own.checkout or own.checkout != checkpoints.checkout:
        return []
    return [
        plan
        for plan in plans_in(own.checkout)
        if plan.path != own.path and plan.journal.exists()
        if plan.path.parent.name != "archives" or plan.journal.stat().st_mtime > since
    ]
