"""One round on a pull request: the items given to an agent, and what follows from its verdicts."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from task_shepherd.engine.due import Facts
from task_shepherd.errors import BadInput
from task_shepherd.kinds.pulls.model.feedback import BEHIND, CHECK, CONFLICT, Item


class Verdict(NamedTuple):
    item: Item
    # fix, answer, escalate, retry or ignore
    action: str
    text: str = ""


class Batch:
    def __init__(self, items: Sequence[Item], head: str) -> None:
        self.items = items
        # The head on the forge, on which the fixes must sit.
        self.head = head
        self.synced = False
        # Excerpts of the failed jobs' logs, by item id.
        self.logs: Facts = {}
        # The worktree's commit, the base's if it must be merged, and the files they would bring.
        self.local = self.base = ""
        self.incoming: Sequence[str] = ()
        # Why the agent is given these items again.
        self.complaint = ""
        self.verdicts: list[Verdict] = []
        self.commit = ""
        self.pushed = False

    @property
    def drifts(self) -> bool:
        return any(item.kind in (CONFLICT, BEHIND) for item in self.items)

    def sync(self, data: Facts) -> None:
        self.head, self.local, self.base = data["head"], data["local"], data["base"]
        self.incoming, self.logs, self.synced = data["incoming"], data["logs"], True

    def check(self, result: Facts, retried: Collection[str]) -> None:
        numbers = sorted(entry["id"] for entry in result["items"])
        if numbers != list(range(1, len(self.items) + 1)):
            raise BadInput(f"`items` must hold each id from 1 to {len(self.items)} exactly once.")
        for entry in result["items"]:
            if problem := _problem(self._verdict(entry), retried):
                raise BadInput(f"Item {entry['id']}: {problem}")

    def take(self, result: Facts, commit: str) -> None:
        entries = sorted(result["items"], key=lambda entry: entry["id"])
        self.verdicts, self.commit = [self._verdict(entry) for entry in entries], commit

    def _verdict(self, entry: Facts) -> Verdict:
        item = self.items[int(entry["id"]) - 1]
        return Verdict(item, entry["action"], entry.get("text", "").strip())

    def redo(self, complaint: str) -> None:
        self.verdicts, self.complaint, self.synced = [], complaint, False
        self.pushed = False

    def sorted_as(self, *actions: str) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.action in actions]

    def replies(self) -> list[Verdict]:
        return [each for each in self.sorted_as("fix", "answer") if each.item.kind == "thread"]

    def comment(self) -> str:
        """The one comment for all that has no thread. Replies already answer a review's summary."""
        covered = ("thread", "review") if self.replies() else ("thread",)
        fixes = [each for each in self.sorted_as("fix") if each.item.kind not in covered]
        answers = [each for each in self.sorted_as("answer") if each.item.kind != "thread"]
        texts = dict.fromkeys(each.text for each in (*fixes, *answers) if each.item.is_talk)
        return "\n\n".join(texts)


def _problem(verdict: Verdict, retried: Collection[str]) -> str:
    item, action, text = verdict
    if action == "retry":
        if item.kind != CHECK or not item.run:
            return "only a job that the forge itself ran can be retried. Fix or escalate it."
        return "it has been retried once. Fix or escalate it." if item.place in retried else ""
    if action in ("answer", "ignore") and not item.is_talk:
        return f"a {item.title} does not go away by `{action}`. Fix or escalate it."
    needs_text = action == "escalate" or (item.is_talk and action != "ignore")
    return f"`{action}` needs a `text`." if needs_text and not text else ""
