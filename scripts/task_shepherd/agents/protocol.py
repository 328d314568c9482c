"""What the driver needs from an agent program."""

from collections.abc import Mapping, Sequence
from enum import Enum
from pathlib import Path
from typing import NamedTuple, Protocol

from task_shepherd.agents.closing import Closing
from task_shepherd.agents.fields import Usage

# All that a read-only agent may run where the host has no read-only shell of its own.
READING_COMMANDS = ("git diff", "git log", "git show", "git status", "git blame", "git ls-files")


class Job(NamedTuple):
    workdir: Path
    # A private folder for files that the command line names.
    scratch: Path
    writes: bool = True
    may_use_shell: bool = False
    # Folders outside the workdir: those the brief points to, and those that work changes.
    readable: Sequence[Path] = ()
    writable: Sequence[Path] = ()
    model: str = ""
    # The session to resume. Empty starts with no context.
    session: str = ""
    arguments: Sequence[str] = ()


class Launch(NamedTuple):
    argv: Sequence[str]
    env: Mapping[str, str] = {}


class Heard(NamedTuple):
    """What an agent's output has said so far."""

    session: str = ""
    action: str = ""
    reply: str = ""
    usage: Usage = Usage()
    error: str = ""
    http_status: int = 0


class Exit(NamedTuple):
    # Negative where the driver ended it.
    code: int
    stderr: str = ""


class Trouble(Enum):
    SIGN_IN = "sign-in"
    OUTAGE = "outage"
    CANNOT_START = "cannot-start"
    OTHER = "other"


class Host(Protocol):
    name: str
    # What the user does after a failed sign-in.
    sign_in_advice: str
    # Headless, the host refuses shell commands unless they were allowed beforehand.
    asks_for_shell: bool
    # Usage covers the whole session, earlier processes included.
    reports_running_totals: bool
    reports_cost: bool
    # Files of a project that can make the host run programs, even in its read-only mode.
    project_settings: tuple[str, ...]

    def signed_out(self, arguments: Sequence[str]) -> bool:
        """True only where that is known without asking a model."""

    def launch(self, job: Job) -> Launch:
        """The command, which reads the brief from stdin."""

    def hear(self, heard: Heard, line: str) -> Heard:
        """Takes in one line of stdout, whatever it holds."""

    def trouble(self, heard: Heard, ended: Exit) -> Trouble:
        """Why a run failed."""

    def closing(self, heard: Heard) -> Closing:
        """Raises Unusable where the agent did not say how the step ended."""
