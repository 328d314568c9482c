"""The task's first version, committed in the plan's worktree by the implementer."""

from typing import Any

from task_shepherd.engine.branch import status_block
from task_shepherd.engine.due import IMPLEMENTER, Facts, Step
from task_shepherd.engine.kinds.work import Work
from task_shepherd.engine.state import State
from task_shepherd.plan.model import EXECUTOR


def implementer_step(step_id: str, brief: str, facts: Facts | None = None) -> Step:
    """A step that may change the code, and ends with committed work and green checks."""
    return Step(step_id, brief, EXECUTOR, IMPLEMENTER, committed=True, facts=facts or {})


def task_of(state: State) -> str:
    """The task as the user gave it."""
    tasks = (each for each in state.plan.segments.values() if each.kind == "implement")
    return "\n\n".join(filter(None, (each.instructions for each in tasks))) or state.plan.goal


class Implement(Work):
    def step(self) -> Step:
        return implementer_step(self.segment.id, "implement")

    def status(self) -> dict[str, Any]:
        block = status_block(self.state)
        return block._asdict() if block else {}


KIND = Implement
