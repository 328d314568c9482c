"""Whose change it is: telling a step's work from what others did to the same files meanwhile."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from task_shepherd.engine import guards
from task_shepherd.engine.kind import Scope
from task_shepherd.engine.records import Attempt
from task_shepherd.errors import ShepherdError
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.checkpoints.model import Changes, Checkpoint
from task_shepherd.runner.checkpoints.store import Checkpoints
from task_shepherd.runner.store import Store
from task_shepherd.system.git import history
from task_shepherd.system.git.errors import GitFailed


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


def of_other_plans(
    checkpoints: Checkpoints, since: float, changes: Changes, scope: Scope
) -> Iterator[Foreign]:
    """The files that are as another plan's step in this checkout left them, or may yet leave."""
    workdir = checkpoints.from_root(checkpoints.workdir)
    outside = set(guards.outside(changes, scope.write, workdir))
    for plan in _neighbours(checkpoints, since):
        try:
            state = Store(plan).read()
        except ShepherdError:
            continue
        if state.workspaces:
            continue
        paths = {
            path
            for attempt in state.attempts
            if attempt.closed_at > since
            for path, digest in attempt.changed.items()
            if path in changes and changes[path].new == digest
            # Where both steps may write a file, it belongs to the one that ran within the other.
            if path in outside or (scope.write is None and attempt.ticket.begun_at > since)
        }
        their_workdir = checkpoints.from_root(plan.workdir(state.plan.workdir))
        for ticket in state.tickets:
            if write := state.kind(ticket.segment).scope(ticket.step).write:
                paths |= outside.difference(guards.outside(outside, write, their_workdir))
        yield Foreign(f"the plan {plan.name}", paths)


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
