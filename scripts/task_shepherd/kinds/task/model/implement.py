"""The task's first version and its revisions, which the implementer commits."""

from collections.abc import Sequence
from typing import TypedDict, cast

from task_shepherd.engine import revisions
from task_shepherd.engine.branch import TestsVerdict, status_block
from task_shepherd.engine.due import Due, Step, implementer_step
from task_shepherd.engine.events import as_json
from task_shepherd.engine.names import Brief
from task_shepherd.engine.questions import StepResult
from task_shepherd.engine.records import Attempt
from task_shepherd.kinds.work.model import Work


class BranchStatus(TypedDict, total=False):
    worktree: str
    branch: str
    commit: str
    range: str
    tests: TestsVerdict
    checks: Sequence[str]
    open_questions: Sequence[str]


class ImplementStatus(BranchStatus, total=False):
    revisions: int


class Revisions(TypedDict, total=False):
    """The step does the revisions after the first `done`, up to and with number `revisions`."""

    done: int
    revisions: int


IMPLEMENT: Brief[Revisions, StepResult] = Brief("implement")
REVISE: Brief[Revisions, StepResult] = Brief("revise")


class Implement(Work):
    def start(self) -> None:
        super().start()
        self.revisions_done = 0

    def due(self) -> Due:
        done, count = self.revisions_done, len(revisions.texts(self.state, self.id))
        if not self.done or done == count:
            return super().due()
        step = implementer_step(f"{self.id}.revision.{done + 1}", REVISE.name)
        return REVISE(step, {"done": done, "revisions": count})

    def step(self) -> Step:
        count = len(revisions.texts(self.state, self.id))
        return implementer_step(
            self.id, IMPLEMENT.name, Revisions(revisions=count) if count else {}
        )

    def step_done(self, attempt: Attempt) -> None:
        super().step_done(attempt)
        self.revisions_done = REVISE.facts(attempt.ticket.step).get("revisions", 0)

    def needs_a_change(self, step: Step) -> bool:
        return IMPLEMENT.matches(step)

    def status(self) -> ImplementStatus:
        block = status_block(self.state)
        status = cast(ImplementStatus, as_json(block, BranchStatus) if block else {})
        if count := len(revisions.texts(self.state, self.id)):
            status["revisions"] = count
        return status
