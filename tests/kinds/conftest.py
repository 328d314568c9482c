import os
import shlex
import signal

import pytest

from harness import until


@pytest.fixture
def trap(task, tmp_path):
    return Trap(task, tmp_path)


class Trap:
    """Holds git, with files half written and locked, or a check, until the runner is killed."""

    def __init__(self, task, folder):
        self.task, self.armed, self.held = task, folder / "armed", folder / "held"
        armed, held = shlex.quote(str(self.armed)), shlex.quote(str(self.held))
        self.command = f"if test -e {armed}; then touch {held}; sleep 600; fi"

    def in_checkout_of(self, name):
        self.task.write(".git/info/attributes", f"{name} filter=held\n")
        self.task.git("config", "filter.held.smudge", f"{self.command}; cat")

    def in_update_of(self, branch):
        hook = f"#!/bin/sh\nif grep -q 'refs/heads/{branch}$'; then {self.command}; fi\n"
        self.task.write(".git/hooks/reference-transaction", hook).chmod(0o755)

    def kill(self, verb, *args):
        self.armed.touch()
        runner = self.task.start(verb, self.task.name, *args, start_new_session=True)
        until(self.held.exists)
        os.killpg(runner.pid, signal.SIGKILL)
        runner.communicate()
        self.armed.unlink()
