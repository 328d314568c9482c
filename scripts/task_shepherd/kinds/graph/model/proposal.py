"""The graph that a split proposes: its entries, what is wrong with it, and how it is shown."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from textwrap import indent
from typing import Any

from task_shepherd.globs import glob_problems
from task_shepherd.plan.graph import graph_problems
from task_shepherd.plan.model import REVIEWER, Document, Plan, Segment, plan_from
from task_shepherd.plan.normalise import normalised
from task_shepherd.plan.order import waves


def entries_of(result: Mapping[str, Any], after: str) -> list[Document]:
    """A planning step's tasks as entries of a document, all behind the segment `after`."""
    entries: list[Document] = normalised({"segments": result["segments"]})["segments"]
    return [
        {**entry, "needs": [after]} if not entry.get("needs", index) else entry
        for index, entry in enumerate(entries)
    ]


def joined(plan: Plan, entries: Sequence[Document]) -> Plan:
    return plan._replace(segments={**plan.segments, **plan_from({"segments": entries}).segments})


def split_problems(plan: Plan, entries: Sequence[Document]) -> list[str]:
    """What keeps the entries from joining the plan, which must not hold them yet."""
    uses = Counter([*plan.segments, *(entry["id"] for entry in entries)])
    taken = [f"The id '{name}' is taken. Choose another." for name in uses if uses[name] > 1]
    whole = joined(plan, entries)
    tasks = [whole.segments[entry["id"]] for entry in entries]
    malformed = [fault for task in tasks for fault in _bad_globs(task)]
    tangles = malformed or [each.message for each in graph_problems(whole) if not each.warning]
    return taken + tangles + [fault for task in tasks for fault in _faults(task)]


def _faults(task: Segment) -> Iterator[str]:
    if not task.checks and not task.criteria:
        yield f"Task '{task.id}' has neither checks nor criteria. Say how to tell that it is done."
    if task.role == REVIEWER and task.write:
        yield f"Task '{task.id}' is a reviewer, so it is read-only. Drop its `write`."


def _bad_globs(task: Segment) -> Iterator[str]:
    for problem in glob_problems((*(task.write or ()), *task.protect)):
        yield f"Task '{task.id}': {problem}"


def describe_split(result: Mapping[str, Any], entries: Sequence[Document]) -> str:
    plan = plan_from({"segments": entries})
    order = waves(plan)
    count = "one task" if len(entries) == 1 else f"{len(entries)} tasks"
    lines = [
        f"Start the work as {count}? To have it planned again, decline with a note.",
        *(f"{key.title()}: {result[key]}" for key in ("goal", "scope") if result.get(key)),
        "",
        "Order:",
        *(f"  {number}. {', '.join(wave)}" for number, wave in enumerate(order, 1)),
        f"Ready on approval: {', '.join(order[0])}",
    ]
    tasks = (_task(plan.segments[name]) for wave in order for name in wave)
    return "\n\n".join(["\n".join(lines), *tasks])


def _task(task: Segment) -> str:
    heading = f"{task.id} ({task.role}){': ' * bool(task.title)}{task.title}"
    return "\n".join([heading, *(indent(line, "  ") for line in _terms(task))])


def _terms(task: Segment) -> Iterator[str]:
    yield task.instructions
    yield f"May write: {'nothing' if task.read_only else ', '.join(task.write or ['anything'])}"
    lists = {"Needs": task.needs, "May read": task.read, "Must not touch": task.protect}
    yield from (f"{label}: {', '.join(items)}" for label, items in lists.items() if items)
    yield from (f"External action: {action}" for action in task.external)
    yield from (f"Check: {check.run}" for check in task.checks)
    yield from (f"Criterion: {criterion}" for criterion in task.criteria)
    if task.gate:
        yield f"Asks you first: {task.gate}"
