"""A user's checkout in front of a fake forge, with a clock that can be moved on."""

import itertools
import os
import signal
import time
from pathlib import Path

import pytest

from harness import Project
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.advance import advance, read_and_notify
from task_shepherd.runner.store import Store


class Desk(Project):
    def __init__(self, root, forge, monkeypatch):
        super().__init__(root)
        self.forge, self._ahead, real = forge, 0, time.time
        monkeypatch.setattr(time, "time", lambda: real() + self._ahead)
        self.git("init", "-q", "--initial-branch=main")
        self.write("app.py", "one\n")
        self.commit("Start")
        forge.serve_as_origin_of(self.root)

    def push_as_another(self, branch, files, start=None, to="origin"):
        """One commit on a remote branch, made outside the checkout."""
        clone = self.root.parent / f"other-{len(list(self.root.parent.iterdir()))}"
        self.git("clone", "-q", "--branch", start or branch, str(self.forge.bare), str(clone))
        for path, text in files.items():
            self.write(clone / path, text).chmod(0o755)
        commit = self.commit(f"Change {', '.join(files)}", cwd=clone)
        self.git("push", "-q", "--force", to, f"HEAD:refs/heads/{branch}", cwd=clone)
        self.forge.writes.clear()
        return commit

    def open_pull(self, branch="feature", **fields):
        self.push_as_another(branch, {"app.py": f"{branch}\n"}, start="main")
        return self.forge.add_pull(branch, **fields)

    def follow(self, *arguments):
        output = self.run("follow", *arguments).stdout
        self.name = output.split(" follows ")[0].split()[-1]

    def configure(self, text):
        self.write(".agents/task-shepherd-config.md", f"---\n{text}\n---\n")

    def store(self):
        return Store(PlanDir.at(self.plan_dir))

    def advance(self):
        return advance(self.store())

    def wait(self):
        """Move the clock to the next poll or retry, and perform it. Returns the seconds skipped."""
        store = self.store()
        situation = read_and_notify(store)
        moments = [
            act.not_before for act in (*situation.later.values(), *situation.meanwhile.values())
        ]
        skipped = max(0, min(moments, default=0) - time.time())
        self._ahead += skipped
        advance(store)
        return skipped

    def respond(self, *actions, change=None, code=0):
        """Take the step: commit `change`, and give each item its action. Returns the brief."""
        step = self.next()
        workdir = Path(step["workdir"])
        if change is not None:
            self.write(workdir / "app.py", change)
            self.commit("Fix", cwd=workdir)
        items = [
            {"id": number, "action": action, "text": f"Text {number}"}
            for number, action in enumerate(actions, 1)
        ]
        self.finish(step["ticket"], result={"items": items}, code=code)
        return step["brief"]

    def next_killed_at_every_write(self):
        """Repeat `next` until one survives. Each is killed once a write has taken effect."""
        for kills in range(20):
            process = self.start("next", self.name, start_new_session=True)
            self.forge.after_write = lambda _, pid=process.pid: os.killpg(pid, signal.SIGKILL)
            errors = process.communicate()[1]
            self.forge.after_write = lambda _: None
            if process.returncode != -signal.SIGKILL:
                assert process.returncode == 0, errors
                return kills
        raise AssertionError(f"It goes on writing: {self.forge.kinds}")

    def fail_after_every_write(self, *refusals):
        """The write takes effect, and the client is told that it failed, each way in turn."""
        turns = itertools.cycle(refusals)

        def fail(write):
            if write.kind not in ("push", "delete"):
                raise next(turns)

        self.forge.after_write = fail


def only_on(forge):
    """For what does not differ between the forges."""
    return pytest.mark.parametrize("fake", [forge], indirect=True)
