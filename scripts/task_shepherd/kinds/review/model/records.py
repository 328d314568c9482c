"""What a review records: findings, what was advised and decided on each, and their rounds."""

from collections.abc import Mapping, Sequence
from typing import Final, Literal, NamedTuple

from task_shepherd.engine.events import Via
from task_shepherd.text import joined

Severity = Literal["important", "nit"]
# `pass` in results and in JSON.
Lens = Literal["bug", "security", "compliance", "scope"]
Resolution = Literal["accept", "reject", "modify", "defer"]
Decider = Literal["user", "shepherd", "runner"]
ReviewVerdict = Literal["PASS", "FAIL", "NEEDS_HUMAN"]
# `once` ends a review of a single round. Empty while the rounds go on.
StopReason = Literal["", "clean", "thrash", "cap", "user", "once"]
FlagAnswer = Literal["", "approve", "decline"]
# What a fix's diff holds, by category: the files, each with what was seen in it.
Seen = Mapping[str, Sequence[str]]
USER: Final = "user"
SHEPHERD: Final = "shepherd"
RUNNER: Final = "runner"


class Finding(NamedTuple):
    id: str
    title: str
    severity: Severity
    lens: Lens
    body: str = ""
    file: str = ""
    line: int = 0
    repeats: str = ""
    reverses: str = ""
    new_argument: str = ""
    # The house rule that it breaches.
    rule: str = ""

    @property
    def is_defect(self) -> bool:
        return self.lens == "bug" or self.lens == "security"

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.file and self.line else self.file

    @property
    def headline(self) -> str:
        return joined(" ", self.id, self.title, self.file and f"({self.place})")

    @property
    def identity(self) -> tuple[str, str]:
        return self.file.removeprefix("./"), self.title.casefold().rstrip(".!")


class Advice(NamedTuple):
    """The implementer's recommendation, or what the shepherd would decide."""

    action: Resolution | Literal["escalate"]
    reason: str
    unsure: bool = False
    verified: bool = True
    # The categories of change that the fix means.
    touches: Sequence[str] = ()


class Decision(NamedTuple):
    action: Resolution
    by: Decider
    reason: str = ""
    via: Via | Literal[""] = ""


class Entry:
    """One line of the ledger."""

    def __init__(self, finding: Finding, blocking: bool, segment: str = "") -> None:
        self.finding = finding
        # The review that found it, since each review numbers its findings from 1.1.
        self.segment = segment
        # False for a nit, which needs no decision unless the user promotes it.
        self.blocking = blocking
        self.recommendation: Advice | None = None
        self.decision: Decision | None = None
        # The earlier finding that this one repeats or reverses.
        self.earlier: Entry | None = None
        # What the shepherd proposed, and why the runner sent that to the user.
        self.proposal: Advice | None = None
        self.escalated: Sequence[str] = ()
        # A fix step that was given this finding has passed.
        self.fixed = False

    @property
    def headline(self) -> str:
        return joined(" ", self.segment, self.finding.headline)

    @property
    def action(self) -> Resolution | Literal[""]:
        return self.decision.action if self.decision else ""

    @property
    def accepted(self) -> bool:
        return self.action == "accept" or self.action == "modify"

    @property
    def turned_down(self) -> bool:
        return self.action == "reject" or self.action == "defer"

    @property
    def undecided(self) -> bool:
        return self.blocking and self.decision is None

    @property
    def to_fix(self) -> bool:
        return self.accepted and not self.fixed


class Flag(NamedTuple):
    """What the runner saw in a fix's diff that only the user may allow."""

    seen: Seen
    commit: str
    answer: FlagAnswer = ""
    note: str = ""


class Exchange(NamedTuple):
    """A question to the implementer about a round's findings."""

    by: Decider
    question: str
    answer: str | None = None


class Round:
    def __init__(self, number: int, ticket: str, commit: str, content: str) -> None:
        self.number = number
        # The reviewer's ticket, and the commit and tree that it reviewed.
        self.ticket = ticket
        self.commit = commit
        self.content = content
        self.skill = ""
        self.summary = ""
        self.entries: list[Entry] = []
        self.dropped_nits = 0
        # What was seen of thrash, in words.
        self.thrash: list[str] = []
        self.exchanges: list[Exchange] = []
        self.evidence_requests = 0
        # HEAD after the round's fix, and whether the fix changed the tree.
        self.fix_commit = ""
        self.fixes = 0
        self.fix_changed = False
        self.flags: list[Flag] = []
        # The user declined the last flag, and the implementer has yet to undo that.
        self.take_out = False
        # Only a reviewer segment gives one.
        self.verdict: ReviewVerdict | Literal[""] = ""
        self.closed = False

    @property
    def undecided(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.undecided]

    @property
    def for_shepherd(self) -> list[Entry]:
        return [entry for entry in self.undecided if not entry.escalated]

    @property
    def unanswered(self) -> list[Exchange]:
        return [exchange for exchange in self.exchanges if exchange.answer is None]
