"""Ten ports for each worktree, so that servers which run side by side do not meet."""

import fcntl
import os
from pathlib import Path
from zlib import crc32

from task_shepherd.errors import ShepherdError
from task_shepherd.system.files import read_if_there, replace_file
from task_shepherd.system.git.worktrees import admin_dir

VARIABLE = "SHEPHERD_PORT"
_BLOCK = 10
# Below the ports that the system hands out by itself. The first are for work in place.
_UNRESERVED, _RESERVED = range(20000, 21000, _BLOCK), range(21000, 32000, _BLOCK)
# With git's own files for the worktree, so that the ports are free again once that is removed.
_FILE = "shepherd-port"


def first_port(root: Path) -> int:
    """Of a worktree's block. Any other folder gets one by its name, which nothing reserves."""
    return _held_by(root) or _UNRESERVED[crc32(os.fsencode(root)) % len(_UNRESERVED)]


def reserve(root: Path) -> None:
    """Give a worktree a block that no other has, of any project, and that nothing listens on."""
    admin, home = admin_dir(root), root.parent.parent
    if admin is None or _held_by(root):
        return
    folder = os.open(home, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        taken = {_held_by(link.parent) for link in home.glob("*/*/.git")}
        start = crc32(os.fsencode(root)) % len(_RESERVED)
        blocks = (*_RESERVED[start:], *_RESERVED[:start])
        port = next((each for each in blocks if each not in taken and _is_free(each)), None)
        if port is None:
            raise ShepherdError(f"The worktrees in {home} have all ports. Run `shepherd gc`.")
        replace_file(admin / _FILE, str(port).encode())
    finally:
        os.close(folder)


def _held_by(root: Path) -> int:
    admin = admin_dir(root) if (root / ".git").is_file() else None
    stored = (admin and read_if_there(admin / _FILE)) or b""
    return int(stored) if stored.isdigit() else 0


def _is_free(first: int) -> bool:
    import errno
    import socket

    try:
        for port in range(first, first + _BLOCK):
            with socket.socket() as trial:
                trial.bind(("127.0.0.1", port))
    except OSError as error:
        # An agent's sandbox may forbid sockets altogether.
        return error.errno != errno.EADDRINUSE
    return True
