"""One round on how the code reads, in which every finding is decided, however small."""

from collections.abc import Sequence

from task_shepherd.kinds.review.model.records import Entry, Finding, Round
from task_shepherd.kinds.review.model.review import Review


class Clarity(Review):
    def earlier(self) -> Sequence[Entry]:
        """Those of the code review before it, whose decisions still hold."""
        reviews = [
            k
            for k in self.state.kinds(Review)
            if type(k) is Review and k.progress.finished and k.progress.begun
        ]
        return self.entries or (reviews[-1].entries if reviews else [])

    def needs_decision(self, finding: Finding) -> bool:
        return True

    def judge(self, found: Round, before: list[Round]) -> None:
        """One round cannot thrash, and there is no cap on nits."""

    def reason_to_stop(self, last: Round) -> str:
        return "once" if last.fixes or last.undecided else "clean"
