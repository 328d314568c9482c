"""Laying out the page's charts: the plan's graph, and the timeline of attempts."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from itertools import pairwise
from math import ceil
from statistics import fmean
from typing import Literal, NamedTuple

from task_shepherd.engine.events import AttemptOutcome
from task_shepherd.engine.records import Ticket
from task_shepherd.views.overview import Row
from task_shepherd.views.report.data import PlanReport, UserDecision

# Beyond this many segments, names and edges would be a tangle, and each is a small square.
MOST_NAMED = 80
NODE_WIDTH, NODE_HEIGHT = 152, 46
_LANES = 30
_SHORTEST_PAUSE = 60
# As shares of the working time: a pause that is cut, what is left of one, and of all.
_LONG, _CUT, _ALL_CUT = 0.1, 0.05, 0.3
_COLUMN, _NODE_PITCH, _EDGE_PITCH, _MARGIN = NODE_WIDTH + 40, NODE_HEIGHT + 12, 14, 2

# A place in a stage, by segment and stage: the segment itself, or its edges on their way through.
Slot = tuple[str, int]


class GraphNode(NamedTuple):
    row: Row
    x: float
    y: float


class Drawing(NamedTuple):
    width: float
    height: float
    nodes: list[GraphNode]
    # SVG path data
    edges: list[str]


def stages(rows: Sequence[Row]) -> list[list[Row]]:
    """The segments in stages, each after all that it needs."""
    depths = _depths({row.id: row.segment.needs for row in rows})
    staged: list[list[Row]] = [[] for _ in range(max(depths.values()) + 1)]
    for row in rows:
        staged[depths[row.id]].append(row)
    return staged


def drawing(rows: Sequence[Row]) -> Drawing | None:
    """Lay out the graph. None for a plain sequence or a very large one, shown as `stages`."""
    if len(rows) > MOST_NAMED or len(stages(rows)) == len(rows):
        return None
    needs = _direct({row.id: row.segment.needs for row in rows})
    depths = _depths(needs)
    sources: dict[Slot, list[Slot]] = {(name, depths[name]): [] for name in needs}
    for name, wanted in needs.items():
        for need in wanted:
            route = [(need, depth) for depth in range(depths[need], depths[name])]
            for before, slot in pairwise([*route, (name, depths[name])]):
                sources[slot] = list(dict.fromkeys([*sources.get(slot, ()), before]))
    middles, height = _place(sources, depths)
    nodes = [
        GraphNode(row, _left(depths[row.id]), middles[row.id, depths[row.id]] - NODE_HEIGHT / 2)
        for row in rows
    ]
    edges = [
        _edge(before, slot, middles, passes=depths[slot[0]] != slot[1])
        for slot, befores in sources.items()
        for before in befores
    ]
    return Drawing(_left(max(depths.values())) + NODE_WIDTH + _MARGIN, height, nodes, edges)


def _depths(needs: Mapping[str, Sequence[str]]) -> dict[str, int]:
    depths: dict[str, int] = {}
    for name in TopologicalSorter(needs).static_order():
        depths[name] = max((depths[need] + 1 for need in needs[name]), default=0)
    return depths


def _direct(needs: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """The needs, without those that another need implies."""
    above: dict[str, set[str]] = {}
    implied: dict[str, set[str]] = {}
    for name in TopologicalSorter(needs).static_order():
        implied[name] = {each for need in needs[name] for each in above[need]}
        above[name] = implied[name] | set(needs[name])
    return {name: [need for need in needs[name] if need not in implied[name]] for name in needs}


def _place(
    sources: Mapping[Slot, Sequence[Slot]], depths: Mapping[str, int]
) -> tuple[dict[Slot, float], float]:
    """The middle of each slot, and the height. Slots are sorted by where their edges come from."""
    columns: dict[int, dict[Slot, int]] = defaultdict(dict)
    for name, depth in sources:
        columns[depth][name, depth] = _NODE_PITCH if depths[name] == depth else _EDGE_PITCH
    height = max(sum(pitches.values()) for pitches in columns.values())
    middles: dict[Slot, float] = {}
    for _, pitches in sorted(columns.items()):
        top = (height - sum(pitches.values())) / 2
        for slot in sorted(pitches, key=lambda s: fmean([middles[e] for e in sources[s]] or [0])):
            middles[slot] = top + pitches[slot] / 2
            top += pitches[slot]
    return middles, height


def _left(depth: int) -> float:
    return _MARGIN + depth * _COLUMN


def _edge(before: Slot, slot: Slot, middles: Mapping[Slot, float], passes: bool) -> str:
    x1, y1, x2, y2 = _left(before[1]) + NODE_WIDTH, middles[before], _left(slot[1]), middles[slot]
    bend, onward = (x1 + x2) / 2, f"h{NODE_WIDTH}" if passes else ""
    return f"M{x1} {y1}C{bend} {y1} {bend} {y2} {x2} {y2}" + onward


class Span(NamedTuple):
    ticket: Ticket
    outcome: AttemptOutcome | Literal["waived", "open"]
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


def timeline(report: PlanReport) -> Timeline | None:
    """Lay out the attempts in time. Long pauses are cut short, or they would be all there is."""
    worked = [row for row in report.overview.rows if row.attempts]
    if not worked:
        return None
    size, now = ceil(len(worked) / _LANES), report.overview.now
    groups = [worked[first : first + size] for first in range(0, len(worked), size)]
    lanes = [Lane(rows, [span for row in rows for span in _spans(row, now)]) for rows in groups]
    busy = [(span.start, span.end) for lane in lanes for span in lane.spans]
    busy = sorted(busy + [(said["at"], said["at"]) for said in report.user_decisions])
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
        for attempt in row.progress.attempts
    ]
    ticket = row.progress.ticket
    return [*spans, Span(ticket, "open", ticket.begun_at, now)] if ticket else spans


def _gaps(busy: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    gaps, reached = [], busy[0][0]
    for start, end in busy:
        if start > reached:
            gaps.append((reached, start))
        reached = max(reached, start, end)
    return gaps


def _places(moments: Sequence[float]) -> list[float]:
    """Place the moments from 0 to 100. Work and pauses alternate, starting with work."""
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
