"""Removing the plan's worktrees, unless the user would lose something by it."""

from typing import Any

from task_shepherd.engine.due import Act, Ask, Due, End, Facts
from task_shepherd.engine.kind import Kind
from task_shepherd.engine.records import Answer, Outcome


class Cleanup(Kind):
    def start(self) -> None:
        self.at_stake: Facts = {}
        # The digest of what the user agreed to lose.
        self.given_up = ""
        self.ending = ""
        self.removed = False

    def due(self) -> Due:
        if not self.state.workspaces:
            return End(note="The plan has no worktree.")
        if self.ending:
            return End(note=self.ending)
        if not self.at_stake:
            return Act(
                "clean_up",
                {"given_up": self.given_up},
                "removing the worktree",
                needs_worktree=False,
            )
        text = (
            f"{self.at_stake['text']}\n"
            "Approve to remove it regardless, or decline to keep it. The branch stays either way."
        )
        return Ask("cleanup", text, facts={"digest": self.at_stake["digest"]})

    def acted(self, outcome: Outcome) -> None:
        self.at_stake = outcome.data.get("at_stake", {})
        self.removed = not self.at_stake
        self.ending = outcome.data.get("note", "")

    def answered(self, answer: Answer) -> None:
        self.at_stake = {}
        if answer.verb == "approve":
            self.given_up = answer.facts["digest"]
        else:
            self.ending = "The worktree was kept, as the user chose."

    def status(self) -> dict[str, Any]:
        return {"removed": self.removed}
