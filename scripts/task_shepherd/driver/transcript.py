"""The files of one agent process, under `.run/transcripts/`."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple, Self

from task_shepherd.plan.directory import PlanDir
from task_shepherd.system.files import file_name, unused

_LONGEST_LINE = 8 * 2**20
_STDERR_SHOWN = 1500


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
        """Those written so far, so that a flood of output cannot hold the reader for ever."""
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
