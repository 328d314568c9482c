"""One agent process from its start to its end, and its files under `.run/transcripts/`."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial, reduce
from pathlib import Path
from typing import IO, NamedTuple, Self

from task_shepherd.agents.output import Unusable
from task_shepherd.agents.protocol import AgentOutput, CommandHost, Exit, Host, Launch
from task_shepherd.driver.leftovers import MARK, end_leftovers
from task_shepherd.driver.liveness import Cut, Liveness
from task_shepherd.driver.threads import start_thread
from task_shepherd.plan.directory import PlanDir
from task_shepherd.system.files import file_name, unused
from task_shepherd.system.process_table import cpu_seconds
from task_shepherd.system.processes import ProcessGroup
from task_shepherd.views.usage import duration

_LONGEST_LINE = 8 * 2**20
_STDERR_SHOWN = 1500
_POLL_SECONDS = 0.2


class Transcript(NamedTuple):
    folder: Path

    @classmethod
    def create(cls, plan: PlanDir, ticket_id: str, prompt: str) -> Self:
        transcript = cls(unused(transcripts_of(plan) / file_name(ticket_id)))
        transcript.folder.mkdir(parents=True)
        transcript.brief.write_bytes(prompt.encode(errors="replace"))
        transcript.stdout.touch()
        transcript.stderr.touch()
        return transcript

    @property
    def brief(self) -> Path:
        return self.folder / "brief.md"

    @property
    def stdout(self) -> Path:
        return self.folder / "stdout.log"

    @property
    def stderr(self) -> Path:
        return self.folder / "stderr.log"

    def end_of_stderr(self) -> str:
        with suppress(FileNotFoundError), self.stderr.open("rb") as file:
            file.seek(max(0, self.stderr.stat().st_size - _STDERR_SHOWN))
            return file.read(_STDERR_SHOWN).decode(errors="replace").strip()
        return ""


def transcripts_of(plan: PlanDir) -> Path:
    return plan.run_dir / "transcripts"


class Tail:
    """The lines of a file that is still being written. An endless line is cut short."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._unfinished = b""

    def lines(self, *, last: bool = False) -> Iterator[str]:
        """Yield only those written so far, so that a flood of output cannot hold the reader."""
        written = os.fstat(self._file.fileno()).st_size
        while self._file.tell() < written and (piece := self._file.readline(_LONGEST_LINE)):
            self._unfinished = (self._unfinished + piece)[:_LONGEST_LINE]
            if piece.endswith(b"\n"):
                yield self._take()
        if last and self._unfinished:
            yield self._take()

    @property
    def position(self) -> int:
        return self._file.tell()

    def with_unfinished(self, host: Host, output: AgentOutput) -> AgentOutput:
        """The output as it would be if the line that has no end yet had one."""
        return host.read_line(output, _decoded(self._unfinished)) if self._unfinished else output

    def _take(self) -> str:
        line, self._unfinished = self._unfinished, b""
        return _decoded(line)


def _decoded(line: bytes) -> str:
    return line.decode("utf-8-sig", "replace").rstrip("\r\n")


class AgentStart(NamedTuple):
    host: Host
    launch: Launch
    workdir: Path
    env: Mapping[str, str]
    transcript: Transcript
    seconds: float
    # Stays open until the whole process group is gone.
    lock_fd: int


class Ended(NamedTuple):
    output: AgentOutput
    # None where the driver ended it, for the reason in `cut`.
    exit: Exit | None
    cut: Cut | None = None
    # Seconds for which the machine slept meanwhile.
    asleep: float = 0


def run_agent(
    start: AgentStart, still_wanted: Callable[[AgentOutput], bool], tell: Callable[[str], None]
) -> Ended:
    """Run the agent to its end. It writes to files, so a background child holds up nothing."""
    with start.transcript.stdout.open("rb") as stdout:
        group, tail = _started(start), Tail(stdout)
        try:
            with group:
                ended = _watched(start, group, tail, still_wanted, tell)
        finally:
            for line in end_leftovers(start.transcript.folder, start.workdir, group.process.pid):
                tell(line)
        if ended.cut is None:
            return ended
        last = reduce(start.host.read_line, tail.lines(last=True), ended.output)
    # What it says as it is ended, such as a complaint, does not undo its result.
    finished = ended.output._replace(usage=last.usage if last.usage.tokens else ended.output.usage)
    return ended._replace(output=finished if ended.cut == Cut.FINISHED else last)


def _watched(
    start: AgentStart,
    group: ProcessGroup,
    tail: Tail,
    still_wanted: Callable[[AgentOutput], bool],
    tell: Callable[[str], None],
) -> Ended:
    host, output, written, finished = start.host, AgentOutput(), 0, False
    cpu, streams = partial(cpu_seconds, group.process.pid), not isinstance(host, CommandHost)
    # By the wall clock, since a monotonic one hides that the machine slept.
    liveness, exited = Liveness(start.seconds, time.time(), cpu, streams=streams), _exit_of(group)
    while True:
        is_over = exited.wait(_POLL_SECONDS)
        # Before its children are ended, whose last words are not the agent's.
        output = reduce(host.read_line, tail.lines(last=is_over), output)
        if spoke := tail.position > written:
            written = tail.position
            finished = _has_closed(host, tail.with_unfinished(host, output))
        cut = liveness.look(time.time(), spoke=spoke, finished=finished)
        if is_over:
            exit = Exit(group.wait(0) or 0, start.transcript.end_of_stderr())
            return Ended(output, exit, None, liveness.asleep)
        if cut == Cut.FINISHED:
            tell("the agent gave its result and did not exit, so it was ended")
            output = tail.with_unfinished(host, output)
        if cut or not still_wanted(output):
            return Ended(output, None, cut or Cut.UNWANTED, liveness.asleep)
        if not finished and (quiet := liveness.silence_to_tell()):
            tell(f"the agent has said nothing for {duration(quiet)}")


def _has_closed(host: Host, output: AgentOutput) -> bool:
    """Whether the last thing that the agent did was to give a closing object."""
    if output.error or not output.reply.strip().endswith(output.action.strip()):
        return False
    try:
        host.closing(output)
    except Unusable:
        return False
    return True


def _started(start: AgentStart) -> ProcessGroup:
    files, env = start.transcript, {**start.env, **start.launch.env}
    env[MARK] = str(files.folder)
    with (
        (start.launch.stdin or files.brief).open("rb") as stdin,
        files.stdout.open("ab") as stdout,
        files.stderr.open("ab") as stderr,
    ):
        streams = (stdin, stdout, stderr)
        return ProcessGroup(
            start.launch.argv, start.workdir, env, *streams, keep_fds=[start.lock_fd]
        )


def _exit_of(group: ProcessGroup) -> threading.Event:
    """An event that is set on exit. A wait with a time-out would notice it up to 50 ms late."""
    exited = threading.Event()

    def wait() -> None:
        group.process.wait()
        exited.set()

    start_thread(wait)
    return exited
