"""What an agent left running outside its process group, found by a mark in the environment."""

import os
import shlex
from contextlib import suppress
from pathlib import Path

import psutil

from task_shepherd.system.processes import GRACE_SECONDS
from task_shepherd.text import one_line

# Holds the folder of the transcript, which is that of one agent process alone.
MARK = "SHEPHERD_TRANSCRIPT"


def end_leftovers(transcript: Path, workdir: Path | None, group: int = 0) -> list[str]:
    """End those that run in the workdir, and return a line on each leftover.

    One that has moved elsewhere, as a build tool's daemon or a key agent does, may serve others
    by now. It is only named. The members of `group` have just been killed.
    """
    lines, ending = [], []
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if process.environ().get(MARK) != str(transcript) or os.getpgid(pid) == group:
                continue
            name = f"process {pid}, {one_line(shlex.join(process.cmdline()))[:120]}"
            if workdir and Path(process.cwd()).is_relative_to(workdir.resolve()):
                process.terminate()
                ending.append(process)
                lines.append(f"ended what the agent left running: {name}")
            else:
                lines.append(f"the agent left this running outside its workdir: {name}")
    for process in psutil.wait_procs(ending, GRACE_SECONDS)[1]:
        with suppress(psutil.Error):
            process.kill()
    return lines
