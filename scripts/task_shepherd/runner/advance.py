"""Moving a plan on as far as it goes without an agent, and beginning the step that is then due."""

import time
from pathlib import Path

from task_shepherd.engine import chores, guards, order, stack
from task_shepherd.engine.due import Step
from task_shepherd.engine.events import Event, StartingPoint, StoredStep, TicketBegun, add, sparse
from task_shepherd.engine.records import Ticket
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput, NotNow
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner import claims, workdirs
from task_shepherd.runner.plan_edits import adopt_edit
from task_shepherd.runner.status import PlanStatus, read_status
from task_shepherd.runner.store import Store

_AT_ONCE = (chores.SET_ASIDE.name, chores.CHECK_FINAL.name)


def read_and_notify(store: Store, just_seen: str | None = None) -> PlanStatus:
    """Where the plan stands, once the user has been told of any new request."""
    return _notified(store, read_status(store.plan, store.read(), just_seen=just_seen))


def _notified(store: Store, status: PlanStatus) -> PlanStatus:
    if status.requests or status.state.notified or status.name == "complete":
        from task_shepherd.runner.notify import notify

        notify(store, status)
    return status


def advance(store: Store) -> PlanStatus:
    """Begin the plan, adopt added checks and perform the actions that are due."""
    if not store.plan.journal.exists():
        store.record()
    adopt_edit(store)
    follow_stack(store)
    # One moment for the whole call, or polls that come due again would never let it end.
    now = time.time()
    status = read_status(store.plan, store.read(), now)
    while _perform_one(store, status, now):
        status = read_status(store.plan, store.read(), now)
    return _notified(store, status)


def follow_stack(store: Store) -> bool:
    """Whether the plan is stacked on one that has changed."""
    if not stack.is_stacked(store.read()):
        return False
    from task_shepherd.runner.stack.follow import catch_up

    return catch_up(store)


def _perform_one(store: Store, status: PlanStatus, now: float) -> bool:
    beside = {s: act for s, act in status.meanwhile.items() if act.not_before <= now}
    if not (status.acts or beside):
        return False
    from task_shepherd.runner.actions import perform

    return any(
        perform(store, segment, act, announced=segment in status.acts)
        for segment, act in {**status.acts, **beside}.items()
    )


def do_chores(store: Store) -> None:
    """Set leftovers aside and check the final tree now, so that the caller can tell of it."""
    while (state := store.read()).leftovers or state.unchecked_work:
        due = read_status(store.plan, state).acts.items()
        chore = next(((s, act) for s, act in due if act.name in _AT_ONCE), None)
        if chore is None:
            return
        from task_shepherd.runner.actions import perform

        if not perform(store, *chore):
            return


def take_step(
    store: Store, segment: str | None = None, *, agent: str = "", session: str = ""
) -> tuple[PlanStatus, Ticket | None]:
    """What `next` does: advance, and begin the first step that is due or this segment's."""
    while True:
        status = advance(store)
        if segment is not None and segment not in status.steps:
            _explain(status, segment)
            return status._replace(steps={}), None
        if not status.steps:
            return status, None
        chosen = segment or next(iter(status.steps))
        if ticket := begin(store, status, chosen, agent=agent, session=session):
            return status, ticket


def begin(
    store: Store,
    status: PlanStatus,
    segment: str,
    *,
    agent: str = "",
    session: str = "",
    driven: bool = False,
) -> Ticket | None:
    """Begin one of the situation's steps, or return its open ticket. None: look again."""
    step = status.steps[segment]
    if step.prepare:
        from task_shepherd.runner.actions import perform

        perform(store, segment, step.prepare)
        return None
    if workspace := status.state.workspaces.get(step.workspace):
        from task_shepherd.system.git.stale_locks import clear_stale_locks

        # A runner that was killed may have left them in the way of the agent's commit.
        clear_stale_locks(Path(workspace.root), workspace.branch)
    with store.transaction() as transaction:
        state = transaction.state
        if state.seq != status.seq and read_status(store.plan, state).steps.get(segment) != step:
            return None
        claims.refuse_insider(state, step, agent)
        progress = state.progress[segment]
        ticket = progress.ticket
        if ticket is None:
            trees, start = _starting_point(store.plan, state, segment, step)
            begun: TicketBegun = {
                "type": "ticket_begun",
                "segment": segment,
                "agent": agent,
                "session": session,
                "step": sparse(step, StoredStep),
                "driven": driven,
            }
            add(begun, start)
            transaction.record(*trees, begun)
        elif agent not in ("", ticket.agent) or session not in ("", ticket.session):
            transaction.record(claims.claimed(ticket, agent, session))
    return progress.ticket


def _starting_point(
    plan: PlanDir, state: State, segment: str, step: Step
) -> tuple[list[Event], StartingPoint]:
    """A checkpoint for a step's first ticket; for a later one, what others changed meanwhile."""
    workdir, progress = (
        workdirs.usable_workdir(plan, state, step.workspace),
        state.progress[segment],
    )
    guarded = guards.applies_to(state, segment, step)
    checkpoints = workdirs.checkpoints_in(plan, state, workdir, rules=guarded)
    now = checkpoints.take()
    if progress.step(step.id).baseline is None:
        return checkpoints.keep(now), {"commit": now.head, "tree": now.id}
    # None for an item that begins with its batch's work.
    last = next((e for e in reversed(progress.attempts) if e.ticket.step.id == step.id), None)
    if last is None or last.outcome == "done" or last.checkpoint in ("", now.id):
        return [], {"commit": now.head}
    from task_shepherd.runner.checkpoints.authorship import between_tickets

    scope, in_place = state.kind(segment).scope(step), step.workspace not in state.workspaces
    foreign = between_tickets(checkpoints, last, now, scope, in_place=in_place)
    return checkpoints.keep(now), {"commit": now.head, "foreign": foreign}


def _explain(status: PlanStatus, segment: str) -> None:
    """Raise, unless the segment or the whole plan waits in a way that `next` can show."""
    state = status.state
    if segment not in state.plan.segments:
        raise BadInput(f"{status.plan.name} has no segment {segment}.")
    if state.finished(segment):
        raise NotNow(f"{segment} is already {state.progress[segment].state}.")
    if status.steps and segment not in order.workable(state):
        ready = ", ".join(list(status.steps)[:10])
        raise NotNow(f"{segment} cannot begin yet: other work comes first. Ready now: {ready}.")
