import json
import os
import shutil
import subprocess
import sys

import pytest

from harness import CHECKOUT


class Plugin:
    """A copy of the plugin's files. Its launcher is the real one, but takes the tests' environment
    in place of building one, and counts how often it is started."""

    def __init__(self, root):
        self.root, self._starts = root, root.parent / "starts"
        for name in (".claude-plugin", "hooks", "bin", "scripts/task_shepherd/hooks"):
            shutil.copytree(CHECKOUT / name, root / name)
        shutil.copy(CHECKOUT / "SKILL.md", root)
        (root / "tools").mkdir()
        (root / "tools/environment").write_text(f"echo >>'{self._starts}'; echo '{sys.prefix}'\n")

    @property
    def starts(self):
        return len(self._starts.read_text()) if self._starts.exists() else 0

    def hook(self, event, cwd, env=None, **payload):
        """Runs what `hooks.json` lists, as Claude Code does. None where it says nothing."""
        [group] = json.loads((self.root / "hooks/hooks.json").read_text())["hooks"][event]
        payload = {"session_id": "A", "cwd": str(cwd), "hook_event_name": event, **payload}
        done = subprocess.run(
            group["hooks"][0]["command"],
            shell=True,
            input=json.dumps(payload, ensure_ascii=False, separators=(",", ":")),
            env={**os.environ, "CLAUDE_PLUGIN_ROOT": str(self.root), **(env or {})},
            cwd=self.root,
            capture_output=True,
            encoding="utf-8",
        )
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout) if done.stdout else None


@pytest.fixture
def plugin(tmp_path):
    return Plugin(tmp_path / "the plugin")
