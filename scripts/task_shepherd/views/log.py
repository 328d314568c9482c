"""The journal in words: a line for each event, and below it whatever was said or checked."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TypedDict, assert_never, cast

from task_shepherd.briefs.remarks import counts_of, proof_line, ranked
from task_shepherd.engine import chores, guards, stack
from task_shepherd.engine import events as ev
from task_shepherd.engine.events import Event
from task_shepherd.engine.questions import questions_in
from task_shepherd.engine.records import AgentRun, CheckRecord, Outcome
from task_shepherd.engine.requests import name_of
from task_shepherd.engine.state import START
from task_shepherd.errors import BadInput
from task_shepherd.kinds.review.model.results import FIND
from task_shepherd.runner.store import Store
from task_shepherd.text import counted, joined, one_line
from task_shepherd.views.usage import dollars, duration, moment


class _NumberedTicket(ev.TicketBegun):
    """The log adds the ticket's id, which the journal leaves to be counted."""

    ticket: str


class _FinalChecks(TypedDict, total=False):
    """The log adds what the journal leaves to the replay."""

    # These checks ran on the final tree.
    final: bool
    # The segments that the final checks failed, as they had broken before.
    failed: Sequence[str]


class _WaiverFacts(TypedDict, total=False):
    failures: Sequence[str]


def read_log(store: Store, segment: str | None, *, bookkeeping: bool) -> list[Event]:
    # The replay refuses a damaged journal, as in every other command.
    state = store.read()
    if segment is not None and segment not in (*state.plan.segments, *state.progress):
        raise BadInput(f"{store.plan.name} has no segment {segment!r}. `status` lists them.")
    return [
        event
        for event in _with_final_checks(_with_tickets(store.events()))
        if (segment is None or segment in _segments_of(event))
        and (bookkeeping or (event["type"] != "tree_seen" and event["type"] != "action_started"))
    ]


def _with_tickets(events: Sequence[Event]) -> Iterator[Event]:
    attempts = Counter[tuple[str, str]]()
    for event in events:
        if event["type"] == "ticket_begun":
            key = event["segment"], event["step"]["id"]
            attempts[key] += 1
            event = cast(_NumberedTicket, {**event, "ticket": f"{key[1]}@{attempts[key]}"})
        yield event


def _with_final_checks(events: Iterable[Event]) -> Iterator[Event]:
    running, broke = False, set[str]()
    for event in events:
        added: _FinalChecks = {}
        if event["type"] == "action_started" or event["type"] == "action_ended":
            running = event["type"] == "action_started" and event["name"] == chores.CHECK_FINAL.name
        elif event["type"] == "checks_ran" and running:
            added["final"] = True
        elif event["type"] == "work_undone":
            broke -= set(event["segments"])
        if broken := [each["segment"] for each in _broken(event)]:
            added["failed"] = [each for each in broken if each in broke]
            broke.update(broken)
        yield cast(Event, {**event, **added}) if added else event


def log_lines(events: Sequence[Event]) -> Iterator[str]:
    for event in events:
        summary, *details = _describe(event)
        named = summary.replace(START.id, name_of(START.id))
        yield f"{moment(event['at'])}  {one_line(named)}"
        # Indented, so that nothing which an agent wrote can pass for an event.
        for detail in details:
            yield from (f"    {line}".rstrip() for line in detail.splitlines())


def check_outcome(check: CheckRecord) -> str:
    code = f" with exit {check.exit_code}" if check.outcome == "failed" else ""
    if not check.passed and check.exit_code == 0:
        code = " despite exit 0"
    marks = {"waived": check.waived, "flaky": check.flaky, "reused": check.reused}
    return joined(", ", check.outcome + code, *(name for name, holds in marks.items() if holds))


def _describe(event: Event) -> list[str]:
    """The event's own line, and then its details."""
    match event["type"]:
        case "plan_started":
            return [f"plan started, with {counted(len(event['document']['segments']), 'segment')}"]
        case "plan_changed":
            return [f"plan changed ({event.get('cause', 'edited')})"]
        case "ticket_begun":
            return [f"{cast(_NumberedTicket, event)['ticket']} begun"]
        case "ticket_claimed":
            agent: str = event.get("agent") or event.get("session", "an agent")
            return [f"{event['ticket']} taken by {agent}"]
        case "ticket_closed":
            return _closed(event)
        case "segment_ended":
            return [f"{event['segment']} is {event['state']}", event.get("note", "")]
        case "segment_suspended":
            return [f"{event['segment']} suspended"]
        case "segment_reopened" if event.get("revises"):
            return _by_user(event, "revise")
        case "segment_reopened":
            return _by_user(event, f"reopen {event['segment']}")
        case "user_answered":
            return _answered(event)
        case "user_notified":
            return [f"notified of: {', '.join(event.get('requests', ['nothing']))}"]
        case "action_started":
            return [f"{event['segment']}: {event['name']} started"]
        case "action_ended":
            return _acted(event)
        case "checks_ran" if "final" in event:
            return ["a check ran on the final tree", *_checks(event)]
        case "checks_ran":
            return [f"{event['segment']}: checks ran", *_checks(event)]
        case "work_undone":
            return _by_user(event, f"undo {', '.join(event['segments'])}", *_undone(event))
        case "tree_seen":
            return ["tree seen"]
        case "note_added":
            return _by_user(event, "note")
        case "note_dropped":
            return _by_user(event, f"drop note {event['id']}")
        case "setting_recorded":
            return _by_user(event, f"set {event['key']} to {json.dumps(event['value'])}")
        case "lower_seen":
            return [f"stacked on {stack.described(event['lower'])}"]
        case "agent_ran":
            return [_agent_ran(AgentRun(**event["run"]))]
        case "driver_started":
            return ["driver started"]
        case "driver_stopped":
            return [f"driver stopped ({event['reason']})", event.get("note", "")]
        case "arrived":
            return [f"pulled by {event.get('receiver')}", f"pushed by {event.get('sender')}"]
        case "journal_repaired":
            return ["journal repaired", event.get("note", "")]
        case _:
            assert_never(event)


def _segments_of(event: Event) -> Sequence[object]:
    if event["type"] == "agent_ran":
        return [event["run"]["segment"]]
    if event["type"] == "work_undone":
        return event["segments"]
    return [event.get("segment", ""), *(each["segment"] for each in _broken(event))]


def _checks(event: ev.CheckResults) -> list[str]:
    checks = [CheckRecord(**check) for check in event.get("checks", ())]
    return [
        joined(
            "\n  ",
            f"check {check_outcome(c)} ({duration(c.seconds)}): {c.run}",
            c.objection,
            counts_of(c),
        )
        for c in checks
    ]


def _outcome(event: ev.ActionEnded) -> Outcome:
    return Outcome(event["name"], event.get("args", {}), event.get("data", {}), event["at"])


def _broken(event: Event) -> Sequence[chores.Broken]:
    if event["type"] != "action_ended" or event.get("error"):
        return ()
    final = chores.CHECK_FINAL.result(_outcome(event))
    return final["broken"] if final else ()


def _acted(event: ev.ActionEnded) -> list[str]:
    segment, outcome = event["segment"], _outcome(event)
    if error := event.get("error"):
        return [f"{segment}: {outcome.name} failed", error]
    if (results := chores.CHECK_START.result(outcome)) is not None:
        step = chores.CHECK_START.args(outcome)["step"]
        return [f"{step}: checks ran before the step", *_checks({"checks": results["checks"]})]
    if (aside := chores.SET_ASIDE.result(outcome)) is not None:
        text = aside.get("text", "")
        return [f"{segment} left {'unfinished' if text else 'no'} changes", text]
    if (carried := chores.CARRY_OVER.result(outcome)) is not None:
        files = carried.get("files", [])
        return [f"{segment} {'keeps its' if files else 'keeps none of its'} batch's work", *files]
    if (rechecked := chores.RECHECK.result(outcome)) is not None:
        return [f"{segment} {'still holds' if rechecked['passed'] else 'is to be done again'}"]
    if outcome.name == chores.CHECK_FINAL.name:
        return _final_checks(_broken(event), cast(_FinalChecks, event).get("failed", ()))
    return [f"{segment}: {outcome.name} done"]


def _final_checks(broken: Sequence[chores.Broken], failed: Sequence[str]) -> list[str]:
    names = [each["segment"] for each in broken]
    fates = (f"{name} {'has failed' if name in failed else 'is reopened'}" for name in names)
    summary = ", ".join(fates) or "every segment's checks hold"
    return [f"final checks: {summary}", *(each["text"] for each in broken)]


def _undone(event: ev.WorkUndone) -> list[str]:
    files, saved = list(event.get("files", ())), event.get("saved")
    return [
        f"put back: {guards.listed(files)}" if files else "",
        f"what they held is kept in {saved}" if saved else "",
    ]


def _changed(event: ev.TicketClosed) -> str:
    files, lines = list(event.get("changed", ())), event.get("lines")
    size = " (+{:,} -{:,})".format(*lines) if lines else ""
    return f"changed{size}: {guards.listed(files)}" if files else ""


def _by_user(event: ev.Said, what: str, *details: str) -> list[str]:
    others = {
        "relayed": "the user, through an agent",
        "comment": f"{event.get('by')}, in a comment",
        "ci": "the CI job",
    }
    user = others.get(event.get("via", ""), "the user")
    return [f"{user}: {what}", *details, event.get("note", "")]


def _closed(event: ev.TicketClosed) -> list[str]:
    ticket, result = event.get("ticket", event["segment"]), event.get("result", {})
    # Any step may return `findings`, but only a review's have a known shape.
    reviewed = event["outcome"] == "done" and ".find@" in ticket.removeprefix(event["segment"])
    findings = FIND.result(result).get("findings", []) if reviewed else []
    return [
        f"{ticket} closed: {event['outcome']}",
        *_checks(event),
        _changed(event),
        proof_line(event.get("proof")),
        *(f"caution: {each['text']}" for each in ranked(event.get("cautions", ()))),
        *event.get("violations", ()),
        *(f"{each['severity']}: {one_line(each['title'])}" for each in findings),
        *(f"asks: {each}" for each in questions_in(result)),
        f"remember: {event['remember']}" if "remember" in event else "",
        event.get("note", ""),
    ]


def _answered(event: ev.UserAnswered) -> list[str]:
    what = joined(" ", event["verb"], event.get("segment"), event.get("request"))
    facts = cast(_WaiverFacts, event.get("facts", {}))
    failures = facts.get("failures", ()) if event["verb"] == "waive" else ()
    return [*_by_user(event, what, *(f"waived: {f}" for f in failures)), event.get("comment", "")]


def _agent_ran(run: AgentRun) -> str:
    cost = "" if run.cost is None else dollars(run.cost)
    tokens = "" if run.tokens is None else counted(run.tokens, "token")
    told = joined(", ", run.outcome, duration(run.seconds), cost, tokens)
    return f"{run.ticket} run by {joined(' ', run.host, run.model)}: {told}"
