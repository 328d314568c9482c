"""Bringing the issue tracker up to date with the work: proposed, approved, then applied once."""

from collections.abc import Sequence
from typing import Any

from task_shepherd.engine.due import Act, Ask, Due, End, Facts, Step
from task_shepherd.engine.records import Answer, Attempt, Outcome
from task_shepherd.kinds.pulls.model import proposals
from task_shepherd.kinds.pulls.model.proposals import Listed, Proposal
from task_shepherd.kinds.pulls.model.remote import RemoteKind
from task_shepherd.kinds.review.model import ledger


class Tracker(RemoteKind):
    def start(self) -> None:
        super().start()
        self.issues: dict[int, Listed] | None = None
        # The issues in full, by path from the plan directory.
        self.file = ""
        self.proposals: Sequence[Proposal] | None = None
        self.chosen: Sequence[int] | None = None
        self.applied: list[str] = []

    @property
    def deferred(self) -> dict[str, ledger.Line]:
        """Every review numbers its findings from 1.1, so a name holds the segment too."""
        return {f"{line.segment}:{line.id}": line for line in ledger.deferred(self.state)}

    def proceed(self) -> Due:
        if not self.site.forge:
            return End(note=f"{self.site.why_no_forge}, so there is no tracker to update.")
        if self.issues is None:
            return Act("tracker_read", doing="reading the open issues")
        if not self.issues and not self.deferred:
            return End(note="There is no open issue and nothing was deferred.")
        if self.proposals is None:
            return Step(f"{self.id}.propose", "tracker", writes=False, result="tracker")
        if self.proposals and self.chosen is None:
            text = proposals.question(self.proposals, self.issues, self.site.path)
            return Ask("tracker", text, ("approve", "decide", "decline"), example="1, 3")
        if pending := (self.chosen or ())[len(self.applied) :]:
            return Act("tracker_apply", {"proposal": pending[0]}, "updating the tracker")
        return End(note="\n".join(self.applied) or "The tracker was left as it is.")

    def check_result(self, step: Step, result: Facts) -> None:
        proposals.check(proposals.read(result), self.issues or {}, list(self.deferred))

    def step_done(self, attempt: Attempt) -> None:
        self.proposals = proposals.read(attempt.result)

    def read_decision(self, ask: Ask, text: str) -> Facts:
        return {"chosen": proposals.choose(text, len(self.proposals or ()))}

    def told(self, answer: Answer) -> None:
        everything = range(1, len(self.proposals or ()) + 1) if answer.verb == "approve" else ()
        self.chosen = answer.reading.get("chosen", everything)

    def succeeded(self, outcome: Outcome) -> None:
        if outcome.name == "tracker_read":
            self.issues = {issue[0]: Listed(*issue) for issue in outcome.data["issues"]}
            self.file = outcome.data["file"]
        else:
            self.applied.append(outcome.data["did"])

    def status(self) -> dict[str, Any]:
        return {"applied": self.applied}
