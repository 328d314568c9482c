"""Reading what people and agents wrote, and writing files so that a crash leaves them whole."""

import json
import os
import re
from _thread import get_ident
from itertools import count
from pathlib import Path
from zlib import crc32

from task_shepherd.errors import BadInput

# The most bytes that are read of one note, result, skill or configuration file.
TEXT_LIMIT = 2**20


def replace_file(path: Path, data: bytes, *, sync: bool = False) -> None:
    """Write a file in one step. With `sync`, it also outlasts a loss of power."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{os.getpid()}-{get_ident()}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(data)
            if sync:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    if sync:
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def read_if_there(path: Path, most: int = -1) -> bytes | None:
    """A file's bytes, or only the first `most` of them."""
    try:
        with path.open("rb") as file:
            return file.read(most)
    except (FileNotFoundError, NotADirectoryError):
        return None


def signature(path: Path) -> tuple[int, ...] | None:
    """What changes whenever a file is written or replaced. None if it is not there."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class FileCache:
    """Reads a file again only if it has changed since this last read it, or was told of a write."""

    def __init__(self) -> None:
        self._known: dict[Path, tuple[object, bytes | None]] = {}

    def read(self, path: Path) -> bytes | None:
        now, known = signature(path), self._known.get(path)
        if now is None or known is None or known[0] != now:
            known = self._known[path] = now, read_if_there(path)
        return known[1]

    def wrote(self, path: Path, data: bytes) -> None:
        now = signature(path)
        # With another size, someone else has written to it too.
        self._known[path] = now if now and now[1] == len(data) else None, data


def unused(path: Path) -> Path:
    """The path, or else the first free one of `path-2`, `path-3` and so on."""
    numbered = (path.with_name(f"{path.name}-{number}") for number in count(2))
    return next(each for each in numbered if not each.exists()) if path.exists() else path


def file_name(text: str) -> str:
    """A name for a file or git ref that no other text shares, even where case is ignored."""
    name = re.sub(r"[^a-z0-9_@-]+", "-", text.lower()).strip("-")[:60]
    return name if name == text else f"{name}-{crc32(os.fsencode(text)):08x}".lstrip("-")


def read_text(path: Path, limit: int = TEXT_LIMIT) -> str:
    """UTF-8 text without a BOM and with LF line ends, of at most `limit` bytes."""
    try:
        with path.open("rb") as file:
            return decode(file.read(limit + 1), str(path), limit)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}.") from None


def decode(data: bytes, source: str, limit: int) -> str:
    if len(data) > limit:
        raise BadInput(f"{source}: larger than the limit of {limit / 2**20:g} MB. Shorten it.")
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{source}:{line}: not UTF-8 text. Save the file as UTF-8.") from None


def json_hint(error: json.JSONDecodeError) -> str:
    """Name the usual mistake behind a JSON error, or else give the parser's message."""
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not error.doc.strip():
        return "it is empty"
    if rest.startswith("```"):
        return "a Markdown code fence"
    if rest.startswith(("//", "/*", "#")):
        return "a comment"
    # Python 3.13 points at the comma, and earlier ones at the bracket.
    if re.match(r",\s*[\]}]", before[-1:] + rest) or re.match(r",\s*[\]}]", rest):
        return "a comma before a closing bracket"
    return error.msg
