"""Writing files so that a crash leaves the old one or the new one."""

import os
import re
from _thread import get_ident
from itertools import count
from pathlib import Path
from zlib import crc32


def replace_file(path: Path, data: bytes, *, sync: bool = False) -> None:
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


def read_if_there(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def unused(path: Path) -> Path:
    """The path, or else the first free one of `path-2`, `path-3` and so on."""
    numbered = (path.with_name(f"{path.name}-{number}") for number in count(2))
    return next(each for each in numbered if not each.exists()) if path.exists() else path


def file_name(text: str) -> str:
    """A name for a file or git ref that no other text shares, even where case is ignored."""
    name = re.sub(r"[^a-z0-9_@-]+", "-", text.lower()).strip("-")[:60]
    return name if name == text else f"{name}-{crc32(os.fsencode(text)):08x}".lstrip("-")
