"""Which items have been dealt with, which an agent may take, and which are the user's."""

from collections import Counter
from collections.abc import Iterable, Sequence

from task_shepherd.kinds.pulls.model.batch import Verdict
from task_shepherd.kinds.pulls.model.feedback import CHECK, Item

REPAIR_CYCLES = 3


class Triage:
    def __init__(self) -> None:
        self.handled: dict[str, Sequence[str]] = {}
        # The user's words, by the version of each item that they have handed to the agent.
        self.cleared: dict[str, str] = {}
        self.raised: list[Verdict] = []
        # By check name: the fixes pushed since it last passed, and the retries on this head.
        self.cycles: Counter[str] = Counter()
        self.retried: set[str] = set()
        self.to_retry: list[Item] = []

    def for_agent(self, items: Iterable[Item]) -> list[Item]:
        return [item for item in items if not self._why_users(item)]

    def for_user(self, items: Iterable[Item]) -> list[Verdict]:
        reserved = (Verdict(item, "escalate", self._why_users(item)) for item in items)
        return [*self.raised, *(verdict for verdict in reserved if verdict.text)]

    def _why_users(self, item: Item) -> str:
        if item.version in self.cleared:
            return ""
        if item.outsiders:
            return f"Written by {', '.join(item.outsiders)}: neither a member nor listed in `bots`."
        if item.kind == CHECK and self.cycles[item.place] >= REPAIR_CYCLES:
            return f"It still fails after {REPAIR_CYCLES} repair cycles."
        return ""

    def close(self, verdicts: Sequence[Verdict], pushed: bool) -> None:
        self.raised = [each for each in verdicts if each.action == "escalate"]
        self.leave(each.item for each in verdicts if each.action != "escalate")
        if pushed:
            self.new_head()
        checks = [each for each in verdicts if each.item.kind == CHECK]
        self.cycles.update({each.item.place for each in checks if each.action == "fix"})
        # A push runs every job again by itself.
        flaky = [] if pushed else [each.item for each in checks if each.action == "retry"]
        self.to_retry += flaky
        self.retried.update(item.place for item in flaky)

    def new_head(self) -> None:
        self.retried, self.to_retry = set(), []

    def passed(self, names: Iterable[str], failures: Iterable[Item]) -> None:
        for name in set(names) - {item.place for item in failures}:
            self.cycles.pop(name, None)

    def leave(self, items: Iterable[Item]) -> None:
        self.handled.update({item.id: item.fingerprints for item in items})

    def clear(self, items: Iterable[Item], words: str) -> None:
        for item in items:
            self.cleared[item.version] = words
            self.cycles.pop(item.place, None)
