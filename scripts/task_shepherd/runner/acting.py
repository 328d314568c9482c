"""Performing one action, journalled as intent and then outcome."""

from contextlib import ExitStack
from importlib import import_module

from task_shepherd.actions import ActionContext
from task_shepherd.engine import agenda, guards, order
from task_shepherd.engine.due import PLAN_WORKSPACE, Act
from task_shepherd.engine.events import Event, event
from task_shepherd.engine.state import State
from task_shepherd.errors import DamagedJournal, NotNow, ShepherdError
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner import places
from task_shepherd.runner.activity import announce, claim_segment
from task_shepherd.runner.store import Store
from task_shepherd.system.files import file_name
from task_shepherd.system.git import refs
from task_shepherd.system.locks import locked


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
            resumed = act.name in (state.run(segment).acting, state.run(segment).failed_action)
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
        return {"data": import_module(f"task_shepherd.actions.{act.name}").perform(context)}
    except DamagedJournal:
        raise
    except (ShepherdError, OSError) as error:
        return {"error": str(error) or repr(error)}


def _head_under_suspended_step(plan: PlanDir, state: State) -> str:
    """Empty unless a step that was set aside is still to be judged in the plan's worktree."""
    workdir = places.workdir_of(plan, state)
    waiting = any(
        record.baseline and record.baseline.workspace == PLAN_WORKSPACE
        for segment in state.suspended
        for record in state.run(segment).steps.values()
    )
    return refs.head(workdir) if waiting and state.worktree and workdir.is_dir() else ""


def _moved(plan: PlanDir, state: State, since: str) -> dict[str, str]:
    """What a merge or a rebase brought in, which is not that step's work."""
    camera = places.camera_in(plan, state, places.workdir_of(plan, state))
    head = refs.head(camera.root)
    if head in ("", since):
        return {}
    return guards.changes(camera.committed(since), camera.committed(head))


def _resting(plan: PlanDir, state: State) -> tuple[list[Event], Event]:
    """An action may rebase or merge, and what it changed is not tampering."""
    workdir = places.workdir_of(plan, state)
    if not (state.resting and guards.all_protected(state.plan) and workdir.is_dir()):
        return [], {}
    camera = places.camera_in(plan, state, workdir)
    tree = camera.take()
    return places.tree_seen(state, camera, tree), {"tree": tree.id}
