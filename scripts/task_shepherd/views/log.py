"""The journal in words: a line for each event, and below it whatever was said or checked."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from task_shepherd.engine.events import Event
from task_shepherd.engine.records import AgentRun, CheckRecord
from task_shepherd.errors import BadInput
from task_shepherd.runner.store import Store
from task_shepherd.text import counted, one_line
from task_shepherd.views.units import dollars, duration, moment

_BOOKKEEPING = ("tree_seen", "action_started")


class Entry(NamedTuple):
    summary: str
    details: Sequence[str] = ()


def read_log(store: Store, segment: str | None, *, bookkeeping: bool) -> list[Event]:
    # The replay refuses a damaged journal, as in every other command.
    state = store.read()
    if segment is not None and segment not in (*state.plan.segments, *state.progress):
        raise BadInput(f"{store.plan.name} has no segment {segment!r}. `status` lists them.")
    return [
        event
        for event in _with_tickets(store.events())
        if segment in (None, _segment_of(event))
        and (bookkeeping or event["type"] not in _BOOKKEEPING)
    ]


def _with_tickets(events: Sequence[Event]) -> Iterator[Event]:
    """The journal leaves an attempt's number to be counted."""
    attempts = Counter[tuple[str, str]]()
    for event in events:
        if event["type"] == "ticket_begun":
            key = event["segment"], event["step"]["id"]
            attempts[key] += 1
            event = {**event, "ticket": f"{key[1]}@{attempts[key]}"}
        yield event


def log_lines(events: Sequence[Event]) -> Iterator[str]:
    for event in events:
        entry = _WORDS.get(event["type"], _by_type)(event)
        yield f"{moment(event['at'])}  {one_line(entry.summary)}"
        # Indented, so that nothing which an agent wrote can pass for an event.
        for detail in (*entry.details, event.get("note", ""), event.get("comment", "")):
            yield from (f"    {line}".rstrip() for line in detail.splitlines())


def check_outcome(check: CheckRecord) -> str:
    code = f" with exit {check.exit_code}" * (check.outcome == "failed")
    marks = [name for name in ("waived", "flaky", "reused") if getattr(check, name)]
    return ", ".join([f"{check.outcome}{code}", *marks])


def _segment_of(event: Event) -> str:
    return str(event.get("segment") or event.get("run", {}).get("segment", ""))


def _checks(event: Event) -> list[str]:
    checks = [CheckRecord(**check) for check in event.get("checks", ())]
    return [f"check {check_outcome(c)} ({duration(c.seconds)}): {c.run}" for c in checks]


def _user(event: Event) -> str:
    return "the user (relayed)" if event.get("via") == "relayed" else "the user"


def _is_review(closing: Event) -> bool:
    """Any step may return `findings`, but only a review's have a known shape."""
    step = closing.get("ticket", "").removeprefix(closing["segment"])
    return closing["outcome"] == "done" and ".find@" in step


def _closed(event: Event) -> Entry:
    questions = [f"asks: {each}" for each in event.get("result", {}).get("questions", ())]
    remembered = [f"remember: {event['remember']}"] if "remember" in event else []
    findings = event.get("result", {}).get("findings", ()) if _is_review(event) else ()
    found = [f"{each['severity']}: {one_line(each['title'])}" for each in findings]
    details = [*_checks(event), *event.get("violations", ()), *found, *questions, *remembered]
    return Entry(f"{event.get('ticket', event['segment'])} closed: {event['outcome']}", details)


def _answered(event: Event) -> Entry:
    about = " ".join(filter(None, [event.get("segment"), event.get("request")]))
    failures = event.get("facts", {}).get("failures", ()) if event["verb"] == "waive" else ()
    return Entry(f"{_user(event)}: {event['verb']} {about}", [f"waived: {f}" for f in failures])


def _acted(event: Event) -> Entry:
    if "error" in event:
        return Entry(f"{event['segment']}: {event['name']} failed", [event["error"]])
    return Entry(f"{event['segment']}: {event['name']} done")


def _agent_ran(event: Event) -> Entry:
    run = AgentRun(**event["run"])
    cost = "cost unknown" if run.cost is None else dollars(run.cost)
    tokens = "" if run.tokens is None else counted(run.tokens, "token")
    told = ", ".join(filter(None, [run.outcome, duration(run.seconds), cost, tokens]))
    return Entry(f"{run.ticket} run by {run.host}: {told}")


def _by_type(event: Event) -> Entry:
    return Entry(f"{_segment_of(event)} {event['type'].replace('_', ' ')}")


_WORDS: dict[str, Callable[[Event], Entry]] = {
    "plan_started": lambda e: Entry(
        f"plan started, with {counted(len(e['document']['segments']), 'segment')}"
    ),
    "plan_changed": lambda e: Entry(f"plan changed ({e.get('cause', 'edited')})"),
    "ticket_begun": lambda e: Entry(f"{e['ticket']} begun"),
    "ticket_claimed": lambda e: Entry(
        f"{e['ticket']} taken by {e.get('agent') or e.get('session', 'an agent')}"
    ),
    "ticket_closed": _closed,
    "segment_ended": lambda e: Entry(f"{e['segment']} is {e['state']}"),
    "segment_suspended": lambda e: Entry(f"{e['segment']} suspended"),
    "segment_reopened": lambda e: Entry(f"{_user(e)}: reopen {e['segment']}"),
    "user_answered": _answered,
    "user_notified": lambda e: Entry(f"notified of: {', '.join(e.get('requests', ['nothing']))}"),
    "action_ended": _acted,
    "checks_ran": lambda e: Entry(f"{e['segment']}: checks ran", _checks(e)),
    "note_added": lambda e: Entry(f"{_user(e)}: note"),
    "note_dropped": lambda e: Entry(f"{_user(e)}: drop note {e['id']}"),
    "setting_recorded": lambda e: Entry(f"{_user(e)}: set {e['key']} to {json.dumps(e['value'])}"),
    "agent_ran": _agent_ran,
}
