"""One planning step that returns a graph, which joins the run once the user approves it."""

from task_shepherd.engine.due import Act, Ask, Due, End, Facts, Step
from task_shepherd.engine.kind import Kind
from task_shepherd.engine.records import Answer, Attempt, Outcome, Reply
from task_shepherd.engine.steering import add_reply
from task_shepherd.errors import BadInput
from task_shepherd.plan.model import Document, Plan

_NO_REASON = "The split was declined. Resume with a note that says what to change, or skip."
_SURVEY = Act("survey_checkout", doing="looking at the checkout")


class Split(Kind):
    def start(self) -> None:
        # planning, proposed, declined or approved
        self.stage = "planning"
        self.proposal: Facts = {}
        # What worktrees would lack of the user's checkout; None until the runner has looked.
        self.lacking: list[str] | None = None

    def due(self) -> Due:
        facts = {"attempts": len(self.progress.attempts)}
        if self.stage == "planning":
            step = Step(self.id, "split", self.segment.role, writes=False, result="split")
            unseen = self.lacking is None and self.state.start_commit and not self.state.worktree
            return step._replace(prepare=_SURVEY) if unseen else step
        if self.stage == "proposed":
            return Ask("split", self._shown(), facts=facts)
        if self.stage == "declined":
            return Ask("declined-split", _NO_REASON, ("resume", "skip"), facts)
        return End(note="\n".join(filter(None, map(self.proposal.get, ("goal", "scope")))))

    def check_result(self, step: Step, result: Facts) -> None:
        from task_shepherd.kinds.graph.model.proposal import entries_of, split_problems

        if result.get("questions"):
            return
        if "segments" not in result:
            raise BadInput("The result has no `segments`. Return the graph, or one of `questions`.")
        if problems := split_problems(self._rest(), entries_of(result, self.id)):
            raise BadInput(
                "\n".join(["The graph is not valid. Mend it and finish again.", *problems])
            )

    def acted(self, outcome: Outcome) -> None:
        self.lacking = outcome.data.get("remarks", [])

    def step_done(self, attempt: Attempt) -> None:
        if not attempt.result.get("questions"):
            self.stage, self.proposal = "proposed", attempt.result

    def read_answer(self, ask: Ask, verb: str, text: str) -> Facts:
        from task_shepherd.kinds.graph.model.proposal import joined, split_problems
        from task_shepherd.plan.graph import side_by_side

        if verb != "approve":
            return {}
        entries = self._entries()
        if problems := split_problems(self._rest(), entries):
            raise BadInput("\n".join(["The plan has changed since. Decline the split.", *problems]))
        # Without a commit to start from there can be no worktrees, and the tasks run in turn.
        apart = side_by_side(joined(self._rest(), entries)) if self.state.start_commit else []
        return {"segments": entries, "side_by_side": apart}

    def answered(self, answer: Answer) -> None:
        if answer.verb == "approve":
            self.stage = "approved"
            self.state.expand(self.id, answer.reading["segments"], answer.reading["side_by_side"])
            return
        self.lacking = None
        self.stage = "planning" if answer.note or answer.verb == "resume" else "declined"
        add_reply(
            self.state, Reply(self.id, "user", answer.note, "What should change in the split?")
        )

    def _entries(self) -> list[Document]:
        from task_shepherd.kinds.graph.model.proposal import entries_of

        return entries_of(self.proposal, self.id)

    def _rest(self) -> Plan:
        """The plan without what an earlier approval of this segment added."""
        plan = self.state.plan
        added = {entry["id"] for entry in self.state.expansions.get(self.id, ())}
        return plan._replace(segments={n: s for n, s in plan.segments.items() if n not in added})

    def _shown(self) -> str:
        from task_shepherd.kinds.graph.model.proposal import describe_split, joined
        from task_shepherd.plan.graph import side_by_side

        entries = self._entries()
        text = describe_split(self.proposal, entries)
        if not self.lacking:
            return text
        if self.state.plan.worktree is None and not side_by_side(joined(self._rest(), entries)):
            return text
        advice = "What you commit on the base before you approve is included."
        return "\n".join([text, "", "The tasks will run in worktrees.", *self.lacking, advice])
