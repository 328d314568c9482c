"""Starting the driver's threads, also where the address space is capped."""

import ctypes
import threading
from collections.abc import Callable

from task_shepherd.errors import BadInput

_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Stop glibc reserving 64 MB for each thread. Python's take turns, and gain nothing by it."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)


def start_thread(work: Callable[..., object], *args: object) -> None:
    try:
        threading.Thread(target=work, args=args, daemon=True).start()
    except RuntimeError:
        raise BadInput(
            "The system refuses another thread. Lower `--jobs`, or raise the limit on memory "
            "(`ulimit -v`) or on processes (`ulimit -u`), and repeat. No retry was spent."
        ) from None
