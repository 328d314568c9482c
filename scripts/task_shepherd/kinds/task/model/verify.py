"""The last look at a task: bring it up to date with its base, then try the final code."""

from typing import Any

from task_shepherd.engine.due import PLAN_WORKSPACE, Act, Ask, Due, End, Facts, implementer_step
from task_shepherd.engine.kind import Kind
from task_shepherd.engine.records import Answer, Attempt, Outcome
from task_shepherd.engine.state import State

REOPENINGS = 3
_NO_MANUAL_CHECK = (
    "No manual check is on record: the project has no `verify-*` skill, and the implementer gave "
    "no evidence of a documented one."
)


def verified_commit(state: State) -> str:
    """The commit that a `verify` segment last passed unchanged, if any."""
    kinds = state.kinds(Verify)
    return next((kind.commit for kind in reversed(kinds) if kind.commit), "")


class Verify(Kind):
    def start(self) -> None:
        self.up_to_date = False
        # The base that a rebase under way is bound for, and what the implementer must mend.
        self.onto = ""
        self.trouble: Facts = {}
        self.conflicts: list[str] = []
        self.mendings = 0
        self.remarks: list[str] = []
        # The paths of the project's `verify-*` skills by name; None until looked for.
        self.skills: Facts | None = None
        self.changes = 0
        self.passed = False
        self.commit = ""

    def due(self) -> Due:
        if self.passed:
            return End(note="\n".join(filter(None, [*self.remarks, self.progress.note])))
        if self.trouble:
            return self._mending()
        if self.state.worktree and not self.up_to_date:
            args = {"onto": self.onto, "conflicts": self.conflicts, "recheck": True}
            return Act("rebase", args, "bringing the branch up to date with its base")
        if self.changes > REOPENINGS:
            text = (
                f"{self.segment.id} was reopened {REOPENINGS} times and changed the code again, so "
                "the final code is not verified. Resume to go on verifying, or skip it."
            )
            return self._block("verify-cap", text)
        if self.skills is None:
            return Act("find_verify_skills", doing="looking for the project's verify skills")
        facts = {"changes": self.changes, "skills": self.skills}
        return implementer_step(self.segment.id, "verify", facts)

    def _mending(self) -> Due:
        if self.mendings <= self.segment.on_error.retries:
            return implementer_step(f"{self.segment.id}.rebase", "rebase", self.trouble)
        text = (
            f"The rebase onto {self.onto[:12]} is not finished after {self.mendings} attempts. "
            "Resume to try again, or finish it yourself in the worktree and then resume."
        )
        return self._block("rebase-cap", text)

    def _block(self, reason: str, text: str) -> Ask:
        return Ask(reason, text, ("resume", "skip"), {"attempts": len(self.progress.attempts)})

    def acted(self, outcome: Outcome) -> None:
        data = outcome.data
        if outcome.name == "find_verify_skills":
            self.skills = data["skills"]
            return
        self.state.move_branch(
            PLAN_WORKSPACE, data.get("head", ""), data.get("base", ""), data["base_ref"]
        )
        self.remarks += data.get("remarks", ())
        self.trouble = data.get("trouble", {})
        self.onto, self.conflicts = self.trouble.get("onto", ""), self.trouble.get("conflicts", [])
        self.up_to_date = not self.trouble

    def step_done(self, attempt: Attempt) -> None:
        if attempt.ticket.step.brief == "rebase":
            self.trouble, self.mendings = {}, self.mendings + 1
        elif attempt.changed:
            self.changes += 1
        else:
            self.passed, self.commit = True, attempt.commit
            self.remarks.append(self._means(attempt))

    def _means(self, attempt: Attempt) -> str:
        if evidence := attempt.result.get("evidence"):
            told = evidence if isinstance(evidence, str) else "; ".join(map(str, evidence))
            return f"The implementer's evidence: {told}"
        if self.skills:
            return f"The implementer was given the project's {', '.join(self.skills)}."
        return "" if self.segment.instructions else _NO_MANUAL_CHECK

    def answered(self, answer: Answer) -> None:
        self.trouble, self.mendings, self.changes = {}, 0, 0

    def status(self) -> dict[str, Any]:
        return {"verified_commit": self.commit or None, "reopened": min(self.changes, REOPENINGS)}
