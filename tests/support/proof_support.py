"""Small projects with a bug, and a way to take one step in them and read its proof."""

import shlex
import sys
from pathlib import Path

PYTEST = f"{shlex.quote(sys.executable)} -m pytest -q -p no:hypothesispytest -p no:xdist"
BUG, FIX = "def price():\n    return 190\n", "def price():\n    return 180\n"
TEST = "from shop import price\n\ndef test_price():\n    assert price() == 180\n"


def begin(project, files, *checks, **keys):
    """Commit the files, write a plan that proves, and return the first ticket."""
    edit(project.root, files)
    project.plan({"id": "fix", "checks": list(checks)}, **{"prove": True, **keys})
    if (project.root / ".git").exists():
        project.commit()
    return project.next()


def edit(root, files):
    for name, text in files.items():
        file = Path(root, name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink() if text is None else file.write_text(text)


def close(project, ticket, files, code=0):
    """Make the change and finish. Returns the label and its reason."""
    edit(ticket["workdir"], files)
    project.finish(ticket["ticket"], code=code)
    proof = project.events("ticket_closed")[-1].get("proof")
    return proof and (proof["label"], proof["reason"])


class Counter:
    """Counts the runs of a command, wherever they happen."""

    def __init__(self, folder):
        self.file = folder / "runs"
        self.file.touch()

    def of(self, command):
        return f"echo >> {shlex.quote(str(self.file))}; {command}"

    @property
    def runs(self):
        return len(self.file.read_text())
