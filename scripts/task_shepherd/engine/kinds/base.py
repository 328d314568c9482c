"""What a kind of segment is: a pure state machine that says what is due and hears what happened.

Tickets, retries, checks, guards, gates, blocks, questions and failed actions are handled before
a kind is consulted. The handlers run on every replay, so they only note facts, and never raise.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from task_shepherd.engine.due import Ask, Due, Facts, Step
from task_shepherd.engine.records import Answer, Attempt, Outcome
from task_shepherd.engine.state import Run, State
from task_shepherd.plan.model import Check, Segment


class Scope(NamedTuple):
    write: Sequence[str] | None
    protect: Sequence[str]


class Kind:
    def __init__(self, state: State, run: Run) -> None:
        self.state = state
        self.run = run
        self.start()

    @property
    def segment(self) -> Segment:
        return self.state.segment(self.run.id)

    def start(self) -> None:
        """Set the progress to nothing. When this runs is not defined, so it reads no state."""

    def reopen(self) -> None:
        self.start()

    def due(self) -> Due:
        """What must happen next. Asked often, and changes nothing."""
        raise NotImplementedError

    def check_result(self, step: Step, result: Facts) -> None:
        """Raise `BadInput` for what the result's schema cannot see."""

    def step_done(self, attempt: Attempt) -> None:
        """A step passed its checks and guards."""

    def step_refused(self, attempt: Attempt) -> None:
        """A check or guard refused a step."""

    def read_answer(self, ask: Ask, verb: str, text: str) -> Facts:
        """Parse an answer once, when it is given, or raise `BadInput`. See `Answer.reading`."""
        return {}

    def answered(self, answer: Answer) -> None:
        """The user answered one of this kind's own `Ask`s, or said a verb that it `hears`."""

    def hears(self, verb: str) -> bool:
        """Whether the user may say `stop` or `decide` now, unasked."""
        return False

    def acted(self, outcome: Outcome) -> None:
        """An `Act` succeeded."""

    def status(self) -> dict[str, Any]:
        """Further keys for the segment in `status --json`."""
        return {}

    def checks(self, step: Step) -> list[Check]:
        if not step.writes:
            return []
        inherited = [check for segment in self._implemented() for check in segment.checks]
        return list(dict.fromkeys([*self.state.plan.checks, *inherited, *self.segment.checks]))

    def scope(self, step: Step) -> Scope:
        implemented = self._implemented()
        protect = [glob for segment in (*implemented, self.segment) for glob in segment.protect]
        write = self.segment.write
        if write is None and implemented and all(each.write is not None for each in implemented):
            write = [glob for segment in implemented for glob in segment.write or ()]
        return Scope(write if step.writes else (), [*self.state.plan.protect, *protect])

    def _implemented(self) -> list[Segment]:
        """The work that this segment goes on with, whose checks and scope hold for its fixes."""
        if self.segment.kind in ("work", "implement"):
            return []
        return [
            segment
            for segment in self.state.plan.segments.values()
            if segment.kind == "implement" and self.state.finished(segment.id)
        ]
