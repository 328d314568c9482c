"""Performing an action: its intent is journalled before it, and its outcome after it.

A crash in between, or a `resume` after a failure, performs it again, so it looks before it writes.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

from task_shepherd.engine import agenda, catalog, guards, order
from task_shepherd.engine.due import PLAN_WORKSPACE, Act, Facts, Step
from task_shepherd.engine.events import Event, event
from task_shepherd.engine.fold import RECHECK
from task_shepherd.engine.names import Action, Given, Result
from task_shepherd.engine.state import State
from task_shepherd.errors import DamagedJournal, NotNow, ShepherdError
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.model import Check, Segment
from task_shepherd.runner import workdirs
from task_shepherd.runner.activity import announce, claim_segment
from task_shepherd.runner.advance import read_and_notify
from task_shepherd.runner.store import Store
from task_shepherd.system.files import file_name
from task_shepherd.system.git import refs
from task_shepherd.system.locks import locked

if TYPE_CHECKING:
    from task_shepherd.runner.checks import Checked


class ActionContext(NamedTuple):
    store: Store
    state: State
    segment: Segment
    args: Facts
    # An earlier try began, and crashed or failed.
    resumed: bool

    @property
    def plan(self) -> PlanDir:
        return self.store.plan

    def workdir(self, workspace: str = PLAN_WORKSPACE) -> Path:
        return workdirs.usable_workdir(self.plan, self.state, workspace)

    def run_checks(self, checks: Sequence[Check], workdir: Path) -> "Checked":
        """Reuses passes, and records the result as the segment's latest checks."""
        from task_shepherd.runner.checks import Checker

        snapshotter = workdirs.snapshotter_in(self.plan, self.state, workdir)
        checked = Checker(self.plan, self.state, snapshotter, self.segment.id).run(checks)
        self.store.record(*checked.event(self.segment.id))
        return checked


Performer = Callable[[ActionContext], Facts]


def performs(
    action: Action[Given, Result], function: Callable[[ActionContext, Given], Result]
) -> tuple[str, Performer]:
    """An entry of a feature's `ACTIONS`. mypy holds the function to the action's types."""
    return action.name, lambda context: function(context, cast(Given, context.args))


def perform(store: Store, segment: str, act: Act, *, announced: bool = True) -> bool:
    """False where another process has it in hand. A failure blocks the segment, and is no error."""
    if act.probe:
        return _probe(store, segment, act)
    plan = store.plan
    with ExitStack() as stack:
        try:
            stack.enter_context(claim_segment(plan, segment))
        except NotNow:
            return False
        if announced:
            stack.enter_context(announce(plan, segment, "action", act.doing or act.name))
        if act.lock:
            stack.enter_context(locked(plan.run_dir / f"{file_name(act.lock)}.act.lock", -1, ""))
        with store.transaction() as transaction:
            state = transaction.state
            if not _still_due(state, segment, act):
                return True
            resumed = act.name in (
                state.progress[segment].acting,
                state.progress[segment].failed_action,
            )
            transaction.record(
                event("action_started", segment=segment, name=act.name, args=act.args)
            )
        head = _head_under_suspended_step(plan, state)
        ending = _attempt(
            ActionContext(store, state, state.segment(segment), act.args, resumed), act
        )
        with store.transaction() as transaction:
            trees, resting = _resting(plan, transaction.state)
            ending["moved"] = _moved(plan, transaction.state, head) if head else {}
            which = {"segment": segment, "name": act.name, "args": act.args}
            transaction.record(*trees, event("action_ended", **which, **ending, **resting))
    return True


def _probe(store: Store, segment: str, act: Act) -> bool:
    """Whether it found anything."""
    state = store.read()
    ending = _attempt(ActionContext(store, state, state.segment(segment), act.args, False), act)
    if not any(ending.values()):
        return False
    with store.transaction() as transaction:
        if _still_due(transaction.state, segment, act):
            which = {"segment": segment, "name": act.name, "args": act.args}
            transaction.record(event("action_ended", **which, **ending))
    return True


def _still_due(state: State, segment: str, act: Act) -> bool:
    if segment not in order.workable(state):
        return False
    due = agenda.item_for(state, segment).due
    return act in (due, getattr(due, "prepare", None), getattr(due, "meanwhile", None))


def _attempt(context: ActionContext, act: Act) -> Event:
    try:
        kind = context.state.kind_name(context.segment.id)
        work = recheck if act.name == RECHECK.name else catalog.table_of(kind, "actions")[act.name]
        return {"data": work(context)}
    except DamagedJournal:
        raise
    except (ShepherdError, OSError) as error:
        return {"error": str(error) or repr(error)}


def _head_under_suspended_step(plan: PlanDir, state: State) -> str:
    """Empty unless a step that was set aside is still to be judged in the plan's worktree."""
    workdir = workdirs.workdir_of(plan, state)
    waiting = any(
        record.baseline and record.baseline.workspace == PLAN_WORKSPACE
        for segment in state.suspended
        for record in state.progress[segment].steps.values()
    )
    return refs.head(workdir) if waiting and state.worktree and workdir.is_dir() else ""


def _moved(plan: PlanDir, state: State, since: str) -> dict[str, str]:
    """What a merge or a rebase brought in, which is not that step's work."""
    snapshotter = workdirs.snapshotter_in(plan, state, workdirs.workdir_of(plan, state))
    head = refs.head(snapshotter.root)
    if head in ("", since):
        return {}
    return guards.changes(snapshotter.committed(since), snapshotter.committed(head))


def _resting(plan: PlanDir, state: State) -> tuple[list[Event], Event]:
    """An action may rebase or merge, and what it changed is not tampering."""
    workdir = workdirs.workdir_of(plan, state)
    if not (state.last_snapshots and guards.all_protected(state.plan) and workdir.is_dir()):
        return [], {}
    snapshotter = workdirs.snapshotter_in(plan, state, workdir)
    tree = snapshotter.take()
    return workdirs.tree_seen(state, snapshotter, tree), {"tree": tree.id}


def recheck(context: ActionContext) -> Facts:
    segment = context.segment
    checks = context.state.kind(segment.id).checks(Step(segment.id, writes=not segment.read_only))
    return {"passed": context.run_checks(checks, context.workdir()).passed}


def merge_now(store: Store, segment: str) -> str:
    """Why it was turned back, if it was."""
    while (act := read_and_notify(store).acts.get(segment)) and perform(store, segment, act):
        pass
    return store.read().kind(segment).merge_failure()
