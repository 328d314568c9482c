import fcntl
import os
import subprocess
import sys
import threading

import pytest

from task_shepherd.errors import NotNow
from task_shepherd.system.locks import is_locked, locked

TAKE = """
import sys
from pathlib import Path
from task_shepherd.errors import NotNow
from task_shepherd.system.locks import locked
try:
    with locked(Path(sys.argv[1]), 0.05, "busy"):
        print("taken", "filelock" in sys.modules)
except NotNow as error:
    print(error, "filelock" in sys.modules)
"""


def held_briefly(path):
    other = path.open("w")
    fcntl.flock(other, fcntl.LOCK_EX)
    threading.Timer(0.2, other.close).start()


@pytest.mark.process
def test_filelock_is_imported_only_for_a_lock_that_is_held(tmp_path):
    take = [sys.executable, "-c", TAKE, tmp_path / "a.lock"]
    assert subprocess.check_output(take, text=True) == "taken False\n"
    with locked(tmp_path / "a.lock", 0, "busy"):
        assert subprocess.check_output(take, text=True) == "busy True\n"


@pytest.mark.parametrize("timeout", [30, -1])
def test_a_lock_that_was_waited_for_is_held_and_its_file_stays(tmp_path, timeout):
    path = tmp_path / "a.lock"
    held_briefly(path)
    with path.open() as first, locked(path, timeout, "busy"):
        assert is_locked(path)
        assert os.path.samestat(path.stat(), os.fstat(first.fileno()))
    assert path.exists()
    assert not is_locked(path)


@pytest.mark.process
def test_a_child_keeps_the_lock_whose_descriptor_it_inherited_after_a_wait(tmp_path):
    path = tmp_path / "a.lock"
    held_briefly(path)
    with locked(path, 30, "busy") as descriptor:
        child = subprocess.Popen(["cat"], stdin=subprocess.PIPE, pass_fds=[descriptor])
    with child, pytest.raises(NotNow, match="busy"), locked(path, 0, "busy"):
        pass
    assert not is_locked(path)
