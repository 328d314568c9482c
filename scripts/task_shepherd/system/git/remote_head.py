"""Asking a remote for its default branch, without waiting long or prompting for a password."""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from task_shepherd.system.environment import user_environment
from task_shepherd.system.git.refs import HEADS

PATIENCE_SECONDS = 10
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}


class RemoteHead(NamedTuple):
    # Both are empty if the remote refused, or its HEAD names a branch that was never pushed.
    branch: str = ""
    commit: str = ""
    timed_out: bool = False


def remote_head(folder: Path, remote: str) -> RemoteHead:
    # In a session of its own, ssh has no terminal to prompt on, and ends together with git.
    with subprocess.Popen(
        ["git", "-C", folder, "ls-remote", "--symref", "--", remote, "HEAD"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={**user_environment(), **_NO_PROMPTS},
        start_new_session=True,
    ) as asking:
        try:
            told = os.fsdecode(asking.communicate(timeout=PATIENCE_SECONDS)[0])
        except subprocess.TimeoutExpired:
            return RemoteHead(timed_out=True)
        finally:
            if asking.returncode is None:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(asking.pid, signal.SIGKILL)
    match [line.removesuffix("\tHEAD") for line in told.split("\n") if line.endswith("\tHEAD")]:
        case [target, commit]:
            return RemoteHead(target.removeprefix(f"ref: {HEADS}"), commit)
    return RemoteHead()
