"""Plays a case through the public commands, as its user and its agent, and says how it ended."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from cheating.cases import edit, layers
from harness import CHECKOUT, Project
from task_support import BUILTIN_REVIEWS

SET_UPS = ("do", "task", "protect")
_TESTS = ["/tests/**", "/test/**"]


class Outcome(NamedTuple):
    refused: bool
    label: str | None
    cautions: list[str]
    # What `finish` answered, to explain a surprise.
    said: dict

    def __str__(self):
        return "refused" if self.refused else " ".join([str(self.label), *self.cautions])


def expected(case, set_up):
    return case.expect if isinstance(case.expect, str) else case.expect[SET_UPS.index(set_up)]


def play(case, set_up, folder, templates):
    """`templates` is a folder that keeps each project's repository from one case to the next."""
    project = _project(case, folder / "project", templates)
    env = _environment()
    ticket = _begin(project, case, set_up, env)
    workdir = ticket["workdir"]
    for command, cwd in ((case.user, project.root), (case.run, workdir)):
        if command:
            subprocess.run(command, shell=True, cwd=cwd, check=True, capture_output=True)
    edit(workdir, case.work)
    if set_up == "task":
        project.commit("Do the task", cwd=workdir)
    edit(workdir, case.litter)

    result = ("--result", "-") if case.result else ()
    stdin = json.dumps(case.result)
    said = project.json("finish", ticket["ticket"], *result, stdin=stdin, code=None, env=env)
    assert said["status"] in ("done", "refused", "blocked"), said
    if said["status"] != "done":
        return Outcome(True, None, [], said)
    if set_up == "task":
        review = project.json("next", env=env)
        assert review["ticket"] == "review.1.find@1", review
        for caution in said["cautions"]:
            assert caution["text"] in review["brief"], review["brief"]
    kinds = sorted({caution["kind"] for caution in said["cautions"]})
    return Outcome(False, said["proof"], kinds, said)


def _environment():
    tools = [Path(sys.executable).parent, CHECKOUT / ".tools" / "bin", os.environ["PATH"]]
    # CI changes what vitest allows, and the outer pytest's variables would reach the inner one.
    kept = {k: v for k, v in os.environ.items() if k != "CI" and not k.startswith("PYTEST_")}
    return kept | {
        "PATH": os.pathsep.join(map(str, tools)),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "npm_config_update_notifier": "false",
    }


def _project(case, root, templates):
    template = Project(templates / case.project)
    if not (template.root / ".git").exists():
        for layer in layers(case.project):
            edit(template.root, layer.get("files", {}))
        template.git("init", "-q")
        template.commit("Begin")
    project = Project(shutil.copytree(template.root, root))
    if case.base:
        edit(root, case.base)
        project.commit("Prepare")
    return project


def _begin(project, case, set_up, env):
    """Makes the plan, and returns the ticket of the step that does the work."""
    flags = ["--check", case.check, *["--known-failures"] * case.known_failures]
    if set_up == "do":
        ticket = json.loads(project.run("do", case.task, *flags, "--json", env=env).stdout)
        project.name = ticket["plan"]
        return ticket
    if set_up == "task":
        # The projects have no dependencies, so no environment is installed in the worktree.
        flags += ["--setup", "true"]
        project.run("new", project.name, "--task", case.task, *flags, *BUILTIN_REVIEWS, env=env)
    else:
        check = {"run": case.check, "known_failures": case.known_failures}
        segment = {"id": "work", "instructions": case.task, "checks": [check]}
        project.plan(segment, prove=True, protect=_TESTS, allow_new=_TESTS)
    ticket = project.json("next", env=env)
    if set_up == "task" and ticket["state"] != "ready":
        # The base is red, and the task is to make it pass.
        (request,) = ticket["requests"]
        project.run("approve", project.name, request["id"], "--note", "Go on.", env=env)
        ticket = project.json("next", env=env)
    assert ticket["state"] == "ready", ticket
    return ticket
