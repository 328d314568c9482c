"""Sentences about a run that the board and both reports share."""

from task_shepherd.engine import budget
from task_shepherd.engine.state import State
from task_shepherd.text import counted
from task_shepherd.views.progress import Progress, Row
from task_shepherd.views.units import dollars, duration
from task_shepherd.views.usage import Usage

_AT_ONCE = 8
_WORTH_TELLING_SECONDS = 60


def headline(found: Progress) -> str:
    word, _ = found.verdict
    if found.situation.name == "complete":
        return f"complete, {word}"
    needs = ", needs you" * found.needs_user
    return f"{word}{needs} ({found.finished:,} of {len(found.rows):,} finished)"


def detail(found: Progress, row: Row) -> str:
    """What a segment's kind adds to its state."""
    status = found.situation.state.kind(row.id).status()
    rounds = status.get("rounds")
    told = [counted(rounds, "round") if rounds else "", status.get("stop_reason")]
    if pull := status.get("pull_request"):
        told += [f"#{pull['number']} {pull.get('state', '')}".strip()]
    return ", ".join(filter(None, [*told, status.get("verdict")]))


def spending(found: Progress, spent: Usage) -> str:
    working = budget.spent(found.situation.state).time
    idle = working and found.elapsed - working > _WORTH_TELLING_SECONDS
    work = f" ({duration(working)} of work)" if idle else ""
    steps = f"{counted(spent.steps, 'attempt')} in {duration(found.elapsed)}{work}."
    if not spent.steps:
        return steps
    tokens = "" if spent.tokens is None else f", {counted(spent.tokens, 'token')}"
    partial = " (some steps reported none)" * spent.partial
    return f"{steps} Cost {spent.price}{partial}{tokens}."


def budget_use(state: State) -> str:
    limits, spent = budget.limits(state), budget.spent(state)
    priced = any(run.cost is not None for run in state.agent_runs) or not spent.steps
    counted_tokens = any(run.tokens is not None for run in state.agent_runs) or not spent.steps
    told = []
    if limits.cost is not None:
        told.append(
            f"cost {dollars(spent.cost) if priced else 'unknown'} of {dollars(limits.cost)}"
        )
    if limits.tokens is not None:
        used = f"{spent.tokens:,}" if counted_tokens else "unknown"
        told.append(f"tokens {used} of {limits.tokens:,}")
    if limits.time is not None:
        told.append(f"time {duration(spent.time)} of {duration(limits.time)}")
    if limits.steps is not None:
        told.append(f"steps {spent.steps:,} of {limits.steps:,}")
    return ", ".join(told)


def going_on(found: Progress) -> list[str]:
    status, now = found.situation, found.now
    busy = {activity.segment for activity in status.activities}
    lines = [f"Running: {a.doing}, for {duration(now - a.since)}" for a in status.activities]
    lines += [
        f"Open: {ticket.id} ({ticket.step.role}), for {duration(now - ticket.begun_at)}"
        for ticket in status.state.tickets
        if ticket.segment not in busy
    ]
    later = (*status.later.values(), *status.meanwhile.values())
    lines += [f"Waiting: {act.doing or act.name}" for act in later]
    hidden = len(lines) - _AT_ONCE
    return [*lines[:_AT_ONCE], f"And {hidden} more."] if hidden > 1 else lines
