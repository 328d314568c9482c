"""A log of a program's output that keeps its start and its end, however much it prints."""

import os
import select
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from typing import Self

# Of the start, and as much of the end.
KEPT_BYTES = 4 * 2**20
_CHUNK_BYTES = 2**20


def was_cut(log: Path) -> bool:
    return log.is_file() and log.stat().st_size > 2 * KEPT_BYTES


class CappedLog:
    """What is written to the descriptor `inlet` goes to the file, until the `with` block ends."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("w+b", buffering=0)
        self._outlet, self.inlet = os.pipe()
        self._stopped, self._stop = os.pipe()
        self._received = 0
        self._copier = threading.Thread(target=self._copy, daemon=True)

    def __enter__(self) -> Self:
        self._copier.start()
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self.inlet)
        os.close(self._stop)
        self._copier.join()
        os.set_blocking(self._outlet, False)
        with self._file:
            if not self._drained():
                # A server that the check detached would die of writing to a pipe with no reader.
                os.set_blocking(self._outlet, True)
                discard = ["bash", "-c", "cat <&0 >/dev/null 2>&1 &"]
                subprocess.run(discard, stdin=self._outlet, cwd="/", start_new_session=True)
            with suppress(OSError):
                self._cut_beyond(2 * KEPT_BYTES)
        os.close(self._outlet)
        os.close(self._stopped)

    def _copy(self) -> None:
        waiting = select.poll()
        waiting.register(self._outlet, select.POLLIN)
        waiting.register(self._stopped, select.POLLIN)
        while self._stopped not in dict(waiting.poll()) and self._copy_chunk():
            pass

    def _drained(self) -> bool:
        """Copy what the pipe holds. False if some process still has it open."""
        with suppress(BlockingIOError):
            return not (self._copy_chunk() and self._copy_chunk())
        return False

    def _copy_chunk(self) -> bool:
        chunk = os.read(self._outlet, _CHUNK_BYTES)
        self._received += len(chunk)
        # On a full disk the program must still be able to finish.
        with suppress(OSError):
            self._file.write(chunk)
            self._cut_beyond(4 * KEPT_BYTES)
        return bool(chunk)

    def _cut_beyond(self, size: int) -> None:
        if self._file.tell() <= size:
            return
        self._file.seek(-KEPT_BYTES, os.SEEK_CUR)
        end = self._file.read(KEPT_BYTES)
        self._file.seek(KEPT_BYTES)
        self._file.write(f"\n[{self._received - 2 * KEPT_BYTES:,} bytes left out]\n".encode() + end)
        self._file.truncate()
