"""The order that `needs` puts segments in."""

from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from task_shepherd.plan.model import Plan

Needs = Mapping[str, Sequence[str]]


def cycles(needs: Needs) -> Iterator[list[str]]:
    """Separate cycles. In each, an id needs the next, and the last repeats the first."""
    position = {name: index for index, name in enumerate(needs)}
    left = {name: list(needed) for name, needed in needs.items()}
    while ring := _a_cycle(left):
        start = ring.index(min(ring, key=position.__getitem__))
        cycle = ring[start:] + ring[: start + 1]
        yield cycle
        for name, needed in pairwise(cycle):
            left[name] = [other for other in left[name] if other != needed]


def _a_cycle(needs: Needs) -> list[str]:
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        return list(error.args[1][:0:-1])
    return []


def waves(plan: Plan) -> list[list[str]]:
    """What is left to do, in groups that need only earlier groups. The first is ready at once."""
    needs = _needs(plan)
    left = {name: True for name, segment in plan.segments.items() if not segment.imported_done}
    depth: dict[str, int] = {}
    for name in TopologicalSorter(needs).static_order():
        depth[name] = max((depth[need] + (need in left) for need in needs[name]), default=0)
    groups: list[list[str]] = [[] for _ in {depth[name] for name in left}]
    for name in left:
        groups[depth[name]].append(name)
    return groups


def unordered(plan: Plan, among: Sequence[str]) -> list[int]:
    """For each of `among`, the others that come neither before nor after it.

    Each answer is a set of positions in `among`, as the bits of a number: a plan of thousands of
    segments has millions of pairs.
    """
    needs = _needs(plan)
    order = list(TopologicalSorter(needs).static_order())
    bits = {name: 1 << index for index, name in enumerate(among)}
    before = {name: bits.get(name, 0) for name in order}
    after = before.copy()
    for name in order:
        for needed in needs[name]:
            before[name] |= before[needed]
    for name in reversed(order):
        for needed in needs[name]:
            after[needed] |= after[name]
    everyone = (1 << len(among)) - 1
    return [everyone & ~(before[name] | after[name]) for name in among]


def _needs(plan: Plan) -> Needs:
    """Those within the plan, which may be a part of a larger one."""
    segments = plan.segments
    return {name: [n for n in each.needs if n in segments] for name, each in segments.items()}
