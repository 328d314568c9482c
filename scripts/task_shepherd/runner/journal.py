"""The journal on disk, and its recovery copy. Writers hold the plan's lock; readers need none."""

import os
import shlex
from contextlib import suppress
from pathlib import Path

from task_shepherd.engine.events import FORMAT_VERSION, StoredEvent
from task_shepherd.errors import DamagedJournal
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner import journal_format
from task_shepherd.runner.journal_format import Position
from task_shepherd.system.files import FileCache, read_if_there, replace_file, unused


class Journal:
    def __init__(self, plan: PlanDir, cache: FileCache | None = None) -> None:
        self.plan, self.cache = plan, cache
        self.end = Position()
        self._sound = self._torn = b""
        self._copy: bytes | None = None

    def read_on(self) -> tuple[bool, list[StoredEvent]]:
        """Whether the journal goes on from the last read, and its events since then or else all."""
        # In this order, since the copy is written second.
        read = self.cache.read if self.cache else read_if_there
        self._copy = read(self.plan.journal_copy) if self.plan.journal_copy else None
        data = read(self.plan.journal)
        if data is None:
            return self._never_begun()
        continues = bool(self._sound) and _extends(data, self._sound)
        start = self.end if continues else Position()
        end = journal_format.sound_end(data, start)
        self._refuse_damage(data, end)
        try:
            events = journal_format.decode(data[start.size : end.size])
        except (ValueError, RecursionError):
            raise self.damage(start.lines + 1, "this line or a later one is not JSON") from None
        if not continues and events[0].get("version") != FORMAT_VERSION:
            refuse_newer(self.plan, data)
            raise self.damage(1, "it does not begin with a format version")
        self.end, self._sound, self._torn = end, data[: end.size], data[end.size :]
        return continues, events

    def append(self, lines: bytes, end: Position) -> None:
        if self._sound:
            self._extend(lines)
        else:
            # Whole or not at all, so that an empty journal always means damage.
            replace_file(self.plan.journal, lines, sync=True)
            self.plan.begun_mark.touch()
        self.end, self._sound, self._torn = end, self._sound + lines, b""
        if self.cache:
            self.cache.wrote(self.plan.journal, self._sound)
        # The loop works without the copy, as where .git is read-only.
        with suppress(OSError):
            self._update_copy()

    def damage(self, line: int, what: str) -> DamagedJournal:
        where = f"{self.plan.journal}:{line}" if line else self.plan.journal
        plan = shlex.quote(str(self.plan.path))
        return DamagedJournal(
            f"{where}: {what}. Nothing was changed. The user can run `shepherd repair {plan}` "
            f"to recover it, or `shepherd reset {plan}` to start over."
        )

    def _never_begun(self) -> tuple[bool, list[StoredEvent]]:
        if self._copy is not None or self.plan.begun_mark.exists():
            if self.plan.journal.exists():
                return self.read_on()
            hint = "if it was deleted or renamed on purpose, `shepherd archive --force` drops it"
            raise self.damage(0, f"the journal is missing, though the plan has begun ({hint})")
        self.end, self._sound, self._torn = Position(), b"", b""
        return False, []

    def _refuse_damage(self, data: bytes, end: Position) -> None:
        if not end.lines or b"\n" in data[end.size :]:
            refuse_newer(self.plan, data)
            raise self.damage(end.lines + 1, "this line is not as the runner wrote it")
        sound, copy = data[: end.size], self._copy or b""
        if not _extends(sound, copy):
            copied = journal_format.sound_end(copy)
            if not sound.startswith(copy[: copied.size]):
                how = "is shorter than" if end.lines < copied.lines else "differs from"
                raise self.damage(end.lines + 1, f"the journal {how} its recovery copy")

    def _extend(self, lines: bytes) -> None:
        if self._torn:
            replace_file(set_aside(self.plan.journal, "torn"), self._torn)
            os.truncate(self.plan.journal, self.end.size)
        try:
            with self.plan.journal.open("ab") as file:
                file.write(lines)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            with suppress(OSError):
                os.truncate(self.plan.journal, self.end.size)
            raise OSError(error.errno, error.strerror, str(self.plan.journal)) from None

    def _update_copy(self) -> None:
        if self.plan.journal_copy is None:
            return
        if self._copy and self._sound.startswith(self._copy):
            with self.plan.journal_copy.open("ab") as file:
                file.write(self._sound[len(self._copy) :])
        else:
            replace_file(self.plan.journal_copy, self._sound)
        self.plan.record_origin()
        self._copy = self._sound
        if self.cache:
            self.cache.wrote(self.plan.journal_copy, self._sound)


def _extends(data: bytes, start: bytes) -> bool:
    return data is start or data.startswith(start)


def refuse_newer(plan: PlanDir, data: bytes) -> None:
    if journal_format.is_newer(data):
        raise DamagedJournal(
            f"{plan.journal}:1: a newer Task Shepherd wrote this journal. Nothing was changed. "
            "Upgrade to go on."
        )


def set_aside(path: Path, why: str) -> Path:
    """A free name beside a journal for what must be kept of it."""
    return unused(path.with_name(f"{path.name}.{why}"))
