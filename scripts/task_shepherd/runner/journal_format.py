"""Journal lines: one JSON object each, ending in a checksum of the journal up to there."""

import json
from collections.abc import Mapping
from typing import NamedTuple
from zlib import crc32

from task_shepherd.engine.events import FORMAT_VERSION, StoredEvent

_SUM = b',"sum":"%08x"}'
_SUM_LENGTH = len(_SUM % 0)


class Position(NamedTuple):
    lines: int = 0
    size: int = 0
    checksum: int = 0


def encode(event: Mapping[str, object], after: Position) -> tuple[bytes, Position]:
    text = json.dumps({"seq": after.lines + 1, **event}, ensure_ascii=False, separators=(",", ":"))
    # Python's `splitlines` and some editors take these for line ends.
    text = text.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085")
    body = text[:-1].encode("utf-8", "backslashreplace")
    checksum = crc32(body, after.checksum)
    line = body + _SUM % checksum + b"\n"
    return line, Position(after.lines + 1, after.size + len(line), checksum)


def sound_end(data: bytes, start: Position = Position()) -> Position:  # noqa: B008
    """How far the lines are whole and as the runner wrote them."""
    lines, size, checksum = start
    for line in data[size:].split(b"\n")[:-1]:
        expected = crc32(line[:-_SUM_LENGTH], checksum)
        if not line.endswith(_SUM % expected):
            break
        lines, size, checksum = lines + 1, size + len(line) + 1, expected
    return Position(lines, size, checksum)


def decode(sound_lines: bytes) -> list[StoredEvent]:
    events: list[StoredEvent] = json.loads(b"[%s]" % sound_lines[:-1].replace(b"\n", b","))
    return events


def is_newer(data: bytes) -> bool:
    try:
        return bool(json.loads(data.partition(b"\n")[0])["version"] > FORMAT_VERSION)
    except (ValueError, KeyError, TypeError, RecursionError):
        return False
