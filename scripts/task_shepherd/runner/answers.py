"""Answering a request. Every verb and every caller comes through `answer`."""

from collections.abc import Sequence
from typing import NamedTuple

from task_shepherd.engine import guards, order, stack
from task_shepherd.engine.due import Ask, Facts, Step, Verb
from task_shepherd.engine.events import Event, UserAnswered
from task_shepherd.engine.records import Attempt
from task_shepherd.engine.requests import (
    PLAN_EDIT,
    STALE,
    STALE_CHOICES,
    WORKTREE_GONE,
    Request,
    StaleReading,
    for_hold,
)
from task_shepherd.engine.state import START, State
from task_shepherd.errors import BadInput, NotNow
from task_shepherd.runner.advance import advance, do_chores
from task_shepherd.runner.plan_edits import pending_edit
from task_shepherd.runner.status import PlanStatus, read_status
from task_shepherd.runner.steering import skip
from task_shepherd.runner.store import Store, Transaction
from task_shepherd.runner.user import Speaker

_BY_EDIT = "By approving the plan's edit."


class Answered(NamedTuple):
    # The segments that were answered; an empty id stands for the plan's edit.
    segments: list[str]
    # What the runner did about it, for the user.
    remarks: Sequence[str] = ()
    # The ticket that a waiver closed.
    attempt: Attempt | None = None
    # The reason of the request that was answered.
    reason: str = ""


def answer(
    store: Store, verb: Verb, reference: str | None, user: Speaker, text: str = ""
) -> Answered:
    """Record the user's answer. `reference` is a request's id or, but for `approve`, a segment."""
    if verb == "skip":
        segment = skip(store, _segment_meant(store, reference), user)
        do_chores(store)
        progress = store.read().progress[segment]
        left = progress.leftovers
        if not left and any(each.changed for each in progress.accepted_attempts):
            left = "The work that it had finished stays. `undo` takes that out."
        return Answered([segment], [f"Skipped {segment}. {left}"] if left else [])
    if verb == "waive":
        from task_shepherd.runner.finish import waive

        segment, attempt = waive(store, _segment_meant(store, reference), user)
        return Answered([segment], attempt=attempt)
    if verb == "resume":
        status = read_status(store.plan, store.read())
        if not any(verb in each.ask.verbs for each in status.requests) and (
            done := _repeat_resume(store, reference, user)
        ):
            return done
        request = find_requests(status, verb, reference)[0]
        if WORKTREE_GONE.matches(request.ask):
            return _make_worktree_again(store, request, user)
    words = text or user.note
    with store.transaction() as transaction:
        state = transaction.state
        requests = find_requests(read_status(store.plan, state), verb, reference, words)
        for request in requests:
            event = _answer_event(request, verb, user._replace(note=words))
            event["comment"] = user.note if text else ""
            event["reading"] = _reading(state, request, verb, words)
            transaction.record(event)
            if PLAN_EDIT.matches(request.ask) and verb == "approve":
                _accept_edit(store, transaction, request, user)
    if any(each.from_kind and state.traits(each.segment).acts_at_once for each in requests):
        advance(store)
    return Answered([request.segment for request in requests], reason=requests[0].ask.reason)


def _repeat_resume(store: Store, reference: str | None, user: Speaker) -> Answered | None:
    """Accept a `resume` that approving an edit has just done, as the first release needed one."""
    for event in reversed(store.events()):
        if event["type"] == "ticket_begun":
            break
        if event["type"] == "user_answered":
            segment = event.get("segment", "")
            if event.get("comment") != _BY_EDIT or reference not in (None, segment):
                break
            again = Request(segment, Ask("unasked", "", ("resume",)))
            store.record(_answer_event(again, "resume", user))
            return Answered([segment])
    return None


def _segment_meant(store: Store, reference: str | None) -> str | None:
    state = store.read()
    if reference is None or reference in state.plan.segments:
        return reference
    requests = read_status(store.plan, state).requests
    return next((each.segment for each in requests if each.id == reference), reference)


def _make_worktree_again(store: Store, request: Request, user: Speaker) -> Answered:
    """The answer is recorded afterwards, since `setup` takes too long to hold the plan's lock."""
    from task_shepherd.runner.worktrees.setup import prepare_worktree

    state = store.read()
    workspace = state.workspaces[WORKTREE_GONE.facts(request.ask)["workspace"]]
    remarks = prepare_worktree(store.plan, state, workspace)
    store.record(_answer_event(request, "resume", user))
    made = f"Made {workspace.root} again from {workspace.branch}."
    return Answered([request.segment], [made, *remarks])


def find_requests(
    status: PlanStatus, verb: Verb, reference: str | None, words: str = ""
) -> list[Request]:
    """The one request that is meant, or for `stop` one for every segment that hears it."""
    asked = {each.segment: each for each in status.requests if verb in each.ask.verbs}
    requests = [each for each in status.requests if verb in each.ask.verbs]
    if verb == "stop" or not requests:
        requests += [
            each for each in _unasked(status.state, verb, words) if each.segment not in asked
        ]
    meant = [
        each
        for each in requests
        if reference in (None, each.id) or (verb != "approve" and reference == each.segment)
    ]
    if len(meant) == 1 or (meant and verb == "stop"):
        return meant
    from task_shepherd.runner.request_text import describe_request

    shown = "\n\n".join(describe_request(status.plan, each) for each in meant or status.requests)
    if meant:
        raise BadInput(f"Several requests are open. Name one by its id.\n\n{shown}")
    what = f"{reference} is no open request" if reference else "No open request is one"
    now = f"Open now:\n\n{shown}" if shown else f"The plan is {status.name}."
    raise NotNow(f"{what} that `{verb}` answers; it may have changed or been answered. {now}")


def _unasked(state: State, verb: Verb, words: str) -> list[Request]:
    """Stand-in requests for kinds that hear `stop` while due, or `decide` even when finished."""
    begun = [each for each in state.plan.segments if state.progress[each].state != "pending"]
    hearing = [
        Request(each, Ask("unasked", "", (verb,)), from_kind=True)
        for each in (reversed(begun) if verb == "decide" else order.unhindered(state))
        if state.kind(each).hears(verb)
    ]
    if verb == "decide":
        return [each for each in hearing if _understands(state, each, words)][:1] or hearing[:1]
    return hearing


def _understands(state: State, request: Request, words: str) -> bool:
    try:
        _reading(state, request, "decide", words)
    except BadInput:
        return False
    return True


def _answer_event(request: Request, verb: Verb, user: Speaker) -> UserAnswered:
    return {
        "type": "user_answered",
        "verb": verb,
        "note": user.note,
        "via": user.via,
        "by": user.by,
        "segment": request.segment,
        "request": request.id,
        "reason": request.ask.reason,
        "asked": request.ask.text,
        "facts": request.ask.facts,
        "to_kind": request.from_kind,
    }


def _reading(state: State, request: Request, verb: Verb, words: str) -> Facts:
    if request.from_kind:
        return state.kind(request.segment).read_answer(request.ask, verb, words)
    if stack.STACKED.matches(request.ask):
        return stack.read_parting(state, words)
    if not STALE.matches(request.ask):
        return {}
    said = "recheck" if verb == "approve" else words.strip().lower().removesuffix(" all")
    for choice in STALE_CHOICES:
        if choice == said:
            return StaleReading(choice=choice)
    raise BadInput(f"Say one of: {', '.join(STALE_CHOICES)}.")


def _accept_edit(store: Store, transaction: Transaction, shown: Request, user: Speaker) -> None:
    state = transaction.state
    edit = pending_edit(store.plan, state)
    if not (edit and edit.event and edit.request == shown):
        raise NotNow("The plan file changed again just now. Look at the new request.")
    held = {each: _terms(state, each) for each in _held(state)}
    transaction.record(edit.event)
    transaction.record(*_outdated_tickets(state))
    for segment in _held(state):
        progress = state.progress[segment]
        if progress.hold and segment in held and held[segment] != _terms(state, segment):
            block = Request(segment, for_hold(progress, progress.hold))
            resumed = _answer_event(block, "resume", user)
            resumed["comment"] = _BY_EDIT
            transaction.record(resumed)


def _held(state: State) -> list[str]:
    return [each for each in (START.id, *state.plan.segments) if state.progress[each].hold]


def _terms(state: State, segment_id: str) -> object:
    """What in the plan bears on a blocked segment, so that an edit of it may have mended that."""
    plan, segment = state.plan, state.segment(segment_id)
    hold = state.progress[segment_id].hold
    if hold is None or hold.reason == "action":
        # The runner's own work costs nothing to try again.
        return state.document
    if hold.reason == "declined":
        return segment.gate
    told = plan.goal, plan.context, segment.instructions, segment.criteria, segment.references
    if hold.reason == "question":
        return told
    kind, step = state.kind(segment_id), Step(segment_id)
    judged = kind.checks(step), kind.scope(step), plan.preapprove, plan.prove
    return told, judged, segment._replace(title=""), plan.worktree, plan.workdir


def _outdated_tickets(state: State) -> list[Event]:
    """Suspend each ticket whose step the edit changed, or guards though it has no snapshot."""
    return [
        {"type": "segment_suspended", "segment": ticket.segment}
        for ticket in state.tickets
        if _is_outdated(state, ticket.segment, ticket.step)
    ]


def _is_outdated(state: State, segment: str, step: Step) -> bool:
    due = state.kind(segment).due()
    if not isinstance(due, Step):
        return True
    if (due.id, due.brief, due.role, due.actor) != (step.id, step.brief, step.role, step.actor):
        return True
    has_baseline = state.progress[segment].step(step.id).baseline
    return guards.applies_to(state, segment, step) and not has_baseline
