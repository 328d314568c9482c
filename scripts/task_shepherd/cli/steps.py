"""Beginning a step and showing it, for `next`, `finish --next` and `do`."""

import os
from typing import Final

from task_shepherd.briefs import brief, turn
from task_shepherd.briefs.context import BriefContext
from task_shepherd.briefs.wording import say
from task_shepherd.cli.options import Output
from task_shepherd.cli.travel_news import news_of, sent_record, with_news
from task_shepherd.engine.due import IMPLEMENTER, SHEPHERD
from task_shepherd.engine.records import Ticket
from task_shepherd.runner.advance import advance, take_step
from task_shepherd.runner.commands import short_command
from task_shepherd.runner.plan_edits import refuse_invalid
from task_shepherd.runner.status import PlanStatus
from task_shepherd.runner.store import Store
from task_shepherd.runner.workdirs import workdir_of
from task_shepherd.text import joined, one_line

_SESSION_VARIABLES: Final = ("CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID")


def next_step(
    store: Store,
    segment: str | None = None,
    agent: str = "",
    *,
    own: bool = False,
    just_claimed: str = "",
) -> Output:
    """Begin a step, or find the open one, and give its brief. With none, give the plan's state.

    With `own`, the reader is the agent that a delegated step goes to, and not the shepherd.
    `just_claimed` is a ticket that the reader has handed over, and so need not be shown again.
    """
    state = store.read()
    # A delegated agent closed that ticket, so the shepherd has not seen what ended with it.
    since, were_open = state.told_seq, {ticket.id for ticket in state.tickets}
    session = next(filter(None, map(os.environ.get, _SESSION_VARIABLES)), "")
    status, ticket = take_step(store, segment, agent=agent, session=session)
    refuse_invalid(status.requests)
    news = sent_record(status) if own else news_of(status)
    handed_over = ticket is not None and ticket.id == just_claimed and not own
    again = ticket is not None and ticket.id in were_open and not handed_over
    shown = _shown(store, status, ticket, since, segment, own, again, handed_over)
    return with_news(shown, news)


def _shown(
    store: Store,
    status: PlanStatus,
    ticket: Ticket | None,
    since: int,
    segment: str | None,
    own: bool,
    again: bool,
    handed_over: bool,
) -> Output:
    endings = turn.endings(status.state, since)
    fields: dict[str, object] = {**turn.state_json(status)}
    if endings:
        fields["endings"] = endings
        endings = ["Tell the user:", *endings]
    if ticket is None:
        return Output("\n\n".join([*endings, turn.status_message(status)]), fields)
    context = BriefContext(store.plan, store.read(), ticket, again=again)
    step = _brief(context, own)
    if own:
        return Output(step.text.rstrip("\n"), {**fields, **step.fields})
    if handed_over and ticket.step.actor != SHEPHERD:
        again_command = short_command("next", store.plan)
        told = say(
            "turn.claimed", ticket=ticket.id, agent=one_line(ticket.agent), next=again_command
        )
        step = step._replace(text=told)
    if status.requests:
        from task_shepherd.runner.request_text import describe_request

        endings += [
            f"Also ask the user: {describe_request(store.plan, each, short_command)}"
            for each in status.requests
        ]
    others = "" if segment else _other_segments(status, ticket.segment)
    return Output(
        joined("\n\n", *endings, step.text.rstrip("\n"), others), {**fields, **step.fields}
    )


def ready_tickets(store: Store) -> Output:
    """List the tickets that may be worked on at the same time, and begin none."""
    status = advance(store)
    refuse_invalid(status.requests)
    tickets = [_ready_ticket(status, segment) for segment in status.side_by_side()]
    text = "\n".join([*(each.text for each in tickets), "Begin one with `next PLAN --segment ID`."])
    fields = {**turn.state_json(status), "tickets": [each.fields for each in tickets]}
    output = Output(text if tickets else turn.status_message(status), fields)
    return with_news(output, news_of(status))


def _ready_ticket(status: PlanStatus, segment: str) -> Output:
    ticket, step = status.ticket_id(segment), status.steps[segment]
    begun = status.state.progress[segment].ticket is not None
    workdir = None if step.prepare else str(workdir_of(status.plan, status.state, step.workspace))
    return Output(
        joined("  ", ticket, step.role, "(begun)" if begun else ""),
        {
            "ticket": ticket,
            "segment": segment,
            "role": step.role,
            "begun": begun,
            "workdir": workdir,
        },
    )


def _other_segments(status: PlanStatus, segment: str) -> str:
    """Name the segments that could begin beside this one, if it has a worktree of its own."""
    if segment not in status.state.side_by_side:
        return ""
    from task_shepherd.engine.guards import listed

    state = status.state
    others = [each for each in status.side_by_side() if not state.progress[each].ticket]
    shown = listed([each for each in others if each != segment])
    next_command = short_command("next", status.plan)
    return say("turn.beside", segments=shown, next=next_command) if shown else ""


def _brief(context: BriefContext, own: bool) -> Output:
    """The brief itself for the shepherd's own step, or else how to hand it to another agent."""
    whole = brief.compose(context)
    ticket, text = context.ticket, whole.text
    fields: dict[str, object] = {
        "ticket": ticket.id,
        "segment": ticket.segment,
        "role": ticket.step.role,
        "actor": ticket.step.actor,
        "attempt": ticket.attempt,
        "workdir": str(context.workdir),
        "brief": text,
    }
    if ticket.step.actor == SHEPHERD:
        return Output(text, fields)
    from task_shepherd.briefs.continued import last_of_implementer, last_of_step, what_is_new
    from task_shepherd.briefs.dispatch import dispatch

    path = context.attach(".md", text)
    if ticket.step.actor == IMPLEMENTER:
        before = last_of_implementer(context)
    else:
        before = last_of_step(context) if own else None
    new = what_is_new(context, whole, path, before)
    short = dispatch(context, context.attach(".new.md", new) if new else path)
    fields |= {"brief_path": str(path), "dispatch": short}
    return Output((new or text) if own else short, fields)
