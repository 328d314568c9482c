"""What a kind of segment is: a pure state machine that says what is due and hears what happened.

Tickets, retries, checks, guards, gates, blocks, questions and failed actions are handled before
a kind is consulted. The handlers run on every replay, so they only note facts, and never raise.
"""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from task_shepherd.engine.due import Ask, Due, Facts, Step, Verb
from task_shepherd.engine.progress import SegmentProgress
from task_shepherd.engine.records import Answer, Attempt, Outcome
from task_shepherd.engine.state import State
from task_shepherd.plan.model import Check, Segment

# Segments run at the same time only if they have the same place, and that is not "alone".
Place = Literal["alone", "reading", "own worktree", "following"]


class MergedPull(NamedTuple):
    url: str
    base: str
    head: str


class Scope(NamedTuple):
    write: Sequence[str] | None
    protect: Sequence[str]
    # Where new files are allowed in spite of `protect`.
    allow_new: Sequence[str] = ()


class Kind:
    def __init__(self, state: State, progress: SegmentProgress) -> None:
        self.state = state
        self.progress = progress
        self.id = progress.id
        self.start()

    @property
    def segment(self) -> Segment:
        return self.state.segment(self.id)

    def start(self) -> None:
        """Set the progress to nothing. When this runs is not defined, so it reads no state."""

    def reopen(self) -> None:
        self.start()

    def revised(self) -> None:
        """The user has added to a task that comes before this segment."""
        self.reopen()

    def arrived(self, remotes: Mapping[str, str]) -> None:
        """The plan is now in a clone with these remotes. Forget paths and unused approvals."""

    def due(self) -> Due:
        """What must happen next. Asked often, and changes nothing."""
        raise NotImplementedError

    def check_result(self, step: Step, result: Facts) -> None:
        """Raise `BadInput` for what the result's schema cannot see."""

    def rule(self, attempt: Attempt) -> Facts:
        """Apply today's policy to a passed step, once, as it closes. See `Attempt.ruling`."""
        return {}

    def step_done(self, attempt: Attempt) -> None:
        """A step passed its checks and guards."""

    def step_refused(self, attempt: Attempt) -> None:
        """A check or guard refused a step."""

    def read_answer(self, ask: Ask, verb: Verb, text: str) -> Facts:
        """Parse an answer once, when it is given, or raise `BadInput`. See `Answer.reading`."""
        return {}

    def answered(self, answer: Answer) -> None:
        """The user answered one of this kind's own `Ask`s, or said a verb that it `hears`."""

    def after_decision(self) -> str:
        """What follows from the user's last `decide`, for the reply to it."""
        return ""

    def hears(self, verb: Verb) -> bool:
        """Whether the user may say `stop` or `decide` now, unasked."""
        return False

    def acted(self, outcome: Outcome) -> None:
        """An `Act` succeeded."""

    def status(self) -> Facts:
        """Further keys for the segment in `status --json`."""
        return {}

    def needs_a_change(self, step: Step) -> bool:
        """Whether the step is refused while the plan's branch commits no change."""
        return False

    def place(self) -> Place:
        return "alone"

    def merge_failure(self) -> str:
        """Why the runner's merge turned the segment's last step back, if it did."""
        return ""

    def is_rebasing(self) -> bool:
        """Whether it has left a rebase to the implementer, and not yet seen the end of that."""
        return False

    def merged_pull(self) -> MergedPull | None:
        """The pull request through which this segment merged the plan's own branch."""
        return None

    def pushed_commit(self) -> str:
        """The last commit that this segment pushed, if any."""
        return ""

    def checks(self, step: Step) -> list[Check]:
        if not step.writes:
            return []
        inherited = [
            check
            for segment in self._implemented()
            for check in segment.checks
            if not check.this_step_only
        ]
        return list(
            dict.fromkeys(
                [*self.state.plan.checks_for(self.segment), *inherited, *self.segment.checks]
            )
        )

    def scope(self, step: Step) -> Scope:
        plan, implemented = self.state.plan, self._implemented()
        protect = [glob for segment in (*implemented, self.segment) for glob in segment.protect]
        write = self.segment.write
        if write is None and implemented and all(each.write is not None for each in implemented):
            write = [glob for segment in implemented for glob in segment.write or ()]
        allow_new = [
            *plan.allow_new,
            *(g for each in (*implemented, self.segment) for g in each.allow_new),
        ]
        return Scope(write if step.writes else (), [*plan.protect, *protect], allow_new)

    def _implemented(self) -> list[Segment]:
        """The work that this segment goes on with, whose checks and scope hold for its fixes."""
        if self.state.traits(self.id).authors:
            return []
        return [
            segment
            for segment in self.state.plan.segments.values()
            if self.state.traits(segment.id).task and self.state.finished(segment.id)
        ]
