"""A proposed graph in words, with everything that an approval would let happen."""

from collections.abc import Iterator, Mapping, Sequence
from textwrap import indent
from typing import Any

from task_shepherd.plan.model import Document, Segment, plan_from
from task_shepherd.plan.order import waves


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
