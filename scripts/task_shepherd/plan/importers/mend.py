"""Makes tasks into a sound graph: unique ids, known needs, no cycle and no overlap."""

import heapq
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from graphlib import TopologicalSorter
from itertools import islice, pairwise

from task_shepherd.plan.importers.values import Found, ImportedTask
from task_shepherd.plan.model import Plan, Segment
from task_shepherd.plan.order import cycles
from task_shepherd.plan.overlap import overlaps

# Past this many mends of one kind, the file's own order is imposed at a stroke.
_MOST_MENDS = 200


def mended(found: Found) -> Found:
    notes = list(found.notes)
    tasks = list(_with_unique_ids(found.tasks, notes))
    needs = _known_needs(tasks, notes)
    _break_cycles(needs, notes)
    order = _run_order(tasks, needs)
    if found.in_turn:
        _chain([task.id for task in order], needs)
    else:
        _part_writers(order, needs, notes)
    tasks = [task._replace(needs=list(dict.fromkeys(needs[task.id]))) for task in tasks]
    return found._replace(tasks=tasks, notes=notes)


def _with_unique_ids(tasks: Sequence[ImportedTask], notes: list[str]) -> Iterator[ImportedTask]:
    wanted = [_usable_id(task.id) or str(number) for number, task in enumerate(tasks, 1)]
    taken, uses = set(wanted), Counter[str]()
    for task, base in zip(tasks, wanted, strict=True):
        name = base
        while uses[base] and name in taken:
            uses[base] += 1
            name = f"{base}-{uses[base]}"
        uses[base] = uses[base] or 1
        taken.add(name)
        if name != base:
            notes.append(f"The id {base} is repeated: the duplicate is now {name}.")
        elif name != task.id:
            notes.append(f"A task with {f'the id {task.id!r}' if task.id else 'no id'} is {name}.")
        yield task._replace(id=name)


def _usable_id(name: str) -> str:
    return re.sub(r"[^\w.\u2013-]+", "-", name[:100]).strip("-")


def _known_needs(tasks: Sequence[ImportedTask], notes: list[str]) -> dict[str, list[str]]:
    position = {task.id: index for index, task in enumerate(tasks)}
    needs: dict[str, list[str]] = {task.id: [] for task in tasks}
    for task in tasks:
        for name in dict.fromkeys(task.needs):
            meant = _meant(_usable_id(name), position, tasks)
            if not meant:
                notes.append(f"{task.id}: dropped the dependency on {name}, which is missing.")
            elif name == task.id:
                notes.append(f"{task.id}: dropped its dependency on itself.")
            needs[task.id] += [each for each in meant if each != task.id]
    return needs


def _meant(name: str, position: Mapping[str, int], tasks: Sequence[ImportedTask]) -> list[str]:
    """The task of that id, those of a range, or the parent of a subtask."""
    if name in position:
        return [name]
    ends = re.split(r"[-\u2013]", name)
    if len(ends) == 2 and all(end in position for end in ends):
        within = tasks[position[ends[0]] : position[ends[1]] + 1]
        return [task.id for task in within[-_MOST_MENDS:]]
    parent = name.rpartition(".")[0]
    return _meant(parent, position, tasks) if parent else []


def _break_cycles(needs: dict[str, list[str]], notes: list[str]) -> None:
    """A cycle gives way where a task needs a later one."""
    position = {name: index for index, name in enumerate(needs)}
    # Each search walks the whole graph, so a large file gets fewer.
    for _ in range(min(_MOST_MENDS, 1 + 50_000 // len(needs))):
        if not (cycle := next(cycles(needs), None)):
            return
        needs[cycle[0]] = [name for name in needs[cycle[0]] if name != cycle[1]]
        ring = " -> ".join(cycle)
        notes.append(f"{cycle[0]}: dropped the dependency on {cycle[1]}, for the cycle {ring}.")
    for name, needed in needs.items():
        needs[name] = [other for other in needed if position[other] < position[name]]
    notes.append("There are more cycles, so every dependency on a later task was dropped.")


def _run_order(tasks: Sequence[ImportedTask], needs: Mapping[str, list[str]]) -> list[ImportedTask]:
    """By rank and then as in the file, as far as the needs allow."""
    keys = {task.id: (task.rank, index) for index, task in enumerate(tasks)}
    sorter = TopologicalSorter(needs)
    sorter.prepare()
    ready: list[tuple[float, int]] = []
    order = []
    while sorter.is_active():
        for name in sorter.get_ready():
            heapq.heappush(ready, keys[name])
        order.append(tasks[heapq.heappop(ready)[1]])
        sorter.done(order[-1].id)
    return order


def _chain(names: Sequence[str], needs: Mapping[str, list[str]]) -> None:
    for earlier, later in pairwise(names):
        needs[later].append(earlier)


def _part_writers(
    order: Sequence[ImportedTask], needs: Mapping[str, list[str]], notes: list[str]
) -> None:
    segments = {task.id: Segment(task.id, needs[task.id], **task.settings) for task in order}
    clashes = list(islice(overlaps(Plan(segments)), _MOST_MENDS + 1))
    if len(clashes) > _MOST_MENDS:
        _chain([name for name, segment in segments.items() if segment.write], needs)
        notes.append("Many write scopes overlap, so the tasks that write now run in turn.")
        return
    for clash in clashes:
        needs[clash.second].append(clash.first)
        notes.append(
            f"{clash.second} now needs {clash.first}: their write scopes overlap "
            f"on {clash.example}."
        )
