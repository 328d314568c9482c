"""Bringing the issue tracker up to date with the work: proposed, approved, then applied once."""

from collections.abc import Mapping, Sequence
from typing import NotRequired, TypedDict

from task_shepherd.engine.due import Ask, Due, End, Facts, Step, Verb
from task_shepherd.engine.follow_ups import FollowUp, follow_ups
from task_shepherd.engine.kind import Kind
from task_shepherd.engine.names import Action, Brief, Nothing, Question
from task_shepherd.engine.records import Answer, Attempt, Outcome
from task_shepherd.kinds.pulls.model import proposals
from task_shepherd.kinds.pulls.model.proposals import ListedIssue, Proposal, Proposed
from task_shepherd.kinds.pulls.model.remote import ForgeLink
from task_shepherd.kinds.review.model import ledger


class OpenIssues(TypedDict):
    issues: Sequence[tuple[int, str, str]]
    file: str
    # The repository's labels, each with its description.
    labels: NotRequired[dict[str, str]]


class ApplyArgs(TypedDict):
    proposal: int


class Applied(TypedDict):
    did: str


class ChosenProposals(TypedDict):
    chosen: list[int]


class TrackerStatus(TypedDict):
    applied: list[str]


READ_ISSUES: Action[Nothing, OpenIssues] = Action("tracker_read")
APPLY: Action[ApplyArgs, Applied] = Action("tracker_apply")
PROPOSE: Brief[Nothing, Proposed] = Brief("tracker", "tracker")
_WHICH: Question[Nothing, ChosenProposals] = Question(
    "tracker", ("approve", "decide", "decline"), "1, 3"
)


class Tracker(Kind):
    # The items that the user had settled before a revision, which are not brought up again.
    settled: frozenset[str] = frozenset()

    def start(self) -> None:
        self.link = ForgeLink(self)
        self.issues: dict[int, ListedIssue] | None = None
        # The issues in full, by path from the plan directory.
        self.file = ""
        self.labels: dict[str, str] = {}
        self.proposals: Sequence[Proposal] | None = None
        self.chosen: Sequence[int] | None = None
        self.applied: list[str] = []

    def revised(self) -> None:
        if self.chosen is not None:
            to_apply = self.chosen[len(self.applied) :]
            numbered = enumerate(self.proposals or (), 1)
            self.settled |= {each.finding for number, each in numbered if number not in to_apply}
        self.reopen()

    @property
    def follow_ups(self) -> list[FollowUp]:
        return [each for each in follow_ups(self.state) if each["id"] not in self.settled]

    @property
    def deferred(self) -> dict[str, ledger.Line]:
        """The deferred findings by name, which holds the segment since every review has a 1.1."""
        named = {f"{line.segment}:{line.id}": line for line in ledger.deferred(self.state)}
        return {name: line for name, line in named.items() if name not in self.settled}

    def arrived(self, remotes: Mapping[str, str]) -> None:
        self.link.arrived(remotes)
        if self.proposals is None:
            self.issues = None
        elif self.chosen and not self.applied:
            self.chosen = None

    def due(self) -> Due:
        return self.link.due(self._updating)

    def _updating(self) -> Due:
        if not self.link.site.forge:
            return End(note=f"{self.link.site.why_no_forge}, so there is no tracker to update.")
        if self.issues is None:
            return READ_ISSUES({}, "reading the open issues")
        if not (self.issues or self.deferred or self.follow_ups):
            return End(note="There is no open issue and nothing was deferred.")
        if self.proposals is None:
            return PROPOSE(Step(f"{self.id}.propose", writes=False), {})
        if self.proposals and self.chosen is None:
            return _WHICH(proposals.question(self.proposals, self.issues, self.link.site.path), {})
        if pending := (self.chosen or ())[len(self.applied) :]:
            return APPLY({"proposal": pending[0]}, "updating the tracker")
        return End(note="\n".join(self.applied) or "The tracker was left as it is.")

    def check_result(self, step: Step, result: Facts) -> None:
        proposed = proposals.read(PROPOSE.result(result))
        owed = [*self.deferred, *(each["id"] for each in self.follow_ups)]
        proposals.check(proposed, self.issues or {}, owed, list(self.labels))

    def step_done(self, attempt: Attempt) -> None:
        self.proposals = proposals.read(PROPOSE.result(attempt))

    def read_answer(self, ask: Ask, verb: Verb, text: str) -> Facts:
        if verb == "decide" and _WHICH.matches(ask):
            return ChosenProposals(chosen=proposals.choose(text, len(self.proposals or ())))
        return self.link.read_answer(ask, verb, text) or {}

    def answered(self, answer: Answer) -> None:
        if self.link.takes_answer(answer):
            return
        if answer.verb == "approve":
            self.chosen = range(1, len(self.proposals or ()) + 1)
        else:
            self.chosen = _WHICH.reading(answer)["chosen"] if answer.verb == "decide" else ()

    def acted(self, outcome: Outcome) -> None:
        if self.link.takes_outcome(outcome):
            return
        if found := READ_ISSUES.result(outcome):
            self.issues = {issue[0]: ListedIssue(*issue) for issue in found["issues"]}
            self.file, self.labels = found["file"], found.get("labels", {})
        elif applied := APPLY.result(outcome):
            self.applied.append(applied["did"])

    def status(self) -> TrackerStatus:
        return {"applied": self.applied}
