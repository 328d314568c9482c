"""What the driver needs from an agent program, and the plainest such host: `--agent-cmd`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from task_shepherd.agents.output import Closing, Fields, ReportedUsage, closing_line, token_count
from task_shepherd.system.git.checkouts import checkout_around

# All that a read-only agent may run where the host has no read-only shell of its own.
READING_COMMANDS = ("git diff", "git log", "git show", "git status", "git blame", "git ls-files")
# The beginnings of their options that write a file, or read one that git does not track.
REFUSED_OPTIONS = ("--ou", "--no-index", "--cont", " /dev/null")
# Said after the brief, where a host would look for `@FILE` in the last text that it is given.
AFTER_THE_BRIEF = "Do as the brief above says."

Version = tuple[int, ...]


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
    # What lies in the workdir or in a writable folder, and must not be written.
    protected: Sequence[Path] = ()
    # It runs in the runner's sandbox, inside which the host may be unable to make its own.
    sandboxed: bool = False
    brief: str = ""
    plan_dir: Path | None = None

    @property
    def project_folders(self) -> list[Path]:
        """Where the user keeps the project's settings. A worktree lacks the untracked ones."""
        around = checkout_around(self.workdir)
        of_plan = checkout_around(self.plan_dir) if self.plan_dir else None
        roots = [around.main_root if around else self.workdir, *([of_plan.root] if of_plan else [])]
        in_place = around is None or around.root in roots
        return list(dict.fromkeys([*roots, *([self.workdir] if in_place else [])]))


class Launch(NamedTuple):
    argv: Sequence[str]
    env: Mapping[str, str] = {}
    # What it reads in place of the brief, where that must come in another form.
    stdin: Path | None = None


class AgentOutput(NamedTuple):
    """What an agent's output has said so far."""

    session: str = ""
    action: str = ""
    reply: str = ""
    usage: ReportedUsage = ReportedUsage()
    error: str = ""
    http_status: int = 0
    # When the limit that stopped it ends, where it says so as a number.
    resets_at: float = 0


class Exit(NamedTuple):
    # Negative where the driver ended it.
    code: int
    stderr: str = ""


class Trouble(Enum):
    SIGN_IN = "sign-in"
    BILLING = "billing"
    OUTAGE = "outage"
    CANNOT_START = "cannot-start"
    OTHER = "other"


class Host(ABC):
    name: str
    # What the user does after a failed sign-in.
    sign_in_advice: str
    # Headless, the host refuses shell commands unless they were allowed beforehand.
    asks_for_shell = False
    # It holds a writing agent to the workdir and the job's `writable`.
    has_own_sandbox = False
    # Usage covers the whole session, earlier processes included.
    reports_running_totals = False
    reports_cost = False
    # Files of a project that can make the host run programs, even in its read-only mode.
    project_settings: tuple[str, ...] = ()
    # The oldest supported release of each major version, in order. Empty: any will do.
    oldest_versions: tuple[Version, ...] = ()

    def warnings(self, project: Path, may_use_shell: bool) -> list[str]:
        """What a writing agent will not do in this project, though the user would expect it."""
        return []

    def limits_of(self, read_only: bool) -> list[str]:
        """What the runner cannot promise of this host in that mode, in any project."""
        return []

    def signed_out(self, arguments: Sequence[str]) -> bool:
        """Whether the user is signed out, as far as is known without asking a model."""
        return False

    @abstractmethod
    def launch(self, job: Job) -> Launch:
        """The command, which reads the brief from stdin unless the launch says otherwise."""

    @abstractmethod
    def read_line(self, output: AgentOutput, line: str) -> AgentOutput:
        """Add one line of stdout, whatever it holds, to the output so far."""

    @abstractmethod
    def trouble(self, output: AgentOutput, ended: Exit) -> Trouble:
        """Why the agent process failed."""

    @abstractmethod
    def closing(self, output: AgentOutput) -> Closing:
        """How the agent says that its step ended. Raises `Unusable` if it did not say."""


# EX_TEMPFAIL and EX_NOPERM of sysexits.h, and the shell's "cannot run" and "not found".
_TROUBLE_BY_EXIT = {
    75: Trouble.OUTAGE,
    77: Trouble.SIGN_IN,
    126: Trouble.CANNOT_START,
    127: Trouble.CANNOT_START,
}


class CommandHost(Host):
    """Any program as the agent."""

    name = "command"
    sign_in_advice = "Sign in as the agent command requires"
    reports_cost = True

    def __init__(self, shell_command: str) -> None:
        self._shell_command = shell_command

    def launch(self, job: Job) -> Launch:
        script = f'{self._shell_command} "$@"' if job.arguments else self._shell_command
        env = {"SHEPHERD_MODEL": job.model, "SHEPHERD_READ_ONLY": "" if job.writes else "1"}
        return Launch(["bash", "-c", script, "agent", *job.arguments], env)

    def read_line(self, output: AgentOutput, line: str) -> AgentOutput:
        if not line.strip():
            return output
        usage = Fields.parse(line)["usage"]
        spent = ReportedUsage(usage["cost"].amount, token_count(usage["tokens"]))
        return AgentOutput(action=line, reply=line, usage=spent)

    def trouble(self, output: AgentOutput, ended: Exit) -> Trouble:
        return _TROUBLE_BY_EXIT.get(ended.code, Trouble.OTHER)

    def closing(self, output: AgentOutput) -> Closing:
        return closing_line(output.reply)
