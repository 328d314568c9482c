"""Removing the plan's worktrees, unless the user would lose something by it."""

from collections.abc import Mapping
from typing import TypedDict

from task_shepherd.engine.due import Due, End
from task_shepherd.engine.kind import Kind
from task_shepherd.engine.names import Action, Nothing, Question
from task_shepherd.engine.records import Answer, Outcome


class CleanUpArgs(TypedDict):
    # The digest of what the user agreed to lose.
    given_up: str


class UnsavedDigest(TypedDict):
    digest: str


class UnsavedListing(UnsavedDigest):
    text: str


class CleanedUp(TypedDict, total=False):
    at_stake: UnsavedListing
    note: str


class CleanupStatus(TypedDict):
    removed: bool


CLEAN_UP: Action[CleanUpArgs, CleanedUp] = Action("clean_up", needs_worktree=False)
DISCARD: Question[UnsavedDigest, Nothing] = Question("cleanup")
_ADVICE = "Approve to remove it regardless, or decline to keep it. The branch stays either way."


class Cleanup(Kind):
    def start(self) -> None:
        self.unsaved: UnsavedListing | None = None
        self.given_up = self.note = ""
        self.removed = False

    def arrived(self, remotes: Mapping[str, str]) -> None:
        if not self.note:
            self.start()

    def due(self) -> Due:
        if not self.state.workspaces:
            return End(note="The plan has no worktree.")
        if self.note:
            return End(note=self.note)
        if self.unsaved:
            return DISCARD(f"{self.unsaved['text']}\n{_ADVICE}", {"digest": self.unsaved["digest"]})
        return CLEAN_UP({"given_up": self.given_up}, "removing the worktree")

    def acted(self, outcome: Outcome) -> None:
        if (result := CLEAN_UP.result(outcome)) is not None:
            self.unsaved, self.note = result.get("at_stake"), result.get("note", "")
            self.removed = not self.unsaved

    def answered(self, answer: Answer) -> None:
        self.unsaved = None
        if answer.verb == "approve":
            self.given_up = DISCARD.facts(answer)["digest"]
        else:
            self.note = "The worktree was kept, as the user chose."

    def status(self) -> CleanupStatus:
        return {"removed": self.removed}
