"""A segment that lists its items, waits for them, and then answers for them all."""

from collections import Counter
from collections.abc import Sequence
from typing import TypedDict

from task_shepherd.engine import items, steering
from task_shepherd.engine.due import Ask, Due, End, Facts, Step
from task_shepherd.engine.kind import Kind
from task_shepherd.engine.names import Action, Attempts, Nothing, Question
from task_shepherd.engine.records import Answer, Outcome
from task_shepherd.engine.state import ItemList
from task_shepherd.plan.model import Check, Source
from task_shepherd.text import bullets, counted, first_of, joined, one_line


class ListArgs(TypedDict):
    source: Source
    batch: int
    skip_passing: bool


class Listed(TypedDict):
    batches: dict[str, Sequence[str]]
    # The items that were left out, since their checks already pass.
    passing: list[str]


LIST: Action[ListArgs, Listed] = Action("list_items")
NO_ITEMS: Question[Attempts, Nothing] = Question("no-items", ("resume", "skip"))
ITEMS_FAILED: Question[Attempts, Nothing] = Question("items-failed", ("resume", "skip"))
_FAILURES_SHOWN = 10


class Foreach(Kind):
    def start(self) -> None:
        self.passing: list[str] = []
        self.listings = 0

    def reopen(self) -> None:
        """The list stands, unless it was empty."""
        if self.state.items.get(self.id) == []:
            self.state.set_items(self.id, None)

    def due(self) -> Due:
        segment = self.segment
        if self.id not in self.state.items:
            args = ListArgs(
                source=segment.foreach, batch=segment.batch, skip_passing=segment.skip_passing
            )
            return LIST(args, f"listing the items of {self.id}")
        if not self.state.items[self.id] and not self.passing:
            return self._empty()
        if failed := items.failed(self.state, self.id):
            return self._some_failed(failed)
        return End(note=self._summary())

    def _empty(self) -> Ask | End:
        source = self.segment.foreach
        why = "`items` is empty"
        if "files" in source:
            why = f"no file matches {', '.join(source['files'])}"
        elif "run" in source:
            why = f"this command printed none: {source['run']}"
        text = f"{self.id} has no items, since {why}"
        if self.segment.on_error.then == "continue":
            return End("skipped", text)
        advice = "Resuming makes the list again, and skipping goes on without it."
        return NO_ITEMS(f"{text}\n{advice}", {"attempts": self.listings})

    def _some_failed(self, failed: list[str]) -> Ask | End:
        progress = self.state.progress
        why = {each: progress[each].note.removesuffix(progress[each].leftovers) for each in failed}
        lines = [f"{each}: {one_line(text)[:200]}" for each, text in why.items()]
        text = f"{self._summary()}\n{bullets(first_of(lines, _FAILURES_SHOWN))}"
        if self.segment.on_error.then == "continue":
            return End("failed", f"{text}\nReopening {self.id} tries all that failed again.")
        advice = "Resuming tries all that failed again, and skipping goes on without them."
        attempts = sum(len(progress[each].attempts) for each in failed)
        return ITEMS_FAILED(f"{self.id} has {text}\n{advice}", {"attempts": attempts})

    def _counts(self) -> Counter[str]:
        counts = Counter[str]()
        for each in self.state.items.get(self.id, ()):
            counts[self.state.progress[each].state] += len(self.state.segment(each).items)
        return counts

    def _summary(self) -> str:
        counts = self._counts()
        told = [f"{count:,} {state}" for state, count in sorted(counts.items())]
        passing = f"{len(self.passing):,} left out as already passing" if self.passing else ""
        total = counted(counts.total() + len(self.passing), "item")
        return f"{total}: {joined(', ', *told, passing)}."

    def acted(self, outcome: Outcome) -> None:
        if (listed := LIST.result(outcome)) is not None:
            self.passing, self.listings = listed.get("passing", []), self.listings + 1
            made = ItemList(**LIST.args(outcome), batches=listed.get("batches", {}))
            self.state.set_items(self.id, made)
            items.place(self.state)
            # Its turn comes again after its items'.
            self.progress.state = "pending"

    def answered(self, answer: Answer) -> None:
        self.reopen()
        steering.retry_items(self.state, self.id, items.failed(self.state, self.id), answer.note)

    def checks(self, step: Step) -> list[Check]:
        return []

    def status(self) -> Facts:
        return {"item_counts": dict(self._counts()), "left_out": self.passing}
