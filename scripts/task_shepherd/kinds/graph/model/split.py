"""One planning step that returns a graph, which joins the plan once the user approves it."""

from typing import TYPE_CHECKING, Literal, TypedDict

from task_shepherd.engine.due import Ask, Due, End, Facts, Step, Verb
from task_shepherd.engine.kind import Kind
from task_shepherd.engine.names import Action, Attempts, Brief, Nothing, Question
from task_shepherd.engine.records import Answer, Attempt, Outcome, Reply
from task_shepherd.engine.steering import add_reply
from task_shepherd.errors import BadInput
from task_shepherd.plan.model import Document
from task_shepherd.text import joined

if TYPE_CHECKING:
    from task_shepherd.kinds.graph.model.proposal import SplitProposal


class SplitResult(TypedDict, total=False):
    """`schemas/split.schema.json`"""

    goal: str
    scope: str
    segments: list[Document]
    questions: list[str]


class Expansion(TypedDict, total=False):
    segments: list[Document]
    side_by_side: list[str]


class Surveyed(TypedDict):
    # What worktrees would lack of the user's checkout.
    remarks: list[str]


SURVEY: Action[Nothing, Surveyed] = Action("survey_checkout")
SPLIT: Brief[Nothing, SplitResult] = Brief("split", "split")
PROPOSAL: Question[Attempts, Expansion] = Question("split")
DECLINED: Question[Attempts, Nothing] = Question("declined-split", ("resume", "skip"))
_NO_REASON = "The split was declined. Resume with a note that says what to change, or skip."


class Split(Kind):
    """`proposal.py` is imported late: it loads the glob library, which replay does not need."""

    def start(self) -> None:
        self.stage: Literal["planning", "proposed", "declined", "approved"] = "planning"
        self.result: SplitResult = {}
        # None until the runner has surveyed the checkout.
        self.lacking: list[str] | None = None

    def due(self) -> Due:
        facts: Attempts = {"attempts": len(self.progress.attempts)}
        if self.stage == "planning":
            unseen = self.lacking is None and self.state.start_commit and not self.state.worktree
            survey = SURVEY({}, "looking at the checkout") if unseen else None
            return SPLIT(Step(self.id, role=self.segment.role, writes=False, prepare=survey), {})
        if self.stage == "proposed":
            return PROPOSAL(self._proposal(self.result).describe(self.lacking or []), facts)
        if self.stage == "declined":
            return DECLINED(_NO_REASON, facts)
        return End(note=joined("\n", self.result.get("goal"), self.result.get("scope")))

    def check_result(self, step: Step, result: Facts) -> None:
        split = SPLIT.result(result)
        if len(split.get("questions", [])) > 0:
            return
        if len(split.get("segments", [])) == 0:
            raise BadInput("The result has no `segments`. Return the graph, or one of `questions`.")
        self._proposal(split).check("The graph is not valid. Mend it and finish again.")

    def acted(self, outcome: Outcome) -> None:
        if (surveyed := SURVEY.result(outcome)) is not None:
            self.lacking = surveyed["remarks"]

    def step_done(self, attempt: Attempt) -> None:
        if len(SPLIT.result(attempt).get("questions", [])) == 0:
            self.stage, self.result = "proposed", SPLIT.result(attempt)

    def read_answer(self, ask: Ask, verb: Verb, text: str) -> Expansion:
        if verb != "approve":
            return {}
        proposal = self._proposal(self.result)
        proposal.check("The plan has changed since. Decline the split.")
        # Without a commit to start from there can be no worktrees, and the tasks run in turn.
        apart = proposal.side_by_side() if self.state.start_commit else []
        return {"segments": proposal.entries, "side_by_side": apart}

    def answered(self, answer: Answer) -> None:
        if answer.verb == "approve":
            self.stage, added = "approved", PROPOSAL.reading(answer)
            self.state.expand(self.id, added["segments"], added["side_by_side"])
            return
        self.lacking = None
        self.stage = "planning" if answer.note or answer.verb == "resume" else "declined"
        reply = Reply(self.id, "user", answer.note, "What should change in the split?")
        add_reply(self.state, reply)

    def _proposal(self, result: SplitResult) -> "SplitProposal":
        from task_shepherd.kinds.graph.model.proposal import SplitProposal

        return SplitProposal(self.state, self.id, result)
