"""The journal's format: every event, and the records that events carry.

These keys are released. A key whose value is empty is not written, and the fold supplies it again.
"""

from collections.abc import Mapping, Sequence
from typing import (
    Literal,
    NamedTuple,
    Required,
    TypedDict,
    TypeVar,
    cast,
    get_args,
    get_type_hints,
)

from task_shepherd.engine.due import Actor, Ending, Facts, Verb
from task_shepherd.plan.model import Document, Role

FORMAT_VERSION = 1
# A plan keeps the steps and the requests' wording of the edition that began it. The first release
# recorded none, and is edition 1.
EDITION = 3

# File digests by path. An empty digest stands for a file that is not there.
Files = Mapping[str, str]
# How the user's words arrived: typed at a terminal, passed on by an agent, or in a comment on the
# forge. "ci" marks what a CI job records of its own accord.
Via = Literal["terminal", "relayed", "comment", "ci"]
AttemptOutcome = Literal["done", "refused", "error", "blocked", "suspended"]
CheckOutcome = Literal["passed", "failed", "timed out", "not found"]
# What becomes of finished work when something that it rests on changes.
StaleChoice = Literal["ask", "recheck", "redo"]
# The most serious first.
CautionKind = Literal[
    "nothing-changed", "fewer-tests", "tests-changed", "setup-changed", "skip-added", "early-exit",
    "suppression", "placeholder", "known-failures", "blocker", "risk", "leftovers",
    "others-changes", "not-stored", "hooks",
]  # fmt: skip


class Caution(TypedDict):
    """Something that the runner saw and a person should know."""

    kind: CautionKind
    text: str


class Proof(TypedDict):
    """Whether the checks show that a step's change did the task, and why the runner says so."""

    label: Literal["proven", "unproven", "unknown"]
    reason: str


class Counts(TypedDict):
    """What a check's output says of its tests."""

    passed: int
    failed: int
    skipped: int
    # The names of those that failed, as far as the output gives them.
    failing: Sequence[str]


class StoredStep(TypedDict, total=False):
    id: Required[str]
    brief: str
    role: Role
    actor: Actor
    writes: bool
    committed: bool
    result: str
    workspace: str
    facts: Facts


class StoredCheck(TypedDict, total=False):
    run: Required[str]
    outcome: Required[CheckOutcome]
    exit_code: Required[int | None]
    seconds: Required[float]
    output: Required[str]
    log: Required[str]
    tree: Required[str]
    flaky: bool
    reused: bool
    waived: bool
    commit: str
    counts: Counts | None
    counts_before: Counts | None
    known_failures: bool
    objection: str


class StoredWorkspace(TypedDict, total=False):
    root: Required[str]
    workdir: Required[str]
    branch: str
    base: str
    base_ref: str
    head: str


class StoredAgentRun(TypedDict, total=False):
    ticket: Required[str]
    segment: Required[str]
    role: Required[str]
    host: Required[str]
    ended_at: Required[float]
    seconds: Required[float]
    session: str
    model: str
    cost: float | None
    tokens: int | None
    outcome: str
    transcript: str


class _Event(TypedDict, total=False):
    """The journal adds these two as it writes an event."""

    seq: int
    at: float


class _SegmentEvent(_Event):
    segment: str


class Said(TypedDict, total=False):
    note: str
    via: Required[Via]
    # The login of a comment's author.
    by: str


class _PlanEvent(_Event, total=False):
    document: Required[Document]
    files: Required[dict[str, str]]
    side_by_side: Sequence[str]


class PlanStarted(_PlanEvent, total=False):
    type: Required[Literal["plan_started"]]
    version: Required[int]
    edition: int
    commit: str


class PlanChanged(_PlanEvent, total=False):
    type: Required[Literal["plan_changed"]]
    cause: Required[Literal["approved", "checks added"]]
    # The segments whose finished work the edit may have outdated.
    edited: Sequence[str]


# New text, or the start and end of a stretch of the old.
Piece = str | Sequence[int]


class PlanEdited(_Event, total=False):
    """`PlanChanged` for a long plan, as the difference from the plan before it.

    It has a type of its own so that the first release, which cannot apply it, asks for an upgrade.
    """

    type: Required[Literal["plan_edited"]]
    cause: Required[Literal["approved", "checks added"]]
    edited: Sequence[str]
    pieces: Required[Sequence[Piece]]
    # Of the text that the pieces make.
    checksum: Required[int]


class StartingPoint(TypedDict, total=False):
    commit: str
    # The checkpoint that the step is judged from. Only its first ticket has one.
    tree: str
    # What others changed since its last ticket closed.
    foreign: Files


class TicketBegun(_SegmentEvent, StartingPoint, total=False):
    type: Required[Literal["ticket_begun"]]
    step: Required[StoredStep]
    agent: str
    session: str
    driven: bool


class TicketClaimed(_SegmentEvent, total=False):
    type: Required[Literal["ticket_claimed"]]
    ticket: Required[str]
    agent: str
    session: str


class CheckResults(TypedDict, total=False):
    checks: Sequence[StoredCheck]
    # The untracked files that the checks made.
    byproducts: Sequence[str]


class Evidence(CheckResults, total=False):
    """What the runner saw as a ticket closed."""

    violations: Sequence[str]
    advice: Sequence[str]
    strays: Sequence[str]
    cautions: Sequence[Caution]
    proof: Proof
    # The step's own changes: the digests after and before them, and the lines added and removed.
    changed: Files
    before: Files
    lines: Sequence[int]
    commit: str
    content: str
    checkpoint: str
    # The same checkpoint, where protected files are watched from it until the next step.
    tree: str
    # The digests that wrongly changed protected files should have.
    restore: Files


class TicketClosed(_SegmentEvent, Evidence, total=False):
    type: Required[Literal["ticket_closed"]]
    ticket: Required[str]
    outcome: Required[AttemptOutcome]
    note: str
    result: Facts
    remember: str
    # Rulings, recorded so that no later rule judges this attempt again: the kind's own, and
    # who may answer the agent's questions. The first release recorded neither.
    ruling: Facts
    answerer: Literal["shepherd", "user"]


class SegmentEnded(_SegmentEvent, total=False):
    type: Required[Literal["segment_ended"]]
    state: Required[Ending]
    note: str


class SegmentSuspended(_SegmentEvent):
    type: Literal["segment_suspended"]


class SegmentReopened(_SegmentEvent, Said, total=False):
    type: Required[Literal["segment_reopened"]]
    later: Required[StaleChoice]
    # By `revise`: the note becomes part of the task, and the work so far stands.
    revises: bool


class WorkUndone(_Event, Said, total=False):
    type: Required[Literal["work_undone"]]
    # The one that the user named comes first.
    segments: Required[Sequence[str]]
    # The digests that the files were put back to, and the ref that keeps what they held.
    files: Files
    saved: str
    # Where the plan's branch is now, if it was moved.
    head: str


class UserAnswered(_Event, Said, total=False):
    type: Required[Literal["user_answered"]]
    verb: Required[Verb]
    segment: str
    # The request's id, reason, text and facts, and whether the segment's kind had asked it.
    request: str
    reason: str
    asked: str
    facts: Facts
    to_kind: bool
    reading: Facts
    comment: str


class UserNotified(_Event, total=False):
    type: Required[Literal["user_notified"]]
    requests: Sequence[str]


StopReason = Literal["complete", "needs-user", "limit", "error", "signal", "killed"]


class DriverStarted(_Event, total=False):
    type: Required[Literal["driver_started"]]
    arguments: Sequence[str]
    # When the run began: the same in all its plans, and in a run that takes it up after a kill.
    since: float


class DriverStopped(_Event, total=False):
    type: Required[Literal["driver_stopped"]]
    reason: Required[StopReason]
    note: str


class ActionStarted(_SegmentEvent, total=False):
    type: Required[Literal["action_started"]]
    name: Required[str]
    args: Facts


class ActionResult(TypedDict, total=False):
    data: Facts
    error: str
    # The snapshot after it, and the files that a merge or rebase brought in.
    tree: str
    moved: Files


class ActionEnded(_SegmentEvent, ActionResult, total=False):
    type: Required[Literal["action_ended"]]
    name: Required[str]
    args: Facts


class ChecksRan(_SegmentEvent, CheckResults):
    type: Literal["checks_ran"]


class TreeSeen(_Event, total=False):
    type: Required[Literal["tree_seen"]]
    id: Required[str]
    head: str
    git: str
    parent: str
    files: Files
    rules: Mapping[str, str]


class NoteAdded(_Event, Said):
    type: Literal["note_added"]


class NoteDropped(_Event, Said):
    type: Literal["note_dropped"]
    id: int


class SettingRecorded(_Event, Said):
    type: Literal["setting_recorded"]
    key: str
    value: object


Parting = Literal["with", "without"]
# Writing: it has steps left that make its change. Judging: reviews may still alter that.
Stage = Literal["writing", "judging", "settled", "abandoned", "merged"] | Parting


class Lower(TypedDict):
    """The plan that this one is stacked on."""

    plan: str
    # Tells it from a later plan of the same name.
    started: float
    stage: Stage
    # What has become of it, if that is unusual.
    why: str
    branch: str
    # Its last accepted commit. Empty while it has no work.
    commit: str
    pushed: bool
    # The remote had its branch, and no longer does.
    deleted: bool
    # Where its work begins, and the base that it is meant for or was merged into.
    fork: str
    ref: str
    # This plan's own work has been merged too.
    both_merged: bool


class LowerSeen(_Event):
    type: Literal["lower_seen"]
    lower: Lower


class AgentRan(_Event):
    type: Literal["agent_ran"]
    run: StoredAgentRun


class JournalRepaired(_Event, Said):
    type: Literal["journal_repaired"]


class PlanArrived(_Event, total=False):
    """`pull` took the plan up on another machine."""

    type: Required[Literal["arrived"]]
    sender: str
    receiver: str
    # By workspace: its root and its workdir on this machine.
    places: Mapping[str, Sequence[str]]
    # The address of each of this clone's remotes.
    remotes: Mapping[str, str]
    # The user of this clone had turned the sandbox on, which no other machine can take back.
    sandbox: bool


Event = (
    PlanStarted | PlanChanged | TicketBegun | TicketClaimed | TicketClosed | SegmentEnded
    | SegmentSuspended | SegmentReopened | UserAnswered | UserNotified | ActionStarted | ActionEnded
    | ChecksRan | TreeSeen | NoteAdded | NoteDropped | SettingRecorded | AgentRan | JournalRepaired
    | WorkUndone | PlanArrived | DriverStarted | DriverStopped | LowerSeen
)  # fmt: skip
# As a line of the journal has it.
StoredEvent = Event | PlanEdited

_Shape = TypeVar("_Shape")
# For these, an empty value means something other than no value.
_KEPT_WHEN_EMPTY = ("value", "rules")


def event_shapes() -> dict[str, type]:
    """Each event's TypedDict, by its `type`."""
    return {get_args(get_type_hints(each)["type"])[0]: each for each in get_args(StoredEvent)}


def without_empty(event: StoredEvent) -> dict[str, object]:
    """The event as it is written to the journal."""
    return {
        key: value
        for key, value in event.items()
        if value or type(value) in (int, float) or key in _KEPT_WHEN_EMPTY
    }


def add(event: Mapping[str, object], part: Mapping[str, object]) -> None:
    """Add to an event the keys of one of its base TypedDicts, which mypy's `update` refuses."""
    cast(dict[str, object], event).update(part)


def as_json(record: object, shape: type[_Shape]) -> _Shape:
    """The attributes of a record that the TypedDict `shape` names, so none leaks by accident."""
    return cast(_Shape, {key: getattr(record, key) for key in shape.__annotations__})


def sparse(record: NamedTuple, shape: type[_Shape]) -> _Shape:
    """As `as_json`, without the fields that have their default value."""
    values = ((key, getattr(record, key)) for key in shape.__annotations__)
    defaults = record._field_defaults
    return cast(_Shape, {k: v for k, v in values if k not in defaults or v != defaults[k]})
