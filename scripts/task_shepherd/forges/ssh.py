"""The real name behind an SSH host alias."""

import os
import re
import shlex
import subprocess
from pathlib import Path

from task_shepherd.system.git import config

_TIMEOUT = 10


def real_host(folder: Path, alias: str) -> str:
    """Ask the `ssh` that git would use. `-G` only prints its settings, and connects to nothing."""
    if alias.startswith("-"):
        return alias
    ssh = (
        os.environ.get("GIT_SSH_COMMAND")
        or config.setting(folder, "core.sshCommand")
        or shlex.quote(os.environ.get("GIT_SSH", "ssh"))
    )
    try:
        told = subprocess.run(
            ["sh", "-c", f'{ssh} -G "$0"', alias],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_TIMEOUT,
        ).stdout
    except subprocess.TimeoutExpired:
        return alias
    found = re.search(r"^hostname (\S+)$", told, re.M)
    return found[1] if found else alias
