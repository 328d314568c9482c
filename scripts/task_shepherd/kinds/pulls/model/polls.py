"""What the polls of one pull request have found, and when the next is due."""

from collections.abc import Sequence
from typing import NamedTuple

from task_shepherd.kinds.pulls.model.feedback import PullItem, PullSummary, obstacles
from task_shepherd.kinds.pulls.model.follow_names import Polled

_QUICK_POLLS = 3
_POLLS_UNTIL_IDLE = 6
QUIET_DAYS = 14


class Pace(NamedTuple):
    """Seconds between polls."""

    fixing: float = 45
    pending: float = 180
    idle: float = 600


class Watch:
    def __init__(self) -> None:
        self.pull: PullSummary | None = None
        self.items: list[PullItem] = []
        self.passed: Sequence[str] = ()
        # The CI runs in which a job is still going.
        self.busy: Sequence[str] = ()
        self.standing_authority = False
        self.pace = Pace()
        # Of all the above. A poll that finds the same records nothing more.
        self.digest = ""
        self.polls = self.unchanged = self.quick_polls = 0
        self.polled_at = self.changed_at = 0.0
        # The head with its passed checks, since when it has had those, and for how long at the
        # last poll.
        self._green: tuple[str, Sequence[str]] = ("", ())
        self._green_since = self._green_for = 0.0

    def polled(self, data: Polled, at: float) -> None:
        self.polls, self.polled_at = self.polls + 1, at
        self.quick_polls = max(0, self.quick_polls - 1)
        if data and (green := (data["standing"]["head"], data["passed"])) != self._green:
            self._green, self._green_since = green, at
        self._green_for = at - self._green_since
        if not data:
            self.unchanged += 1
            return
        self.digest, self.unchanged, self.changed_at = data["digest"], 0, at
        self.saw(data["standing"])
        self.pace = Pace(*data["pace"])
        self.items = [PullItem(**item) for item in data["items"]]
        self.passed, self.busy = data["passed"], data["busy"]
        self.standing_authority = data["standing_authority"]

    def saw(self, pull: PullSummary) -> None:
        # Some released journals lack this count.
        self.pull = {**pull, "unresolved_threads": pull.get("unresolved_threads", 0)}

    def outdate(self, at: float = 0) -> None:
        """Have the next poll come soon after `at`, and be read in full."""
        self.digest, self.polled_at, self.unchanged = "", at, 0
        self.quick_polls = _QUICK_POLLS

    @property
    def current(self) -> PullSummary | None:
        return self.pull if self.digest else None

    @property
    def is_steady(self) -> bool:
        """Whether two polls, some time apart, saw the same checks pass.

        Just after a push, one quick check may have passed while the others do not exist yet.
        """
        return self._green_for >= self.pace.fixing

    @property
    def next_poll_at(self) -> float:
        return self.polled_at and self.polled_at + self._interval()

    def _interval(self) -> float:
        if self.unchanged >= _POLLS_UNTIL_IDLE:
            return self.pace.idle
        computing = self.pull is not None and self.pull["mergeability"] == "unknown"
        settling = self.pull is not None and not self.is_steady and not obstacles(self.pull)
        return self.pace.fixing if self.quick_polls or computing or settling else self.pace.pending

    @property
    def abandoned(self) -> bool:
        return self.unchanged > 0 and self.polled_at - self.changed_at > QUIET_DAYS * 86400
