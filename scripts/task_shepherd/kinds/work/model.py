"""One step, done as the author's instructions say."""

from task_shepherd.engine.due import FRESH, SHEPHERD, Due, End, Step
from task_shepherd.engine.kind import Kind, Place
from task_shepherd.engine.records import Attempt
from task_shepherd.plan.model import PRIMARY, Check


class Work(Kind):
    def start(self) -> None:
        self.done = False

    def due(self) -> Due:
        return End() if self.done else self.step()

    def step(self) -> Step:
        segment = self.segment
        actor = SHEPHERD if segment.role == PRIMARY else FRESH
        return Step(segment.id, role=segment.role, actor=actor, writes=not segment.read_only)

    def step_done(self, attempt: Attempt) -> None:
        self.done = True

    def place(self) -> Place:
        return "reading" if self.state.traits(self.id).plain and self.segment.read_only else "alone"

    def checks(self, step: Step) -> list[Check]:
        return super().checks(step) if step.writes else list(self.segment.checks)
