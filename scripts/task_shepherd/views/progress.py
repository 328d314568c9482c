"""Where each segment stands: what the board, the list, the reports and their JSON all show."""

import time
from collections import Counter, defaultdict
from typing import NamedTuple

from task_shepherd.briefs.turn import state_json
from task_shepherd.engine import budget
from task_shepherd.engine.records import AgentRun, CheckRecord
from task_shepherd.engine.state import SegmentProgress
from task_shepherd.plan.model import Segment
from task_shepherd.runner.status import PlanStatus, read_status
from task_shepherd.runner.store import Store
from task_shepherd.views import usage
from task_shepherd.views.usage import Usage

# Every standing, in the order in which they are counted, with the tone that colours it.
TONES = {
    "verified": "good",
    "done": "good",
    "self-reported": "unproven",
    "imported": "unproven",
    "waived": "warn",
    "skipped": "warn",
    "failed": "bad",
    "blocked": "bad",
    "waiting": "warn",
    "active": "live",
    "suspended": "idle",
    "stale": "warn",
    "pending": "idle",
}


class Row(NamedTuple):
    segment: Segment
    run: SegmentProgress
    # pending, active, blocked, done, failed or skipped
    state: str
    # A key of `TONES`.
    standing: str
    seconds: float
    usage: Usage

    @property
    def id(self) -> str:
        return self.segment.id

    @property
    def attempts(self) -> int:
        return len(self.run.attempts) + bool(self.run.ticket)

    @property
    def checks(self) -> list[CheckRecord]:
        """Of every attempt, and the latest."""
        earlier = (check for attempt in self.run.attempts for check in attempt.checks)
        return [*earlier, *self.run.checks]

    @property
    def flaky(self) -> bool:
        return any(check.flaky for check in self.checks)

    @property
    def remarkable(self) -> bool:
        """Never the first to be folded away."""
        usual = ("verified", "done", "self-reported", "imported", "pending", "stale")
        return self.standing not in usual or self.flaky


class Progress(NamedTuple):
    situation: PlanStatus
    rows: list[Row]
    now: float

    @property
    def begun(self) -> bool:
        return bool(self.situation.state.started_at)

    @property
    def needs_user(self) -> bool:
        return bool(self.situation.requests)

    @property
    def finished(self) -> int:
        return sum(row.run.finished for row in self.rows)

    @property
    def counts(self) -> dict[str, int]:
        found = Counter(row.standing for row in self.rows)
        return {standing: found[standing] for standing in TONES if found[standing]}

    @property
    def tally(self) -> str:
        flaky = sum(row.flaky for row in self.rows)
        counts = ", ".join(f"{count:,} {standing}" for standing, count in self.counts.items())
        return f"{counts}; {flaky:,} with a flaky check" if flaky else counts

    @property
    def elapsed(self) -> float:
        state = self.situation.state
        end = state.updated_at if self.situation.name == "complete" else self.now
        return end - state.started_at if self.begun else 0

    @property
    def verdict(self) -> tuple[str, str]:
        """The plan's state in a word or two, and its tone."""
        status = self.situation
        if status.name == "complete":
            return status.outcome, "good" if status.outcome == "passed" else "warn"
        if status.name != "ready" and not status.activities:
            return status.name, "bad" if status.name == "blocked" else "warn"
        if status.state.tickets or status.activities:
            return "running", "live"
        return ("ready", "live") if self.begun else ("not started", "idle")


def glance(store: Store) -> Progress:
    """Records nothing."""
    return progress(read_status(store.plan, store.read()), time.time())


def progress(status: PlanStatus, now: float) -> Progress:
    state = status.state
    agent_runs: dict[str, list[AgentRun]] = defaultdict(list)
    for each in state.agent_runs:
        agent_runs[each.segment].append(each)
    asked = _asked(status)
    rows = []
    for segment in state.plan.segments.values():
        run = state.progress[segment.id]
        shown = _state_and_standing(status, run, asked.get(segment.id))
        spent = usage.usage(run.all_tickets().values(), agent_runs[segment.id])
        rows.append(Row(segment, run, *shown, _seconds(run, now), spent))
    return Progress(status, rows, now)


def summary_json(found: Progress) -> dict[str, object]:
    status, state = found.situation, found.situation.state
    return {
        "name": status.plan.name,
        **state_json(status),
        "goal": state.plan.goal,
        "needs_user": found.needs_user,
        "started_at": state.started_at or None,
        "updated_at": state.updated_at or None,
        "total": len(found.rows),
        "finished": found.finished,
        "counts": found.counts,
        "seconds": round(budget.spent(state).time, 3),
        **usage.total(state).json(),
    }


def status_json(found: Progress) -> dict[str, object]:
    state = found.situation.state
    return {
        **summary_json(found),
        "tickets": [ticket.id for ticket in state.tickets],
        "segments": [_row_json(row, state.kind(row.id).status()) for row in found.rows],
    }


def _row_json(row: Row, from_kind: dict[str, object]) -> dict[str, object]:
    own = {
        "id": row.id,
        "title": row.segment.title,
        "kind": row.segment.kind,
        "state": row.state,
        "standing": row.standing,
        "attempts": row.attempts,
        "ticket": row.run.ticket.id if row.run.ticket else None,
        "stale": bool(row.run.stale),
        "waived": row.run.waived,
        "flaky": row.flaky,
        "note": row.run.note,
        "seconds": round(row.seconds, 3),
        **row.usage.json(),
    }
    return own | {key: value for key, value in from_kind.items() if key not in own}


def _asked(status: PlanStatus) -> dict[str, bool]:
    """By segment that has a request: whether one of them blocks."""
    declined, asked = status.state.declined, dict[str, bool]()
    for request in status.requests:
        blocks = request.ask.blocks or request.id in declined
        asked[request.segment] = blocks or asked.get(request.segment, False)
    return asked


def _state_and_standing(
    status: PlanStatus, progress: SegmentProgress, blocks: bool | None
) -> tuple[str, str]:
    # A hold that waits behind another segment's turn has no request yet.
    if blocks or (progress.hold and not progress.hold.answerable and not progress.finished):
        return "blocked", "blocked"
    if progress.stale:
        return "pending", "stale"
    if blocks is not None or progress.id in status.later:
        return progress.state, "waiting"
    due = progress.id in status.steps or progress.id in status.acts
    if progress.state == "active" and progress.id in status.state.suspended and not due:
        return progress.state, "suspended"
    return progress.state, progress.label


def _seconds(progress: SegmentProgress, now: float) -> float:
    closed = sum(attempt.closed_at - attempt.ticket.begun_at for attempt in progress.attempts)
    return max(0, closed + (now - progress.ticket.begun_at if progress.ticket else 0))
