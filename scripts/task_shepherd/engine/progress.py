"""How far one segment has come, and what its attempts add up to."""

from collections.abc import Sequence
from typing import Generic, Literal, TypeVar, get_args

from task_shepherd.engine.due import Ending
from task_shepherd.engine.events import Caution, CautionKind, Proof, StaleChoice
from task_shepherd.engine.records import (
    Attempt,
    CheckRecord,
    Hold,
    Reply,
    Ticket,
)

T = TypeVar("T")
SegmentState = Literal["pending", "active"] | Ending
# A segment's state as people are shown it: `done` is told apart by what stands behind it.
Label = SegmentState | Literal["verified", "self-reported", "waived", "imported", "stale"]

_WEAKEST_FIRST = ("unproven", "unknown", "proven")
_UNCHECKED: Proof = {"label": "unknown", "reason": "no proof was tried"}


def is_prose(path: str) -> bool:
    name, _, suffix = path.lower().partition(".")
    if name.rpartition("/")[2] in ("changelog", "changes", "news", "readme"):
        return suffix in ("md", "rst", "txt", "")
    return name.startswith("docs/") and suffix in ("md", "rst")


class Baseline:
    """The tree that changes are judged against, and the files accepted in another state since."""

    def __init__(self, workspace: str, tree: str) -> None:
        self.workspace = workspace
        self.tree = tree
        self.accepted: dict[str, str] = {}
        # Those of them that changed while none of the step's tickets was open.
        self.between_tickets: set[str] = set()


class StepRecord:
    def __init__(self) -> None:
        self.attempts = 0
        # Retries spent since the step last passed or the user last resumed it.
        self.failures = 0
        self.baseline: Baseline | None = None


class _Noted(Generic[T]):
    """An attribute whose changes are listed, so that `State` need not scan every segment."""

    def __init__(self, default: T) -> None:
        self._default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, progress: "SegmentProgress", owner: type) -> T:
        value: T = progress.__dict__.get(self._name, self._default)
        return value

    def __set__(self, progress: "SegmentProgress", value: T) -> None:
        progress.__dict__[self._name] = value
        progress.changed_ids.append(progress.id)


class SegmentProgress:
    """How far one segment has come. The defaults are the class's, so that a long plan is cheap."""

    state: _Noted[SegmentState] = _Noted("pending")
    # False for one that has yet to begin, or that ended with nothing done.
    begun = False
    ticket: _Noted[Ticket | None] = _Noted(None)
    hold: Hold | None = None
    # The latest checks, passed or not.
    checks: tuple[CheckRecord, ...] = ()
    note = ""
    # The user's words on last waiving a check.
    waiver = ""
    approved_gate = ""
    forgiven_needs: tuple[str, ...] = ()
    # The action whose intent is recorded and whose outcome is not.
    acting = ""
    failed_action = ""
    # Done, but on work that has since reopened: "ask", then "recheck" if the user says so.
    stale: _Noted[StaleChoice | None] = _Noted(None)
    # The step whose checks ran before it began, and their results. Later attempts keep these.
    checked_start = ""
    start_checks: tuple[CheckRecord, ...] = ()
    # One of its checks has already failed on a final tree.
    broke = False
    # Its last step had nothing to do, so its checks say nothing of it.
    was_idle = False
    # How many of its attempts came before the user last undid it.
    undone = 0
    # What became of the changes that it left when it was skipped or failed.
    leftovers = ""
    # How many of its attempts came before its unfinished changes were last set aside.
    cleared = 0
    # The failed batch that its item was in, and the files of that batch's work that it was given.
    # None until that has been tried.
    batch = ""
    carried: Sequence[str] | None = None
    imported = False
    # The number of the event that last ended it.
    ended_seq = 0

    def __init__(self, segment_id: str, changed_ids: list[str], place: int) -> None:
        # `place` is its position in `State.progress`, and `changed_ids` is the state's own list.
        self.id, self.changed_ids, self.place = segment_id, changed_ids, place
        self.attempts: list[Attempt] = []
        self.steps: dict[str, StepRecord] = {}
        self.replies: list[Reply] = []

    @property
    def finished(self) -> bool:
        return self.state not in ("pending", "active") and not self.stale

    @property
    def waived(self) -> bool:
        return any(check.waived for check in self.checks)

    @property
    def label(self) -> Label:
        if self.state != "done":
            return self.state
        if self.stale or self.imported:
            return "stale" if self.stale else "imported"
        if self.was_idle and not self.waived:
            return "done"
        if self.checks:
            return "waived" if self.waived else "verified"
        # With no attempt, it was the runner's own work.
        return "self-reported" if self.attempts else "done"

    @property
    def accepted_attempts(self) -> list[Attempt]:
        """The attempts whose work stands: those that were done, since any undo."""
        return [each for each in self.attempts[self.undone :] if each.outcome == "done"]

    @property
    def proof(self) -> Proof | None:
        """The weakest proof of the changes that stand, so that no later one hides behind the first.

        Where several differ, the reason names the ticket that it is about.
        """
        accepted = self.accepted_attempts
        first = next((each.proof for each in accepted if each.proof), None)
        proofs = {each.ticket.id: each.proof or _UNCHECKED for each in accepted if each.changed}
        if not (first and proofs):
            return first
        # No check can be expected to need a changelog entry.
        prose = [at.ticket.id for at in accepted if at.changed and all(map(is_prose, at.changed))]
        code = [proof for ticket, proof in proofs.items() if ticket not in prose]
        if prose and code and all(each["label"] == "proven" for each in code):
            reason = f"{code[0]['reason']}; the rest changed only documents"
            return {"label": "proven", "reason": reason}
        ticket, weakest = min(proofs.items(), key=lambda at: _WEAKEST_FIRST.index(at[1]["label"]))
        if all(each["label"] == weakest["label"] for each in proofs.values()):
            return weakest
        return {"label": weakest["label"], "reason": f"in {ticket}, {weakest['reason']}"}

    @property
    def cautions(self) -> list[Caution]:
        """Those of its accepted attempts, each once, the most serious first."""
        found = {each["text"]: each for at in self.accepted_attempts for each in at.cautions}
        if self.leftovers:
            # The whole command would be cut or wrapped in a list.
            text, way_back, _ = self.leftovers.partition("To get them back:")
            pointer = "`shepherd diff` says how to get them back." if way_back else ""
            found[text] = {"kind": "leftovers", "text": text + pointer}
        return sorted(found.values(), key=lambda each: get_args(CautionKind).index(each["kind"]))

    def all_tickets(self) -> dict[str, Ticket]:
        """Its closed tickets and its open one, by id."""
        tickets = [*(attempt.ticket for attempt in self.attempts), self.ticket]
        return {ticket.id: ticket for ticket in tickets if ticket}

    def step(self, step_id: str) -> StepRecord:
        """The record of a step, which is blank if the step has never begun."""
        return self.steps.get(step_id) or StepRecord()

    def start_afresh(self) -> None:
        """Lift the hold and restore the retries."""
        self.hold = None
        for record in self.steps.values():
            record.failures = 0
