"""The user's standing authority to merge. It lies in the git directory, where no commit reaches."""

import json
import time
from pathlib import Path

from task_shepherd.system.files import replace_file
from task_shepherd.system.git.checkouts import Checkout


def holds(checkout: Checkout) -> bool:
    return _file(checkout).is_file()


def grant(checkout: Checkout, note: str, via: str) -> None:
    record = {"at": time.time(), "via": via, "note": note}
    replace_file(_file(checkout), json.dumps(record).encode(), sync=True)


def revoke(checkout: Checkout) -> None:
    _file(checkout).unlink(missing_ok=True)


def _file(checkout: Checkout) -> Path:
    return checkout.common_dir / "task-shepherd" / "merge-authority.json"
