"""Process groups that never outlive their purpose, or the runner."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Self

from task_shepherd.errors import ShepherdError

GRACE_SECONDS = 2
_TELLING_SECONDS = 15

Stream = int | IO[bytes] | IO[str] | None

# A watcher in the group reads a pipe that only the runner writes to. Even SIGKILL closes that.
_UNDER_WATCH = (
    "( (trap '' TERM INT HUP; read -r _ <&{fd}; kill -TERM 0; sleep 1; kill -KILL 0) "
    "</dev/null >/dev/null 2>&1 & ); "
    'exec "$@" {fd}<&-'
)


_alive: set["ProcessGroup"] = set()


def end_all() -> None:
    """For a runner that stops while other threads wait on their groups."""
    for group in list(_alive):
        group.end()


def shell(command: str) -> list[str]:
    return ["bash", "-eo", "pipefail", "-c", command]


class ProcessGroup:
    """A program and all that it starts. Leaving the `with` block ends what is left of them."""

    def __init__(
        self,
        argv: Sequence[str],
        cwd: Path,
        env: Mapping[str, str],
        stdin: Stream = subprocess.DEVNULL,
        stdout: Stream = subprocess.DEVNULL,
        stderr: Stream = subprocess.STDOUT,
        keep_fds: Sequence[int] = (),
    ) -> None:
        """The watcher holds `keep_fds` open, and so any lock on them, until the group is gone."""
        closing = "".join(f" {fd}<&-" for fd in keep_fds)
        watched, lifeline = os.pipe()
        self._lifeline = os.fdopen(lifeline, "wb")
        try:
            self.process = subprocess.Popen(
                ["bash", "-c", _UNDER_WATCH.format(fd=watched) + closing, "shepherd", *argv],
                cwd=cwd,
                env=env,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                pass_fds=[watched, *keep_fds],
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            self._lifeline.close()
            raise ShepherdError(f"Cannot start {argv[0]} in {cwd}: {error}.") from None
        finally:
            os.close(watched)
        _alive.add(self)

    def wait(self, seconds: float | None) -> int | None:
        """The exit code as a shell reports it, or None if it is still running."""
        try:
            status = self.process.wait(seconds)
        except subprocess.TimeoutExpired:
            return None
        return status if status >= 0 else 128 - status

    def wait_telling(self, seconds: float, first: float, tell: Callable[[], None]) -> int | None:
        """As `wait`, and calls `tell` after `first` seconds and then at intervals."""
        deadline, pause = time.monotonic() + seconds, first
        while (left := deadline - time.monotonic()) > 0:
            if (code := self.wait(min(pause, left))) is not None:
                return code
            pause = _TELLING_SECONDS
            tell()
        return None

    def end(self) -> None:
        """Safe to call again, and from another thread."""
        if self._lifeline.closed:
            return
        try:
            self._signal(signal.SIGTERM)
            self.wait(GRACE_SECONDS)
        finally:
            self._signal(signal.SIGKILL)
            self._lifeline.close()
            self.process.wait()
            _alive.discard(self)

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, number)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()
