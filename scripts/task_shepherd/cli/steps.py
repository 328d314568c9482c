"""Beginning a step and showing it, for `next`, `finish --next` and `do`."""

import os

from task_shepherd.briefs import brief, turn
from task_shepherd.briefs.context import BriefContext
from task_shepherd.briefs.wording import say
from task_shepherd.cli.options import Output
from task_shepherd.engine.due import SHEPHERD
from task_shepherd.runner.advance import take_step
from task_shepherd.runner.commands import command
from task_shepherd.runner.plan_edits import refuse_invalid
from task_shepherd.runner.status import PlanStatus
from task_shepherd.runner.store import Store

_SESSION_VARIABLES = ("CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID")


def next_step(store: Store, segment: str | None = None, agent: str = "") -> Output:
    state = store.read()
    # A delegated agent closed that ticket, so the shepherd has not seen what ended with it.
    since, were_open = state.told_seq, {ticket.id for ticket in state.tickets}
    session = next(filter(None, map(os.environ.get, _SESSION_VARIABLES)), "")
    status, ticket = take_step(store, segment, agent=agent, session=session)
    refuse_invalid(status.requests)
    endings = turn.endings(status.state, since)
    fields = turn.state_json(status) | ({"endings": list(endings)} if endings else {})
    endings = ["Tell the user:", *endings] if endings else []
    if ticket is None:
        return Output("\n\n".join([*endings, turn.status_message(status)]), fields)
    step = _ticket(BriefContext(store.plan, store.read(), ticket, again=ticket.id in were_open))
    if status.requests:
        from task_shepherd.runner.request_text import describe_request

        endings += [
            f"Also ask the user: {describe_request(store.plan, each)}" for each in status.requests
        ]
    parts = [
        *endings,
        step.text.rstrip("\n"),
        *([] if segment else _beside(status, ticket.segment)),
    ]
    return Output("\n\n".join(parts), fields | step.fields)


def _beside(status: PlanStatus, segment: str) -> list[str]:
    """Only where segments have worktrees: elsewhere a brief names no other segment."""
    if segment not in status.state.side_by_side:
        return []
    from task_shepherd.engine.guards import listed

    state = status.state
    others = [each for each in status.side_by_side() if not state.progress[each].ticket]
    shown = listed([each for each in others if each != segment])
    next_command = command("next", status.plan)
    return [say("turn.beside", segments=shown, next=next_command)] if shown else []


def _ticket(context: BriefContext) -> Output:
    ticket, text = context.ticket, brief.render(context)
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
    from task_shepherd.briefs.dispatch import dispatch

    path = context.attach(".md", text)
    short = dispatch(context, path)
    return Output(short, fields | {"brief_path": str(path), "dispatch": short})
