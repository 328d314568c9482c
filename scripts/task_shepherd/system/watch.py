"""Sleeping until a plan directory changes."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

# The backstop for file systems that send no events, and for changes outside the directory.
POLL_SECONDS = 3.0

_WRITES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileDeletedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
]


class _WriteSignal(events.FileSystemEventHandler):
    def __init__(self) -> None:
        self._seen = threading.Event()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        if not os.fsdecode(event.dest_path or event.src_path).endswith(".tmp"):
            self._seen.set()

    def sleep(self, seconds: float | None = None) -> bool:
        seen = self._seen.wait(
            POLL_SECONDS if seconds is None else max(0, min(seconds, POLL_SECONDS))
        )
        self._seen.clear()
        return seen


@contextmanager
def watching(folder: Path) -> Iterator[Callable[[float | None], bool]]:
    """Gives `sleep(seconds)`, which returns early, and True, for any write since it last did.

    Locks and logs live in a subfolder, and reads are not subscribed to, so neither wakes it.
    """
    writes, observer = _WriteSignal(), Observer()
    # Out of inotify watches, the poll alone serves.
    with suppress(OSError):
        observer.schedule(writes, str(folder), event_filter=_WRITES)
        observer.start()
    try:
        yield writes.sleep
    finally:
        observer.stop()
