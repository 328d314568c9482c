"""One agent process, from its start to its end."""

import threading
import time
from collections.abc import Callable, Mapping
from functools import reduce
from pathlib import Path
from typing import NamedTuple

from task_shepherd.agents.protocol import Exit, Heard, Host, Launch
from task_shepherd.driver.transcript import Tail, Transcript
from task_shepherd.system.processes import ProcessGroup

_GLANCE_SECONDS = 0.2


class Start(NamedTuple):
    host: Host
    launch: Launch
    workdir: Path
    env: Mapping[str, str]
    transcript: Transcript
    seconds: float
    # Stays open until the whole process group is gone.
    lock_fd: int


class Ended(NamedTuple):
    heard: Heard
    # None where the driver ended it: its time was up, or it was no longer wanted.
    exit: Exit | None


def run_agent(start: Start, still_wanted: Callable[[Heard], bool]) -> Ended:
    """Output goes to files, so that a child left in the background holds up nothing."""
    files, heard = start.transcript, Heard()
    deadline = time.monotonic() + start.seconds
    with files.stdout.open("rb") as output:
        tail = Tail(output)
        with _started(start) as group:
            exited = _exit_of(group)
            while not exited.wait(_GLANCE_SECONDS):
                heard = reduce(start.host.hear, tail.lines(), heard)
                if time.monotonic() >= deadline or not still_wanted(heard):
                    break
            code = group.wait(0) if exited.is_set() else None
            if code is not None:
                # Before its children are ended, whose last words are not the agent's.
                heard = reduce(start.host.hear, tail.lines(last=True), heard)
        if code is None:
            return Ended(reduce(start.host.hear, tail.lines(last=True), heard), None)
    return Ended(heard, Exit(code, files.end_of_stderr()))


def _started(start: Start) -> ProcessGroup:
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
    """A wait with a time-out polls, and would notice the exit up to 50 ms late."""
    exited = threading.Event()

    def wait() -> None:
        group.process.wait()
        exited.set()

    threading.Thread(target=wait, daemon=True).start()
    return exited
