"""The task's first version, committed in the plan's worktree by the implementer."""

from collections.abc import Sequence
from typing import TypedDict

from task_shepherd.engine.branch import TestsVerdict, status_block
from task_shepherd.engine.due import Step, implementer_step
from task_shepherd.engine.events import as_json
from task_shepherd.engine.names import Brief, Nothing
from task_shepherd.engine.questions import StepResult
from task_shepherd.kinds.work.model import Work


class ImplementStatus(TypedDict, total=False):
    worktree: str
    branch: str
    commit: str
    range: str
    tests: TestsVerdict
    checks: Sequence[str]
    open_questions: Sequence[str]


IMPLEMENT: Brief[Nothing, StepResult] = Brief("implement")


class Implement(Work):
    def step(self) -> Step:
        return implementer_step(self.id, IMPLEMENT.name)

    def needs_a_change(self, step: Step) -> bool:
        return IMPLEMENT.matches(step)

    def status(self) -> ImplementStatus:
        block = status_block(self.state)
        return as_json(block, ImplementStatus) if block else {}
