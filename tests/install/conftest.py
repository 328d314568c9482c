import shutil
import sys
from pathlib import Path

import pytest


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """A folder that is the whole PATH, so that none of this machine's agents is found."""
    folder = tmp_path / "programs"
    folder.mkdir()
    for name in ("git", "sh", "bash", "cat", "sed", "grep"):
        (folder / name).symlink_to(shutil.which(name))
    (folder / "shepherd").symlink_to(Path(sys.executable).with_name("shepherd"))
    monkeypatch.setenv("PATH", str(folder))
    return folder
