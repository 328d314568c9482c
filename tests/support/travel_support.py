"""Further clones of a task's remote, each with a home of its own."""

import json
import os
import shutil
from pathlib import Path

from harness import Project
from task_support import Task

STATE_REF = "refs/shepherd/plans/demo"


class Clone(Task):
    """A colleague's machine. Every command runs with that machine's HOME."""

    def __init__(self, first, name="second", *clone_options):
        self.home = first.root.parent / f"{name}'s home"
        self.home.mkdir()
        shutil.copy(Path.home() / ".gitconfig", self.home)
        root = self.home / "work" / "checkout"
        first.git("clone", "-q", *clone_options, first.remote.as_uri(), str(root))
        super().__init__(Project(root, first.name))
        self.remote = first.remote
        self.git("remote", "set-url", "origin", str(first.remote))
        self.git("config", "user.name", name)

    @property
    def environment(self):
        return {**os.environ, "HOME": str(self.home)}

    def run(self, *args, env=None, **options):
        return super().run(*args, env=env or self.environment, **options)

    def start(self, *args, **options):
        return super().start(*args, env=self.environment, **options)

    def accept(self, *flags):
        """Look at the plan, and pull it as it was shown."""
        return self.json("pull", "--accept", self.json("pull", *flags, code=3)["id"], *flags)


def on_remote(project, *args):
    return project.git(*args, cwd=project.remote)


def remote_refs(project):
    lines = on_remote(project, "for-each-ref", "--format=%(refname) %(objectname)").splitlines()
    return dict(map(str.split, lines))


def pushed_events(project, ref=STATE_REF):
    return list(map(json.loads, on_remote(project, "show", f"{ref}:journal.jsonl").split("\n")))


def listed(project):
    plans = json.loads(project.run("list", "--remote", "--json").stdout)["plans"]
    return {each["name"]: each for each in plans}


def hook(project, name, script):
    """Give the remote a hook, as a host has."""
    project.write(project.remote / "hooks" / name, f"#!/bin/sh\n{script}\n").chmod(0o755)
