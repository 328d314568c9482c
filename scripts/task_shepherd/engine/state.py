"""The state that the journal folds to."""

from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from task_shepherd.engine.due import PLAN_WORKSPACE
from task_shepherd.engine.records import (
    AgentRun,
    Attempt,
    CheckRecord,
    Hold,
    Note,
    Reply,
    Ticket,
    TreeRecord,
    Workspace,
)
from task_shepherd.plan.model import REVIEWER, Document, Plan, Segment, plan_from

if TYPE_CHECKING:
    from task_shepherd.engine.kinds.base import Kind

# What precedes the first segment: the questions to settle and the worktree to make.
OPENING = Segment(id="(start)", kind="opening", title="Getting ready")


class Baseline:
    """The tree that changes are judged against, and the files accepted in another state since."""

    def __init__(self, workspace: str, tree: str) -> None:
        self.workspace = workspace
        self.tree = tree
        self.accepted: dict[str, str] = {}


class StepRecord:
    def __init__(self) -> None:
        self.attempts = 0
        # Retries spent since the step last passed or the user last resumed it.
        self.failures = 0
        self.baseline: Baseline | None = None


class Run:
    """One segment's progress."""

    def __init__(self, segment_id: str) -> None:
        self.id = segment_id
        # pending, active, done, failed or skipped
        self.state = "pending"
        self.kind: Kind | None = None
        self.ticket: Ticket | None = None
        self.attempts: list[Attempt] = []
        self.steps: dict[str, StepRecord] = {}
        self.hold: Hold | None = None
        self.replies: list[Reply] = []
        # The latest checks, passed or not.
        self.checks: tuple[CheckRecord, ...] = ()
        self.note = ""
        # The user's words on last waiving a check.
        self.waiver = ""
        self.approved_gate = ""
        self.forgiven_needs: tuple[str, ...] = ()
        # The action whose intent is recorded and whose outcome is not.
        self.acting = ""
        self.failed_action = ""
        # Done, but on work that has since reopened: "ask", then "recheck" if the user says so.
        self.stale = ""
        self.imported = False
        # The number of the event that last ended it.
        self.ended_seq = 0

    @property
    def finished(self) -> bool:
        return self.state in ("done", "failed", "skipped") and not self.stale

    @property
    def waived(self) -> bool:
        return any(check.waived for check in self.checks)

    @property
    def standing(self) -> str:
        """Its state, or for `done`: verified, self-reported, waived, imported or stale."""
        if self.state != "done":
            return self.state
        if self.stale or self.imported:
            return "stale" if self.stale else "imported"
        if self.checks:
            return "waived" if self.waived else "verified"
        # With no attempt, it was the runner's own work.
        return "self-reported" if self.attempts else "done"

    def all_tickets(self) -> dict[str, Ticket]:
        """Closed and open, by id."""
        tickets = [*(attempt.ticket for attempt in self.attempts), self.ticket]
        return {ticket.id: ticket for ticket in tickets if ticket}

    def step(self, step_id: str) -> StepRecord:
        if step_id not in self.steps:
            self.steps[step_id] = StepRecord()
        return self.steps[step_id]

    def start_afresh(self) -> None:
        """Lift the hold and restore the retries."""
        self.hold = None
        for record in self.steps.values():
            record.failures = 0


class State:
    def __init__(self) -> None:
        self.seq = 0
        # What ended before this event has been told: a ticket began then, or the user answered.
        self.told_seq = 0
        # The segments that are set aside. Replay asks at every closing, so it must not scan runs.
        self.suspended: set[str] = set()
        self.started_at = self.updated_at = 0.0
        # The plan as accepted, with the segments that `expand` added.
        self.plan = Plan({})
        self.document: Document = {}
        self.files: dict[str, str] = {}
        self.expansions: dict[str, list[Document]] = {}
        # HEAD of the workdir when the plan began; empty without git.
        self.start_commit = ""
        # The segments that work in a worktree of their own.
        self.side_by_side: frozenset[str] = frozenset()
        self.runs: dict[str, Run] = {}
        self.workspaces: dict[str, Workspace] = {}
        self.trees: dict[str, TreeRecord] = {}
        # By workspace: the tree as the last step left it, to notice changes between steps.
        self.resting: dict[str, Baseline] = {}
        # By command and tree content.
        self.passes: dict[tuple[str, str], CheckRecord] = {}
        # Untracked files that checks made, which are nobody's uncommitted work.
        self.byproducts: set[str] = set()
        self.notes: list[Note] = []
        self.notes_added = 0
        self.replies: list[Reply] = []
        self.implementer = ""
        # The conversation that last took a step.
        self.session = ""
        self.agent_runs: list[AgentRun] = []
        # The user's choices for this run, such as a budget or the authority to merge.
        self.settings: dict[str, Any] = {}
        self.declined: set[str] = set()
        self.notified: set[str] = set()

    def segment(self, segment_id: str) -> Segment:
        return OPENING if segment_id == OPENING.id else self.plan.segments[segment_id]

    def run(self, segment_id: str) -> Run:
        if segment_id not in self.runs:
            self.runs[segment_id] = Run(segment_id)
        return self.runs[segment_id]

    def finished(self, segment_id: str) -> bool:
        return segment_id in self.runs and self.runs[segment_id].finished

    def kind(self, segment_id: str) -> "Kind":
        run = self.run(segment_id)
        if run.kind is None:
            module = import_module(f"task_shepherd.engine.kinds.{self.kind_name(segment_id)}")
            run.kind = module.KIND(self, run)
        return run.kind

    def kind_name(self, segment_id: str) -> str:
        segment = self.segment(segment_id)
        if segment.kind != "work":
            return segment.kind
        if segment.role == REVIEWER:
            return "reviewer"
        return "parallel" if segment_id in self.side_by_side else "work"

    @property
    def tickets(self) -> list[Ticket]:
        return [run.ticket for run in self.runs.values() if run.ticket]

    @property
    def attempts(self) -> list[Attempt]:
        return [attempt for run in self.runs.values() for attempt in run.attempts]

    @property
    def worktree(self) -> Workspace | None:
        return self.workspaces.get(PLAN_WORKSPACE)

    def accept(self, document: Document) -> None:
        self.document = document
        entries = (
            list(self._entries(document["segments"])) if self.expansions else document["segments"]
        )
        self.plan = plan_from({**document, "segments": entries})
        for segment in self.plan.segments.values():
            if segment.imported_done and self.run(segment.id).state == "pending":
                run = self.run(segment.id)
                run.state, run.imported = "done", True

    def expand(self, after: str, entries: list[Document], side_by_side: Iterable[str] = ()) -> None:
        """Add segments, given as document entries, behind one that planned them."""
        self.expansions[after] = entries
        self.side_by_side |= frozenset(side_by_side)
        self.accept(self.document)

    def _entries(self, entries: list[Document]) -> Iterable[Document]:
        """Whatever follows a segment that was expanded also follows all that it added."""
        before: list[str] = []
        for entry in entries:
            needs = entry.get("needs", before)
            added = [each["id"] for need in needs for each in self.expansions.get(need, ())]
            yield (
                {**entry, "needs": [*needs, *added], "names_needs": "needs" in entry}
                if added
                else entry
            )
            yield from self.expansions.get(entry["id"], ())
            before = [entry["id"]]
