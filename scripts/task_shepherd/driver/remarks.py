"""What the runner prints to stderr from a worker's thread, as lines of that worker's plan."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr
from typing import TextIO, cast


class _Speaker(threading.local):
    say: Callable[[str], None] | None = None
    unfinished = ""


_speaker = _Speaker()


def say_remarks_with(say: Callable[[str], None]) -> None:
    """For the calling thread."""
    _speaker.say = say


@contextmanager
def remarks_by_plan() -> Iterator[None]:
    """Otherwise "has been running for 2 s" would name no plan, and break into the live rows."""
    with redirect_stderr(cast(TextIO, _Stderr(sys.stderr))):
        yield


class _Stderr:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        if _speaker.say is None:
            return self._stream.write(text)
        *lines, _speaker.unfinished = (_speaker.unfinished + text).split("\n")
        for line in lines:
            _speaker.say(line)
        return len(text)

    def __getattr__(self, name: str) -> object:
        return getattr(self._stream, name)
