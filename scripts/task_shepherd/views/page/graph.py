"""Laying out the plan's graph: in stages from left to right, each after all that it needs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from task_shepherd.views.progress import Row

# Beyond this many segments, names and edges would be a tangle, and each is a small square.
MOST_NAMED = 80
NODE_WIDTH, NODE_HEIGHT = 152, 46
_COLUMN, _NODE_PITCH, _EDGE_PITCH, _MARGIN = NODE_WIDTH + 40, NODE_HEIGHT + 12, 14, 2

# A place in a stage, by segment and stage: the segment itself, or its edges on their way through.
Slot = tuple[str, int]


class Node(NamedTuple):
    row: Row
    x: float
    y: float


class Drawing(NamedTuple):
    width: float
    height: float
    nodes: list[Node]
    # SVG path data
    edges: list[str]


def stages(rows: Sequence[Row]) -> list[list[Row]]:
    depths = _depths({row.id: row.segment.needs for row in rows})
    staged: list[list[Row]] = [[] for _ in range(max(depths.values()) + 1)]
    for row in rows:
        staged[depths[row.id]].append(row)
    return staged


def drawing(rows: Sequence[Row]) -> Drawing | None:
    """None for a plain sequence and for a very large graph, which the page shows as `stages`."""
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
        Node(row, _left(depths[row.id]), middles[row.id, depths[row.id]] - NODE_HEIGHT / 2)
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
    """Without the needs that another need implies."""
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
    bend = (x1 + x2) / 2
    return f"M{x1} {y1}C{bend} {y1} {bend} {y2} {x2} {y2}" + f"h{NODE_WIDTH}" * passes
