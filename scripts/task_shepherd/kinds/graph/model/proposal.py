"""The graph that a split proposes: its entries, what is wrong with it, and how it is shown."""

from collections import Counter
from collections.abc import Iterator
from textwrap import indent

from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput
from task_shepherd.globs import glob_problems
from task_shepherd.kinds.graph.model.split import SplitResult
from task_shepherd.plan import graph
from task_shepherd.plan.model import REVIEWER, Document, Segment, plan_from
from task_shepherd.plan.normalise import normalised
from task_shepherd.plan.order import waves
from task_shepherd.text import joined


class SplitProposal:
    def __init__(self, state: State, split_id: str, result: SplitResult) -> None:
        self.result = result
        # The tasks as entries of a document, all behind the split.
        self.entries: list[Document] = [
            {**entry, "needs": [split_id]} if not entry.get("needs", index) else entry
            for index, entry in enumerate(normalised({"segments": result["segments"]})["segments"])
        ]
        self.tasks = plan_from({"segments": self.entries})
        # The plan's other segments, without what an earlier approval of this split added.
        added = {entry["id"] for entry in state.expansions.get(split_id, ())}
        self.others = {key: each for key, each in state.plan.segments.items() if key not in added}
        self.whole = state.plan._replace(segments={**self.others, **self.tasks.segments})

    def side_by_side(self) -> list[str]:
        return graph.side_by_side(self.whole)

    def check(self, heading: str) -> None:
        """Raise `BadInput` for whatever keeps the tasks from joining the plan."""
        uses = Counter([*self.others, *(entry["id"] for entry in self.entries)])
        taken = [f"The id '{name}' is taken. Choose another." for name in uses if uses[name] > 1]
        tasks = self.tasks.segments.values()
        # Scopes can be compared only if their globs are well formed.
        conflicts = [fault for task in tasks for fault in _bad_globs(task)] or [
            each.message for each in graph.graph_problems(self.whole) if not each.warning
        ]
        if problems := taken + conflicts + [fault for task in tasks for fault in _faults(task)]:
            raise BadInput("\n".join([heading, *problems]))

    def describe(self, lacking: list[str]) -> str:
        """The question to the user, with what worktrees would lack if the tasks get any."""
        order, goal, scope = waves(self.tasks), self.result.get("goal"), self.result.get("scope")
        count = "one task" if len(self.entries) == 1 else f"{len(self.entries)} tasks"
        ask = f"Start the work as {count}? To have it planned again, decline with a note."
        numbered = (f"  {number}. {', '.join(wave)}" for number, wave in enumerate(order, 1))
        paragraphs = [
            joined("\n", ask, goal and f"Goal: {goal}", scope and f"Scope: {scope}"),
            "\n".join(["Order:", *numbered, f"Ready on approval: {', '.join(order[0])}"]),
            *(_task(self.tasks.segments[name]) for wave in order for name in wave),
        ]
        if lacking and (self.whole.worktree is not None or self.side_by_side()):
            advice = "What you commit on the base before you approve is included."
            paragraphs.append("\n".join(["The tasks will run in worktrees.", *lacking, advice]))
        return "\n\n".join(paragraphs)


def _faults(task: Segment) -> Iterator[str]:
    if not task.checks and not task.criteria:
        yield f"Task '{task.id}' has neither checks nor criteria. Say how to tell that it is done."
    if task.role == REVIEWER and task.write:
        yield f"Task '{task.id}' is a reviewer, so it is read-only. Drop its `write`."


def _bad_globs(task: Segment) -> Iterator[str]:
    for problem in glob_problems((*(task.write or ()), *task.protect)):
        yield f"Task '{task.id}': {problem}"


def _task(task: Segment) -> str:
    heading = joined(": ", f"{task.id} ({task.role})", task.title)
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
