"""What has happened in a plan, as frozen values."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from task_shepherd.engine.due import Facts, Step, Verb
from task_shepherd.engine.events import (
    AttemptOutcome,
    Caution,
    CheckOutcome,
    Counts,
    Files,
    Proof,
    Via,
)

HoldReason = Literal["failed", "blocked", "question", "declined", "action"]


class CheckRecord(NamedTuple):
    run: str
    outcome: CheckOutcome
    exit_code: int | None
    seconds: float
    # The end of the output, and the whole of it by path from the plan directory.
    output: str
    log: str
    # The content that the check left behind, which is what it is evidence for.
    tree: str
    flaky: bool = False
    reused: bool = False
    waived: bool = False
    # HEAD, for a command that calls git and so may depend on it.
    commit: str = ""
    # What its output says of its tests, and said on the tree that the step started from.
    counts: Counts | None = None
    counts_before: Counts | None = None
    # It failed, and counts as passed since only tests that failed at the start still do.
    known_failures: bool = False
    # What the runner adds: why it failed though it exited 0, or the likely cause of its failure.
    objection: str = ""

    @property
    def passed(self) -> bool:
        return self.outcome == "passed"


class Ticket(NamedTuple):
    segment: str
    step: Step
    attempt: int
    begun_at: float
    commit: str = ""
    # The host's id of the agent that took it, and of the conversation that began it.
    agent: str = ""
    session: str = ""
    # Begun by `shepherd run`.
    driven: bool = False

    @property
    def id(self) -> str:
        return f"{self.step.id}@{self.attempt}"


class Attempt(NamedTuple):
    """A closed ticket."""

    ticket: Ticket
    closed_at: float
    outcome: AttemptOutcome
    note: str = ""
    result: Facts = {}
    checks: Sequence[CheckRecord] = ()
    # What the guards refused.
    violations: Sequence[str] = ()
    changed: Files = {}
    # HEAD, and the digest of the tree's content, where the step was guarded or checked.
    commit: str = ""
    content: str = ""
    # What the kind's `rule` made of the result. None where the first release closed the ticket.
    ruling: Facts | None = None
    # The digests that the changed files had before, and the lines added and removed.
    before: Files = {}
    lines: Sequence[int] = ()
    # The checkpoint that it ended on. Empty where the first release closed it, or it was suspended.
    checkpoint: str = ""
    # The changed files that a guard forbids, whatever the outcome.
    strays: Sequence[str] = ()
    cautions: Sequence[Caution] = ()
    proof: Proof | None = None
    # How to mend the violations, for the agent.
    advice: Sequence[str] = ()


class Answer(NamedTuple):
    """The user's answer to an `Ask`, or a command such as `stop` that nothing asked for."""

    verb: Verb
    note: str
    via: Via
    at: float
    reason: str = ""
    facts: Facts = {}
    # What the kind's `read_answer` made of it.
    reading: Facts = {}
    # The `--note` beside a decision, whose own text is then in `note`.
    comment: str = ""


class Outcome(NamedTuple):
    """An `Act` that succeeded."""

    name: str
    args: Facts
    data: Facts
    at: float


class Reply(NamedTuple):
    """Words that the segment's next step must be shown."""

    segment: str
    by: Literal["user", "shepherd", "reviewer", "runner"]
    text: str
    question: str = ""


class Hold(NamedTuple):
    """Why a segment cannot go on by itself."""

    reason: HoldReason
    text: str
    step: str = ""
    # The shepherd may try to answer before the user is asked.
    answerable: bool = False

    @property
    def is_question(self) -> bool:
        """Whether its text is an agent's, which the user's words then answer."""
        return self.reason == "blocked" or self.reason == "question"


class Note(NamedTuple):
    id: int
    text: str
    # "user", or the ticket that asked to remember it
    by: str


class Workspace(NamedTuple):
    """A worktree that the runner made."""

    root: str
    workdir: str
    branch: str = ""
    base: str = ""
    base_ref: str = ""
    # The last commit that the runner saw on the branch.
    head: str = ""


class AgentRun(NamedTuple):
    """One agent process. Cost and tokens are its own share, and None where unknown."""

    ticket: str
    segment: str
    role: str
    host: str
    ended_at: float
    seconds: float
    session: str = ""
    model: str = ""
    cost: float | None = None
    tokens: int | None = None
    outcome: str = ""
    transcript: str = ""


class TreeRecord(NamedTuple):
    """A checkpoint. `files` is the difference from its parent's, or with no `git` from `head`."""

    head: str
    parent: str
    files: Files
    # The ignore rules by directory; None where they are the parent's.
    rules: Mapping[str, str] | None = None
    # Its git tree. Empty outside a repository, and in journals of the first release.
    git: str = ""
