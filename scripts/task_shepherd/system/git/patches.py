"""Reading a patch in bounded memory, however large its files are."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import IO

from task_shepherd.system.environment import user_environment
from task_shepherd.system.git.run import git

# Git holds both sides of a file several times over to compare them.
LARGEST_COMPARED = 32 * 2**20
# The most bytes that are kept of one file's part of a patch, and of all parts together.
MOST_OF_A_FILE = 4 * 2**20
MOST_OF_A_PATCH = 32 * 2**20
# Every file keeps this much, so that large ones cannot crowd out the rest.
_LEAST_OF_A_FILE = 2048
# As much as git itself reads to tell whether a file is binary.
_SAMPLE = 8000
_LONGEST_READ = 2**16
_HEADER = b"diff --git "


def read_patch(cwd: Path, command: Sequence[str], *args: str, fine: Sequence[int] = (0,)) -> str:
    """What a diff command prints, with binary content left out and overlong parts cut."""
    from tempfile import NamedTemporaryFile

    with NamedTemporaryFile(prefix="shepherd-") as file:
        git(cwd, *command, f"--output={file.name}", *args, fine=fine)
        return os.fsdecode(b"".join(_parts(file))).removesuffix("\n")


def _parts(patch: IO[bytes]) -> Iterator[bytes]:
    left, at_line_start = MOST_OF_A_PATCH, True
    part: _Part | None = None
    for line in iter(partial(patch.readline, _LONGEST_READ), b""):
        if part is None or (at_line_start and line.startswith(_HEADER)):
            if part:
                yield (shown := part.shown())
                left -= len(shown)
            part = _Part(line, max(_LEAST_OF_A_FILE, min(MOST_OF_A_FILE, left)))
        else:
            part.add(line)
        at_line_start = line.endswith(b"\n")
    if part:
        yield part.shown()


class _Part:
    """One file's part of a patch."""

    def __init__(self, header: bytes, room: int) -> None:
        self._header, self._room = header, room
        self._kept, self._size, self._binary = bytearray(), 0, False

    def add(self, line: bytes) -> None:
        if self._size < self._room:
            self._kept += line[: self._room - self._size]
        self._size += len(line)
        self._binary = self._binary or b"\0" in line

    def shown(self) -> bytes:
        if self._binary:
            return self._header + b"(binary)\n"
        more = self._size - len(self._kept)
        cut = f"\n(cut: {more:,} more bytes of this file's diff are not shown. Read the file.)\n"
        return self._header + self._kept + (cut.encode() if more else b"")


def stand_in(path: str, size: int, sample: bytes) -> str:
    """The part of a patch for a file that is too large to compare."""
    name = path if path.isprintable() else repr(path)
    text = f"(text of {size / 2**20:,.0f} MB: too large to compare. Read the file.)"
    return f"diff --git a/{name} b/{name}\n" + ("(binary)" if b"\0" in sample else text)


def start_of_file(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_SAMPLE)


def start_of_blob(root: Path, blob: str) -> bytes:
    # Above this threshold git streams a blob, and does not load it.
    command = ["git", "-C", str(root), "-c", "core.bigFileThreshold=1m", "cat-file", "blob", blob]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=user_environment()
    ) as process:
        assert process.stdout
        return process.stdout.read(_SAMPLE)
