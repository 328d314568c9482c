"""Rounds of fixes on a pull request: who takes which item, the responses, and the worktree."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Final, NamedTuple

from task_shepherd.engine.due import PLAN_WORKSPACE
from task_shepherd.engine.records import Workspace
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput
from task_shepherd.kinds.pulls.model.feedback import ItemKind, PullItem
from task_shepherd.kinds.pulls.model.follow_names import (
    Responses,
    StoredResponse,
    Synced,
    Treatment,
)

REPAIR_CYCLES: Final = 3


class ItemResponse(NamedTuple):
    item: PullItem
    action: Treatment
    text: str = ""


class Batch:
    """The items that an agent is given in one round, and what follows from its responses."""

    def __init__(self, items: Sequence[PullItem], head: str) -> None:
        self.items = items
        # The head on the forge, on which the fixes must sit.
        self.head = head
        # None until the worktree has been brought to that head.
        self.synced: Synced | None = None
        # Why the agent is given these items again.
        self.complaint = ""
        self.responses: list[ItemResponse] = []
        self.commit = ""
        self.pushed = False
        self.incoming: Sequence[str] = ()

    def sync(self, synced: Synced) -> None:
        self.synced, self.head, self.incoming = synced, synced["head"], synced["incoming"]

    def check(self, result: Responses, retried: Collection[str]) -> None:
        numbers = sorted(entry["id"] for entry in result["items"])
        if numbers != list(range(1, len(self.items) + 1)):
            raise BadInput(f"`items` must hold each id from 1 to {len(self.items)} exactly once.")
        for entry in result["items"]:
            if problem := _problem(self._response(entry), retried):
                raise BadInput(f"Item {entry['id']}: {problem}")

    def take(self, result: Responses, commit: str) -> None:
        entries = sorted(result["items"], key=lambda entry: entry["id"])
        self.responses, self.commit = [self._response(entry) for entry in entries], commit

    def _response(self, entry: StoredResponse) -> ItemResponse:
        item = self.items[int(entry["id"]) - 1]
        return ItemResponse(item, entry["action"], entry.get("text", "").strip())

    def redo(self, complaint: str) -> None:
        self.responses, self.complaint, self.synced = [], complaint, None
        self.pushed = False

    def sorted_as(self, *actions: Treatment) -> list[ItemResponse]:
        return [response for response in self.responses if response.action in actions]

    def replies(self) -> list[ItemResponse]:
        return [each for each in self.sorted_as("fix", "answer") if each.item.kind == "thread"]

    def comment(self, internal: bool) -> str:
        """The one comment for all that has no thread. Replies already answer a review's summary."""
        covered: Sequence[ItemKind] = ("thread", "review") if self.replies() else ("thread",)
        fixes = [each for each in self.sorted_as("fix") if each.item.kind not in covered]
        answers = [each for each in self.sorted_as("answer") if each.item.kind != "thread"]
        talk = (each for each in (*fixes, *answers) if each.item.is_talk)
        texts = dict.fromkeys(each.text for each in talk if each.item.internal == internal)
        return "\n\n".join(texts)


def _problem(response: ItemResponse, retried: Collection[str]) -> str:
    item, action, text = response
    if action == "retry":
        if item.kind != "check" or not item.run:
            return "only a job that the forge itself ran can be retried. Fix or escalate it."
        return "it has been retried once. Fix or escalate it." if item.place in retried else ""
    if (action == "answer" or action == "ignore") and not item.is_talk:
        return f"a {item.title} does not go away by `{action}`. Fix or escalate it."
    needs_text = action == "escalate" or (item.is_talk and action != "ignore")
    return f"`{action}` needs a `text`." if needs_text and not text else ""


class Triage:
    """Which items have been dealt with, which an agent may take, and which are the user's."""

    def __init__(self) -> None:
        self.handled: dict[str, Sequence[str]] = {}
        # The user's words, by the version of each item that they have handed to the agent.
        self.cleared: dict[str, str] = {}
        self.raised: list[ItemResponse] = []
        # By check name: the fixes pushed since it last passed, and the retries on this head.
        self.cycles: Counter[str] = Counter()
        self.retried: set[str] = set()
        self.to_retry: list[PullItem] = []
        # What the user has declined: optional checks by name, and outsiders' comments by source.
        self.declined_checks: set[str] = set()
        self._declined_sources: set[str] = set()
        # The bots' notices that an agent has ignored.
        self._ignored_gists: set[str] = set()

    def unheard(self, items: Iterable[PullItem]) -> list[PullItem]:
        """Without what was dealt with, declined or ignored, even if it was edited or said again."""
        return [
            item
            for item in items
            if not self._is_handled(item)
            and item.gist not in self._ignored_gists
            and not (item.outsiders and item.source in self._declined_sources)
        ]

    def _is_handled(self, item: PullItem) -> bool:
        return item.id in self.handled and set(item.fingerprints) <= set(self.handled[item.id])

    def still_there(self, items: Iterable[PullItem]) -> None:
        """Forget what was escalated, and has since been resolved, changed or deleted."""
        versions = {item.version for item in items}
        self.raised = [each for each in self.raised if each.item.version in versions]

    def for_agent(self, items: Iterable[PullItem]) -> list[PullItem]:
        raised = {each.item.version for each in self.raised}
        return [item for item in items if item.version not in raised and not self._why_users(item)]

    def for_user(self, items: Iterable[PullItem]) -> list[ItemResponse]:
        reserved = (ItemResponse(item, "escalate", self._why_users(item)) for item in items)
        return [*self.raised, *(response for response in reserved if response.text)]

    def _why_users(self, item: PullItem) -> str:
        if item.version in self.cleared:
            return ""
        if item.outsiders:
            return f"Written by {', '.join(item.outsiders)}: neither a member nor listed in `bots`."
        if item.kind == "check" and self.cycles[item.place] >= REPAIR_CYCLES:
            return f"It still fails after {REPAIR_CYCLES} repair cycles."
        return ""

    def close(self, responses: Sequence[ItemResponse], pushed: bool) -> None:
        self.raised += [each for each in responses if each.action == "escalate"]
        ignored = (each.item for each in responses if each.action == "ignore")
        self._ignored_gists |= {item.gist for item in ignored if item.gist}
        self.leave(each.item for each in responses if each.action != "escalate")
        if pushed:
            self.new_head()
        checks = [each for each in responses if each.item.kind == "check"]
        self.cycles.update({each.item.place for each in checks if each.action == "fix"})
        # A push runs every job again by itself.
        flaky = [] if pushed else [each.item for each in checks if each.action == "retry"]
        self.to_retry += flaky
        self.retried.update(item.place for item in flaky)

    def cannot_retry(self, items: Iterable[PullItem]) -> None:
        for item in items:
            self.handled.pop(item.id, None)
            why = "It looks flaky, and this account may not run it again."
            self.raised.append(ItemResponse(item, "escalate", why))

    def new_head(self) -> None:
        self.retried, self.to_retry = set(), []

    def passed(self, names: Iterable[str], failures: Iterable[PullItem]) -> None:
        for name in set(names) - {item.place for item in failures}:
            self.cycles.pop(name, None)
            self.declined_checks.discard(name)

    def decline(self, items: Sequence[PullItem]) -> None:
        self.leave(items)
        self.declined_checks |= {item.place for item in items if item.optional}
        self._declined_sources |= {item.source for item in items if item.source and item.outsiders}

    def leave(self, items: Iterable[PullItem]) -> None:
        self.handled.update({item.id: item.fingerprints for item in items})

    def clear(self, items: Iterable[PullItem], words: str) -> None:
        for item in items:
            self.cleared[item.version] = words
            self.cycles.pop(item.place, None)


class FollowWorktree:
    def __init__(self, segment: str, remote: str, own: Workspace | None, shared: str) -> None:
        # The remote that holds the branch.
        self.remote = remote
        # None where the plan's own worktree is on that branch.
        self.own = own
        self.key = f"follow:{segment}" if own else PLAN_WORKSPACE
        # The last commit here that the remote had too, and the last that passed a step.
        self.shared = own.base if own else shared
        self.fixed = ""

    def workspace(self, state: State) -> Workspace:
        return state.workspaces.get(self.key) or self.own or state.workspaces[PLAN_WORKSPACE]

    def moved(self, state: State, local: str, remote_head: str) -> None:
        state.add_worktree(self.key, self.workspace(state)._replace(head=local))
        # What came with the head is no change that anyone here made between steps.
        state.forget_snapshot(self.key)
        if local == remote_head:
            self.shared = local
