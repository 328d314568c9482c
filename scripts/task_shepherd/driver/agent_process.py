"""One agent process from its start to its end, and its files under `.run/transcripts/`."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import IO, NamedTuple, Self

from task_shepherd.agents.protocol import AgentOutput, Exit, Host, Launch
from task_shepherd.driver.threads import start_thread
from task_shepherd.plan.directory import PlanDir
from task_shepherd.system.files import file_name, unused
from task_shepherd.system.processes import ProcessGroup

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

    def _take(self) -> str:
        line, self._unfinished = self._unfinished, b""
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
    # None where the driver ended it: its time was up, or it was no longer wanted.
    exit: Exit | None


def run_agent(start: AgentStart, still_wanted: Callable[[AgentOutput], bool]) -> Ended:
    """Run the agent to its end. It writes to files, so a background child holds up nothing."""
    files, output = start.transcript, AgentOutput()
    deadline = time.monotonic() + start.seconds
    with files.stdout.open("rb") as stdout:
        tail = Tail(stdout)
        with _started(start) as group:
            exited = _exit_of(group)
            while not exited.wait(_POLL_SECONDS):
                output = reduce(start.host.read_line, tail.lines(), output)
                if time.monotonic() >= deadline or not still_wanted(output):
                    break
            code = group.wait(0) if exited.is_set() else None
            if code is not None:
                # Before its children are ended, whose last words are not the agent's.
                output = reduce(start.host.read_line, tail.lines(last=True), output)
        if code is None:
            return Ended(reduce(start.host.read_line, tail.lines(last=True), output), None)
    return Ended(output, Exit(code, files.end_of_stderr()))


def _started(start: AgentStart) -> ProcessGroup:
    files, env = start.transcript, {**start.env, **start.launch.env}
    with (
        files.brief.open("rb") as stdin,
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
