"""Attempts along the time of the run. Long pauses are cut short, or they would be all there is."""

from bisect import bisect_right
from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

from task_shepherd.engine.records import Ticket
from task_shepherd.views.progress import Row
from task_shepherd.views.report.data import Report
from task_shepherd.views.report.decisions import UserDecision

_LANES = 30
_SHORTEST_PAUSE = 60
# As shares of the working time: a pause that is cut, what is left of one, and of all.
_LONG, _CUT, _ALL_CUT = 0.1, 0.05, 0.3


class Span(NamedTuple):
    ticket: Ticket
    # An attempt's outcome, or open.
    outcome: str
    start: float
    end: float


class Lane(NamedTuple):
    rows: Sequence[Row]
    spans: list[Span]


class Timeline(NamedTuple):
    lanes: list[Lane]
    marks: list[UserDecision]
    pauses: list[tuple[float, float]]
    # The moments at which the scale changes, and how far along each is, from 0 to 100.
    moments: list[float]
    places: list[float]

    def place(self, at: float) -> float:
        return round(_between(at, self.moments, self.places), 3)

    def moment(self, place: float) -> float:
        return _between(place, self.places, self.moments)


def timeline(report: Report) -> Timeline | None:
    worked = [row for row in report.progress.rows if row.attempts]
    if not worked:
        return None
    size, now = ceil(len(worked) / _LANES), report.progress.now
    groups = [worked[first : first + size] for first in range(0, len(worked), size)]
    lanes = [Lane(rows, [span for row in rows for span in _spans(row, now)]) for rows in groups]
    busy = [(span.start, span.end) for lane in lanes for span in lane.spans]
    busy = sorted(busy + [(said.at, said.at) for said in report.user_decisions])
    start, end = busy[0][0], max(max(pair) for pair in busy) + 0.001
    gaps = _gaps(busy)
    working = max(0.001, end - start - sum(until - since for since, until in gaps))
    pauses = [gap for gap in gaps if gap[1] - gap[0] > max(_SHORTEST_PAUSE, _LONG * working)]
    moments = [start, *(moment for pause in pauses for moment in pause), end]
    return Timeline(lanes, report.user_decisions, pauses, moments, _places(moments))


def _spans(row: Row, now: float) -> list[Span]:
    spans = [
        Span(
            attempt.ticket,
            "waived" if any(check.waived for check in attempt.checks) else attempt.outcome,
            attempt.ticket.begun_at,
            attempt.closed_at,
        )
        for attempt in row.run.attempts
    ]
    ticket = row.run.ticket
    return [*spans, Span(ticket, "open", ticket.begun_at, now)] if ticket else spans


def _gaps(busy: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    gaps, reached = [], busy[0][0]
    for start, end in busy:
        if start > reached:
            gaps.append((reached, start))
        reached = max(reached, start, end)
    return gaps


def _places(moments: Sequence[float]) -> list[float]:
    """Stretches of work and pauses alternate, starting with work."""
    works = [end - start for start, end in zip(moments[::2], moments[1::2], strict=True)]
    pause = sum(works) * min(_CUT, _ALL_CUT / len(works))
    reached = [0.0]
    for work in works:
        reached += [reached[-1] + work, reached[-1] + work + pause]
    return [100 * each / reached[-2] for each in reached[:-1]]


def _between(value: float, known: Sequence[float], mapped: Sequence[float]) -> float:
    index = min(max(bisect_right(known, value), 1), len(known) - 1)
    width = known[index] - known[index - 1]
    share = (value - known[index - 1]) / width if width else 0
    return mapped[index - 1] + share * (mapped[index] - mapped[index - 1])
