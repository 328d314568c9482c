"""One step, done as the author's instructions say."""

from task_shepherd.engine.due import FRESH, SHEPHERD, Due, End, Step
from task_shepherd.engine.kind import Kind, Place
from task_shepherd.engine.names import Brief, Nothing
from task_shepherd.engine.questions import StepResult
from task_shepherd.engine.records import Attempt
from task_shepherd.plan.model import PRIMARY, Check

WORK: Brief[Nothing, StepResult] = Brief("work")


class Work(Kind):
    def start(self) -> None:
        self.done = False

    def due(self) -> Due:
        return End() if self.done else self.step()

    def step(self) -> Step:
        role, writes = self.segment.role, not self.segment.read_only
        return Step(self.id, WORK.name, role, SHEPHERD if role == PRIMARY else FRESH, writes)

    def step_done(self, attempt: Attempt) -> None:
        self.done = True

    def place(self) -> Place:
        return "reading" if self.state.traits(self.id).plain and self.segment.read_only else "alone"

    def checks(self, step: Step) -> list[Check]:
        return super().checks(step) if step.writes else list(self.segment.checks)
