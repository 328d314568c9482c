"""Where each segment stands: what the board, the list, the reports and their JSON all show."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import Final, Literal, NamedTuple, TypedDict, cast

from task_shepherd.briefs.standing import Size, Word, proof_json, size_of, word_for
from task_shepherd.briefs.turn import state_json
from task_shepherd.engine import budget
from task_shepherd.engine.progress import Label, SegmentProgress, SegmentState
from task_shepherd.engine.records import AgentRun, CheckRecord
from task_shepherd.kinds.review.model.records import StopReason
from task_shepherd.plan.model import Segment
from task_shepherd.runner.commands import Hint
from task_shepherd.runner.status import PlanStatus, read_status
from task_shepherd.runner.stops import Stop, stop_of
from task_shepherd.runner.store import Store
from task_shepherd.views import usage
from task_shepherd.views.usage import Usage

Tone = Literal["good", "unproven", "warn", "bad", "live", "idle", "strong", ""]
RowState = SegmentState | Literal["blocked"]
_Held = Literal["blocked", "waiting", "suspended"]
# What people read, and what the JSON calls `standing`.
RowLabel = Word | _Held
Standing = Label | _Held
# Every label, in the order in which they are counted, with the tone that colours it.
TONES: Final[dict[RowLabel, Tone]] = {
    "proven": "good",
    "passed": "good",
    "reviewed": "good",
    "done": "good",
    "not run": "idle",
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
_URGENT: Final[tuple[RowLabel, ...]] = ("blocked", "waiting", "active")
_UNUSUAL: Final[set[RowLabel]] = {*_URGENT, "waived", "skipped", "failed", "suspended"}


class _Pull(TypedDict, total=False):
    number: int
    url: str
    state: str
    ci: str


class KindStatus(TypedDict, total=False):
    """What the views read of any kind's `status()`."""

    rounds: int
    revisions: int
    stop_reason: StopReason | None
    verdict: str | None
    verified_commit: str | None
    pushed: str | None
    pull_request: _Pull | None
    applied: Sequence[str]
    actions: Sequence[str]
    left_out: Sequence[str]


class Row(NamedTuple):
    segment: Segment
    progress: SegmentProgress
    state: RowState
    standing: Standing
    label: RowLabel
    seconds: float
    usage: Usage
    # The rows that it sums up, where the board folds a list's items into it.
    items: Sequence["Row"] = ()

    @property
    def id(self) -> str:
        return self.segment.id

    @property
    def attempts(self) -> int:
        own = len(self.progress.attempts) + bool(self.progress.ticket)
        return own + sum(each.attempts for each in self.items)

    @property
    def checks(self) -> list[CheckRecord]:
        """The checks of every attempt that was not undone, and the latest."""
        attempts = self.progress.attempts[self.progress.undone :]
        earlier = (check for attempt in attempts for check in attempt.checks)
        return [*earlier, *self.progress.checks]

    @property
    def flaky(self) -> bool:
        return any(check.flaky for check in self.checks)

    @property
    def size(self) -> Size:
        return size_of([at for row in (self, *self.items) for at in row.progress.accepted_attempts])

    @property
    def remarkable(self) -> bool:
        """Whether it is among the last to be folded away."""
        return self.label in _UNUSUAL or self.flaky or bool(self.progress.cautions)


class Overview(NamedTuple):
    status: PlanStatus
    rows: list[Row]
    now: float
    # Shown first on the board: that the plan may be going on elsewhere.
    warning: Hint | None = None

    @property
    def begun(self) -> bool:
        return bool(self.status.state.started_at)

    @property
    def needs_user(self) -> bool:
        return bool(self.status.requests)

    @property
    def stop(self) -> Stop | None:
        """Why its driver is gone, if it could go on."""
        return stop_of(self.status)

    @property
    def finished(self) -> int:
        return sum(row.progress.finished for row in self.rows)

    @property
    def segments_finished(self) -> tuple[int, int]:
        """How many segments have finished, and of how many. Items have a count of their own."""
        own = [row.progress.finished for row in self.rows if not row.segment.item_of]
        return sum(own), len(own)

    @property
    def counts(self) -> dict[RowLabel, int]:
        counts = Counter(row.label for row in self.rows)
        return {label: counts[label] for label in TONES if counts[label]}

    @property
    def flaky(self) -> int:
        return sum(row.flaky for row in self.rows)

    @property
    def tally(self) -> str:
        counts = ", ".join(f"{count:,} {label}" for label, count in self.counts.items())
        return f"{counts}; {self.flaky:,} with a flaky check" if self.flaky else counts

    @property
    def elapsed(self) -> float:
        state = self.status.state
        end = state.updated_at if self.status.name == "complete" else self.now
        return end - state.started_at if self.begun else 0

    @property
    def verdict(self) -> tuple[str, Tone]:
        """The plan's state in a word or two, and its tone."""
        status = self.status
        if status.name == "complete":
            return status.outcome, "good" if status.outcome == "passed" else "warn"
        if self.stop:
            return "stopped", "bad"
        if status.name != "ready" and not status.activities:
            return status.name, "bad" if status.name == "blocked" else "warn"
        if status.state.tickets or status.activities:
            return "running", "live"
        return ("ready", "live") if self.begun else ("not started", "idle")

    def kind_status(self, row: Row) -> KindStatus:
        return cast(KindStatus, self.status.state.kind(row.id).status())


def read_overview(store: Store) -> Overview:
    """Read where the plan stands, and record nothing."""
    status = read_status(store.plan, store.read())
    state, now = status.state, time.time()
    agent_runs: dict[str, list[AgentRun]] = defaultdict(list)
    for each in state.agent_runs:
        agent_runs[each.segment].append(each)
    asked = _asked(status)
    rows = []
    for segment in state.plan.segments.values():
        progress = state.progress[segment.id]
        row_state, held = _state_and_hold(status, progress, asked.get(segment.id))
        shown = row_state, held or progress.label, held or word_for(state, progress)
        spent = usage.usage(progress.all_tickets().values(), agent_runs[segment.id])
        rows.append(Row(segment, progress, *shown, _seconds(progress, now), spent))
    return Overview(status, rows, now)


def summary_json(overview: Overview) -> dict[str, object]:
    status, state = overview.status, overview.status.state
    return {
        "name": status.plan.name,
        **state_json(status),
        "goal": state.plan.goal,
        "needs_user": overview.needs_user,
        "stopped": stop.json() if (stop := overview.stop) else None,
        "started_at": state.started_at or None,
        "updated_at": state.updated_at or None,
        "total": len(overview.rows),
        "finished": overview.finished,
        "counts": Counter(row.standing for row in overview.rows),
        "seconds": round(budget.spent(state).time, 3),
        **usage.total(state).json(),
    }


def status_json(overview: Overview) -> dict[str, object]:
    state = overview.status.state
    return {
        **summary_json(overview),
        "tickets": [ticket.id for ticket in state.tickets],
        "segments": [_row_json(row, overview.kind_status(row)) for row in overview.rows],
    }


def _row_json(row: Row, from_kind: KindStatus) -> dict[str, object]:
    own = {
        "id": row.id,
        "title": row.segment.title,
        "kind": row.segment.kind,
        "state": row.state,
        "standing": row.standing,
        **proof_json(row.progress.proof, row.progress.cautions),
        **row.size.json(),
        "attempts": row.attempts,
        "ticket": row.progress.ticket.id if row.progress.ticket else None,
        "stale": bool(row.progress.stale),
        "waived": row.progress.waived,
        "flaky": row.flaky,
        "note": row.progress.note,
        "seconds": round(row.seconds, 3),
        **row.usage.json(),
    }
    if row.segment.item_of:
        own |= {"item_of": row.segment.item_of, "items": list(row.segment.items)}
    return own | {key: value for key, value in from_kind.items() if key not in own}


def _asked(status: PlanStatus) -> dict[str, bool]:
    """By segment that has a request: whether one of them blocks."""
    declined, asked = status.state.declined, dict[str, bool]()
    for request in status.requests:
        blocks = request.ask.blocks or request.id in declined
        asked[request.segment] = blocks or asked.get(request.segment, False)
    return asked


def _state_and_hold(
    status: PlanStatus, progress: SegmentProgress, blocks: bool | None
) -> tuple[RowState, _Held | Literal["stale"] | None]:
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
    return progress.state, None


def _seconds(progress: SegmentProgress, now: float) -> float:
    closed = sum(attempt.closed_at - attempt.ticket.begun_at for attempt in progress.attempts)
    return max(0, closed + (now - progress.ticket.begun_at if progress.ticket else 0))


class Fold(NamedTuple):
    """Segments of a long plan that are summed up in one line."""

    rows: Sequence[Row]

    @property
    def summary(self) -> str:
        counts = Counter(row.label for row in self.rows)
        flaky = sum(row.flaky for row in self.rows)
        told = ", ".join(f"{count:,} {label}" for label, count in counts.items())
        return f"{told}; {flaky:,} flaky" if flaky else told


def folded(rows: Sequence[Row], most: int) -> list[Row | Fold]:
    """At most `most` lines: what goes on, what went wrong, and the work around the current one."""
    if len(rows) <= most:
        return list(rows)
    here = next(
        (index for index, row in enumerate(rows) if not row.progress.finished), len(rows) - 1
    )

    def rank(index: int) -> tuple[bool, bool, int]:
        row = rows[index]
        urgent = row.label in _URGENT or index == here
        return not urgent, not row.remarkable, abs(index - here)

    shown: set[int] = set()
    for index in sorted(range(len(rows)), key=rank):
        if shown and _lines(shown | {index}, len(rows)) > most:
            break
        shown.add(index)
    lines: list[Row | Fold] = []
    for kept, indexes in groupby(range(len(rows)), key=shown.__contains__):
        stretch = [rows[index] for index in indexes]
        lines += stretch if kept or len(stretch) == 1 else [Fold(stretch)]
    return lines


def _lines(shown: set[int], total: int) -> int:
    gaps = sum(index > 0 and index - 1 not in shown for index in shown) + (total - 1 not in shown)
    return len(shown) + gaps
