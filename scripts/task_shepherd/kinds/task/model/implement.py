"""The task's first version, committed in the plan's worktree by the implementer."""

from typing import Any

from task_shepherd.engine.branch import status_block
from task_shepherd.engine.due import Step, implementer_step
from task_shepherd.kinds.work.model import Work


class Implement(Work):
    def step(self) -> Step:
        return implementer_step(self.segment.id, "implement")

    def needs_a_change(self, step: Step) -> bool:
        return True

    def status(self) -> dict[str, Any]:
        block = status_block(self.state)
        return block._asdict() if block else {}
