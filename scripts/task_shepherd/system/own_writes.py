"""Files that the runner itself writes in a checkout, noted so that no open step is charged."""

import hashlib
from contextlib import suppress
from pathlib import Path

from task_shepherd.system.files import replace_file
from task_shepherd.system.git.checkouts import Checkout, checkout_around


def write_own(path: Path, data: bytes) -> None:
    replace_file(path, data)
    if checkout := checkout_around(path.resolve().parent):
        # .git may be read-only.
        with suppress(OSError):
            replace_file(_note(checkout, path), hashlib.sha256(data).digest())


def is_own(checkout: Checkout, path: Path, since: float) -> bool:
    """Whether the runner wrote the file after that time, and it is still as written."""
    with suppress(OSError):
        if (note := _note(checkout, path)).stat().st_mtime > since and not path.is_symlink():
            return note.read_bytes() == hashlib.sha256(path.read_bytes()).digest()
    return False


def _note(checkout: Checkout, path: Path) -> Path:
    name = hashlib.sha256(bytes(path.parent.resolve() / path.name)).hexdigest()
    return checkout.git_dir / "task-shepherd" / "written" / name
