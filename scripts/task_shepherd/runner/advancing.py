"""Moving a plan on as far as it goes without an agent, and beginning the step that is then due."""

import time

from task_shepherd.engine import order
from task_shepherd.engine.due import Step
from task_shepherd.engine.events import Event, event, sparse
from task_shepherd.engine.records import Ticket
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput, NotNow
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.model import PRIMARY
from task_shepherd.runner import claims, places
from task_shepherd.runner.edits import adopt_edit
from task_shepherd.runner.situation import Situation, survey
from task_shepherd.runner.store import Store
from task_shepherd.system.git import refs


def look(store: Store) -> Situation:
    """Where the plan stands, once the user has been told of any new request."""
    return _notified(store, survey(store.plan, store.read()))


def _notified(store: Store, situation: Situation) -> Situation:
    if situation.state.plan.notify:
        from task_shepherd.runner.notifying import notify

        notify(store, situation)
    return situation


def advance(store: Store) -> Situation:
    """Begin the plan, adopt added checks and perform the actions that are due."""
    if not store.plan.journal.exists():
        store.record()
    adopt_edit(store)
    # One moment for the whole call, or polls that come due again would never let it end.
    now = time.time()
    situation = survey(store.plan, store.read(), now)
    while _perform_one(store, situation, now):
        situation = survey(store.plan, store.read(), now)
    return _notified(store, situation)


def _perform_one(store: Store, situation: Situation, now: float) -> bool:
    beside = {s: act for s, act in situation.meanwhile.items() if act.not_before <= now}
    if not (situation.acts or beside):
        return False
    from task_shepherd.runner.acting import perform

    return any(
        perform(store, segment, act, announced=segment in situation.acts)
        for segment, act in {**situation.acts, **beside}.items()
    )


def take_step(
    store: Store, segment: str | None = None, *, agent: str = "", session: str = ""
) -> tuple[Situation, Ticket | None]:
    """What `next` does: advance, and begin the first step that is due or this segment's."""
    while True:
        situation = advance(store)
        if segment is not None and segment not in situation.steps:
            _explain(situation, segment)
            return situation._replace(steps={}), None
        if not situation.steps:
            return situation, None
        chosen = segment or next(iter(situation.steps))
        if ticket := begin(store, situation, chosen, agent=agent, session=session):
            return situation, ticket


def begin(
    store: Store,
    situation: Situation,
    segment: str,
    *,
    agent: str = "",
    session: str = "",
    driven: bool = False,
) -> Ticket | None:
    """Begin one of the situation's steps, or return its open ticket. None: look again."""
    step = situation.steps[segment]
    if step.prepare:
        from task_shepherd.runner.acting import perform

        perform(store, segment, step.prepare)
        return None
    with store.transaction() as transaction:
        state = transaction.state
        if state.seq != situation.seq and survey(store.plan, state).steps.get(segment) != step:
            return None
        claims.refuse_insider(state, step, agent)
        run = state.run(segment)
        who = {"segment": segment, "agent": agent, "session": session}
        if run.ticket is None:
            trees, start = _starting_point(store.plan, state, segment, step)
            begun = event("ticket_begun", **who, step=sparse(step), driven=driven, **start)
            transaction.record(*trees, begun)
        elif agent not in ("", run.ticket.agent) or session not in ("", run.ticket.session):
            transaction.record(event("ticket_claimed", **who, ticket=run.ticket.id))
    return run.ticket


def needs_baseline(state: State, segment: str, step: Step) -> bool:
    """A snapshot is taken only where something will be judged or derived from it."""
    plan = state.plan
    return bool(
        state.kind(segment).scope(step).write is not None
        or step.role != PRIMARY
        or step.committed
        or state.workspaces
        or plan.protect
        or any(each.protect for each in plan.segments.values())
        or state.suspended - {segment}
    )


def _starting_point(
    plan: PlanDir, state: State, segment: str, step: Step
) -> tuple[list[Event], Event]:
    workdir = places.usable_workdir(plan, state, step.workspace)
    if state.run(segment).step(step.id).baseline or not needs_baseline(state, segment, step):
        return [], {"commit": refs.head(workdir)}
    camera = places.camera_in(plan, state, workdir)
    tree = camera.take()
    return places.tree_seen(state, camera, tree), {"commit": tree.head, "tree": tree.id}


def _explain(situation: Situation, segment: str) -> None:
    """Raise, unless the segment or the whole plan waits in a way that `next` can show."""
    state = situation.state
    if segment not in state.plan.segments:
        raise BadInput(f"{situation.plan.name} has no segment {segment}.")
    if state.finished(segment):
        raise NotNow(f"{segment} is already {state.run(segment).state}.")
    if situation.steps and segment not in order.workable(state):
        ready = ", ".join(list(situation.steps)[:10])
        raise NotNow(f"{segment} cannot begin yet: other work comes first. Ready now: {ready}.")
