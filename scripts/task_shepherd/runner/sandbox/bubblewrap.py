"""Bubblewrap: whether it works here, and its command line for a view of the file system."""

import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from task_shepherd.errors import ShepherdError

_ISOLATION = (
    *("--unshare-user", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL", "--die-with-parent"),
    *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
)
# Bubblewrap would die of SIGTERM at once, and take the program with it before that has tidied up.
_DEAF = ("/usr/bin/env", "--ignore-signal=TERM")
_HEARING = ("/usr/bin/env", "--default-signal=TERM")


class Mount(NamedTuple):
    """What the sandbox shows at a path."""

    path: Path
    option: str
    source: Path | None = None


def writable(path: Path, source: Path | None = None) -> Mount:
    return Mount(path, "--bind-try", source or path)


def read_only(path: Path, source: Path | None = None) -> Mount:
    return Mount(path, "--ro-bind-try", source or path)


def empty(path: Path) -> Mount:
    """A folder that can be written, and is gone afterwards."""
    return Mount(path, "--tmpfs")


def added_to(folder: Path) -> list[Mount]:
    """A folder whose entries are read-only, and in which new ones are gone afterwards."""
    entries = (
        Mount(each, "--symlink", each.readlink()) if each.is_symlink() else read_only(each)
        for each in folder.iterdir()
    )
    return [empty(folder), *entries]


def hidden(path: Path) -> Mount:
    return empty(path) if path.is_dir() else Mount(path, "--dev-bind", Path("/dev/null"))


def command_line(
    mounts: Iterable[Mount], cwd: Path, argv: Sequence[str], *, detached: bool = False
) -> list[str]:
    """All else is read-only. A deeper mount covers a higher one, and a later one an earlier.

    `detached` is for a caller that has a terminal, into which the program must not type.
    """
    words = [
        str(word)
        for mount in sorted(mounts, key=lambda each: len(each.path.parts))
        for word in (mount.option, mount.source, mount.path)
        if word
    ]
    options = [*_ISOLATION, *words, "--chdir", str(cwd), *["--new-session"] * detached]
    return [*_DEAF, require(), *options, "--", *_HEARING, *argv]


def require(error: type[ShepherdError] = ShepherdError) -> str:
    """Bubblewrap's path. Raises if it cannot make a sandbox here."""
    if why := why_unavailable():
        raise error(
            f"The plan runs in a sandbox, and none can be had: {why}\n"
            "To go on without one, give `run --no-sandbox`, or take `sandbox` out of the plan."
        )
    return str(shutil.which("bwrap"))


def why_unavailable() -> str:
    """The cause and how to mend it. Empty where the sandbox works."""
    if sys.platform != "linux":
        return "it needs bubblewrap, which exists only on Linux."
    if not (program := shutil.which("bwrap")):
        return "bubblewrap is not installed. Install it, as with `apt install bubblewrap`."
    return _tried(program)


@cache
def _tried(program: str) -> str:
    trial = [*_DEAF, program, *_ISOLATION, "--", *_HEARING, "/bin/sh", "-c", ":"]
    done = subprocess.run(trial, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode == 0:
        return ""
    said = done.stderr.decode(errors="replace").strip()[-300:]
    return (
        f"{program} exited {done.returncode} ({said}). It needs user namespaces, which most "
        "containers forbid, and which Ubuntu 24.04 allows only with an AppArmor profile for it."
    )
