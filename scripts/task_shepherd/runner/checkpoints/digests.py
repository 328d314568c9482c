"""Digests of files that git does not store. They have the form of git's own, with SHA-1."""

import hashlib
import json
import os
import stat
import time
from contextlib import suppress
from pathlib import Path

from task_shepherd.system.files import read_if_there, replace_file

# A file this new could change again without its times showing it.
_SETTLED_NS = 2 * 10**9


class Digests:
    """Reads a file only if its size, times or inode have changed since it was last read."""

    def __init__(self, cache: Path) -> None:
        self._cache = cache
        self._known: dict[str, list[str]] = {}
        self._seen: dict[str, list[str]] = {}
        with suppress(OSError, ValueError, TypeError):
            self._known = dict(json.loads(read_if_there(cache) or b"{}"))

    def of(self, path: str) -> str:
        """Empty for what is neither a file nor a link, or is gone."""
        try:
            status = os.lstat(path)
            signature = (
                f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
            )
            known_signature, digest = self._known.get(path, ("", ""))
            if known_signature != signature:
                digest = _read_digest(Path(path), status, signature)
        except (FileNotFoundError, NotADirectoryError):
            return ""
        except PermissionError:
            return "unreadable"
        if time.time_ns() - status.st_ctime_ns > _SETTLED_NS:
            self._seen[path] = [signature, digest]
        return digest

    def save(self) -> None:
        if self._seen != self._known:
            with suppress(OSError):
                replace_file(self._cache, json.dumps(self._seen).encode())


def digest_of(path: Path) -> str:
    """Empty for what is neither a file nor a link, or is gone."""
    try:
        status = path.lstat()
        return _read_digest(path, status, f"{status.st_size} {status.st_mtime_ns}")
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except PermissionError:
        return "unreadable"


def _blob_digest(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()


def _read_digest(path: Path, status: os.stat_result, signature: str) -> str:
    if stat.S_ISLNK(status.st_mode):
        target = os.readlink(os.fsencode(path))  # noqa: PTH115 (Path would normalise it)
        return _blob_digest(target) + "l"
    if not stat.S_ISREG(status.st_mode):
        return ""
    digest = hashlib.sha1(b"blob %d\0" % status.st_size, usedforsecurity=False)
    try:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    except PermissionError:
        return f"unreadable {signature}"
    return digest.hexdigest() + ("x" if status.st_mode & stat.S_IXUSR else "")
