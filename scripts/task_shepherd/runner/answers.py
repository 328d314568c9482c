"""Answering a request: approve, decline, resume and decide, and `stop`, which none asks for."""

from task_shepherd.engine import order
from task_shepherd.engine.due import Ask, Facts
from task_shepherd.engine.events import Event, event
from task_shepherd.engine.requests import STALE_CHOICES, Request
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput, NotNow
from task_shepherd.runner.advance import needs_baseline
from task_shepherd.runner.plan_edits import pending_edit
from task_shepherd.runner.status import PlanStatus, read_status
from task_shepherd.runner.store import Store, Transaction
from task_shepherd.runner.user import Speaker


def answer(
    store: Store, verb: str, reference: str | None, user: Speaker, text: str = ""
) -> list[Request]:
    """`reference` is a request's id or, except for `approve`, its segment."""
    words = text or user.note
    with store.transaction() as transaction:
        state = transaction.state
        requests = find_requests(read_status(store.plan, state), verb, reference, words)
        for request in requests:
            said = {"verb": verb, "note": words, "via": user.via, "comment": text and user.note}
            reading = _reading(state, request, verb, words)
            transaction.record(event("user_answered", **_asked(request), **said, reading=reading))
            if request.ask.reason == "plan-edit" and verb == "approve":
                _accept_edit(store, transaction, request)
    return requests


def find_requests(
    status: PlanStatus, verb: str, reference: str | None, words: str = ""
) -> list[Request]:
    """One request, except that `stop` reaches every segment that hears it."""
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


def _unasked(state: State, verb: str, words: str) -> list[Request]:
    """A kind may hear `stop` while it is due, and `decide` even after it has finished."""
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


def _asked(request: Request) -> Event:
    return {
        "segment": request.segment,
        "request": request.id,
        "reason": request.ask.reason,
        "asked": request.ask.text,
        "facts": request.ask.facts,
        "to_kind": request.from_kind,
    }


def _reading(state: State, request: Request, verb: str, words: str) -> Facts:
    if request.from_kind:
        return state.kind(request.segment).read_answer(request.ask, verb, words)
    if request.ask.reason != "stale":
        return {}
    choice = "recheck" if verb == "approve" else words.strip().lower().removesuffix(" all")
    if choice not in STALE_CHOICES:
        raise BadInput(f"Say one of: {', '.join(STALE_CHOICES)}.")
    return {"choice": choice}


def _accept_edit(store: Store, transaction: Transaction, shown: Request) -> None:
    state = transaction.state
    edit = pending_edit(store.plan, state)
    if not (edit and edit.event and edit.request == shown):
        raise NotNow("The plan file changed again just now. Look at the new request.")
    transaction.record(edit.event)
    transaction.record(*_outdated_tickets(state))


def _outdated_tickets(state: State) -> list[Event]:
    """An edit may change what a step is, or guard one that began with no snapshot."""
    return [
        event("segment_suspended", segment=ticket.segment)
        for ticket in state.tickets
        if state.kind(ticket.segment).due()[:4] != ticket.step[:4]
        or (
            needs_baseline(state, ticket.segment, ticket.step)
            and not state.progress[ticket.segment].step(ticket.step.id).baseline
        )
    ]
