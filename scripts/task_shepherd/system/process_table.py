"""Looking at processes that are already running: whether they work, and where."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

# These stay for as long as an editor or a pager does, and take no lock.
_READERS = frozenset({"cat-file", "fsmonitor--daemon", "credential-cache--daemon", "log", "show"})


def cpu_seconds(pid: int) -> dict[int, float]:
    """The CPU time of a process and of each of its descendants, by their ids."""
    used = {}
    with suppress(psutil.Error):
        top = psutil.Process(pid)
        for process in (top, *top.children(recursive=True)):
            with suppress(psutil.Error):
                used[process.pid] = sum(process.cpu_times()[:4])
    return used


def gits_in(folders: Sequence[Path]) -> set[int]:
    """The ids of the live git processes that may be writing in one of these folders."""
    real = [os.path.realpath(folder) for folder in folders]
    return {
        process.pid
        for process in psutil.process_iter(["name", "cwd", "cmdline"])
        if (process.info["name"] or "").partition("-")[0] == "git"
        and _READERS.isdisjoint((process.info["cmdline"] or [])[1:2])
        and (cwd := process.info["cwd"])
        and any(Path(cwd).is_relative_to(folder) for folder in real)
    }
