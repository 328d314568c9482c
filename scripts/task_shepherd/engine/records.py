"""What has happened in a plan, as frozen values."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from task_shepherd.engine.due import Facts, Step, Verb
from task_shepherd.engine.events import AttemptOutcome, CheckOutcome, Files, Via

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
    by: Literal["user", "shepherd", "reviewer"]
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
    """A snapshot, as the difference from its parent snapshot or else from the commit `head`."""

    head: str
    parent: str
    files: Files
    # The ignore rules by directory; None where they are the parent's.
    rules: Mapping[str, str] | None = None
