"""Sentences about a plan that the board and both reports share."""

from task_shepherd.briefs.standing import outcome_words, role_words
from task_shepherd.engine import budget
from task_shepherd.engine.revisions import all_texts
from task_shepherd.engine.state import State
from task_shepherd.kinds.review.model import ledger
from task_shepherd.kinds.review.model.records import StopReason
from task_shepherd.text import counted, joined
from task_shepherd.views.overview import Overview, Row
from task_shepherd.views.usage import Usage, dollars, duration

# Short enough for the board's last column.
_ENDED: dict[StopReason, str] = {
    "clean": "clean",
    "thrash": "went in circles",
    "cap": "at the limit",
    "user": "stopped by you",
}
_AT_ONCE = 8
_WORTH_TELLING_SECONDS = 10


def headline(overview: Overview) -> str:
    word, _ = overview.verdict
    if overview.status.name == "complete":
        return f"complete, {outcome_words(overview.status.state)}"
    needs = ", needs you" if overview.needs_user else ""
    finished, total = overview.segments_finished
    # A revision takes the segments through again, which would look like lost progress.
    if revisions := len(all_texts(overview.status.state)):
        return f"{word}{needs} (on revision {revisions})"
    return f"{word}{needs} ({finished:,} of {total:,} finished)"


def detail(overview: Overview, row: Row) -> str:
    """What a segment's kind adds to its state."""
    status = overview.kind_status(row)
    rounds, pull = status.get("rounds"), status.get("pull_request")
    count = counted(rounds, "round") if rounds else ""
    request = joined(" ", f"#{pull['number']}", pull.get("state")) if pull else ""
    ended = _ENDED.get(status.get("stop_reason") or "")
    if status.get("stop_reason") == "clean" and ledger.has_nits(overview.status.state, row.id):
        ended = "nits left"
    passing = f"{len(left):,} left out" if (left := status.get("left_out")) else ""
    revised = counted(added, "revision") if (added := status.get("revisions")) else ""
    return joined(", ", passing, revised, count, ended, request, status.get("verdict"))


def spending(overview: Overview, spent: Usage) -> str:
    working = budget.spent(overview.status.state).time
    idle = working and overview.elapsed - working > _WORTH_TELLING_SECONDS
    work = f" ({duration(working)} of work)" if idle else ""
    steps = f"{counted(spent.steps, 'attempt')} in {duration(overview.elapsed)}{work}."
    if not spent.steps:
        return steps
    tokens = "" if spent.tokens is None else f", {counted(spent.tokens, 'token')}"
    partial = " (some steps reported none)" if spent.partial else ""
    if spent.cost is None and spent.tokens is None:
        return steps
    return f"{steps} Cost {spent.price}{partial}{tokens}."


def retries(state: State) -> str:
    """For a plan whose segments have several steps, where attempts would all look like retries."""
    if all(len(each.steps) < 2 for each in state.progress.values()):
        return ""
    failed = sum(each.outcome in ("refused", "error") for each in state.attempts)
    return f"Each step takes at least one attempt. {f'{failed:,}' if failed else 'None'} failed."


def budget_use(state: State) -> str:
    limits, spent = budget.limits(state), budget.spent(state)
    priced = any(run.cost is not None for run in state.agent_runs) or not spent.steps
    counted_tokens = any(run.tokens is not None for run in state.agent_runs) or not spent.steps
    told = []
    if limits.cost is not None:
        used = dollars(spent.cost) if priced else "unknown"
        told.append(f"cost {used} of {dollars(limits.cost)}")
    if limits.tokens is not None:
        used = f"{spent.tokens:,}" if counted_tokens else "unknown"
        told.append(f"tokens {used} of {limits.tokens:,}")
    if limits.time is not None:
        told.append(f"time {duration(spent.time)} of {duration(limits.time)}")
    if limits.steps is not None:
        told.append(f"steps {spent.steps:,} of {limits.steps:,}")
    return ", ".join(told)


def going_on(overview: Overview) -> list[str]:
    status, now = overview.status, overview.now
    busy = {activity.segment for activity in status.activities}
    lines = [f"Running: {a.doing}, for {duration(now - a.since)}" for a in status.activities]
    lines += [
        f"Open: {ticket.id} ({role_words(ticket.step)}), for {duration(now - ticket.begun_at)}"
        for ticket in status.state.tickets
        if ticket.segment not in busy
    ]
    later = (*status.later.values(), *status.meanwhile.values())
    lines += [f"Waiting: {act.doing or act.name}" for act in later]
    hidden = len(lines) - _AT_ONCE
    return [*lines[:_AT_ONCE], f"And {hidden} more."] if hidden > 1 else lines
