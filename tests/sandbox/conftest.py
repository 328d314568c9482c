"""A shell script as the agent of a sandboxed run."""

import json
import shlex
import shutil

import pytest

from harness import SHEPHERD

_PRELUDE = f"""\
cat >/dev/null
shepherd() {{ {shlex.quote(SHEPHERD)} "$@"; }}
# Runs a command, and notes how it went under a name.
play() {{ name=$1; shift; (eval "$*") >"$OUT/$name.said" 2>&1; echo $? >"$OUT/$name.code"; }}
"""


@pytest.fixture
def bubblewrap():
    if not shutil.which("bwrap"):
        pytest.skip("needs bubblewrap: run .ci/install/bubblewrap.sh")


class Player:
    """`$OUT` is a folder that the user has opened to the sandbox."""

    def __init__(self, out):
        self.out = out
        out.mkdir()

    def __call__(self, script="", **more):
        """The flags that make `run` start this script, which then says that it is done."""
        file = self.out / "agent.sh"
        closing = shlex.join(["echo", json.dumps({"status": "done", "note": "", **more})])
        file.write_text(f"OUT={shlex.quote(str(self.out))}\n{_PRELUDE}{script}\n{closing}\n")
        return ["--agent-cmd", shlex.join(["bash", str(file)])]

    def code(self, name):
        return int((self.out / f"{name}.code").read_text())

    def said(self, name):
        return (self.out / f"{name}.said").read_text()


@pytest.fixture
def player(bubblewrap, tmp_path, monkeypatch):
    player = Player(tmp_path / "out")
    monkeypatch.setenv("SHEPHERD_SANDBOX_WRITABLE", str(player.out))
    return player
