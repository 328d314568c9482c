"""Leaves plans half-way, and keeps them. Run it with the Python of the release in question:

PYTHONPATH=tests/support python tests/journals/leave_half_way.py SCENARIO...
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from half_way_support import HALF_WAY, pack
from harness import Project

GUARDED = {
    "id": "one",
    "write": ["src/**", "tests/**"],
    "protect": ["tests/**", "secrets.env"],
    "checks": ["grep -q done src/app.py"],
    "on_error": {"retries": 5},
}
FINDING = {"title": "Too curt", "severity": "important", "pass": "bug", "file": "greeting.txt"}


def _in_place(project, *segments, git=True):
    """A project with every sort of unsaved work from before the plan began."""
    for path in ("README.md", "clean.txt", "gone.txt", "src/app.py", "tests/test_app.py"):
        project.write(path, "committed\n")
    project.write(".gitignore", "build/\n*.env\n")
    project.plan(*segments, workdir="../..")
    if git:
        project.git("init", "-q")
        project.commit("Begin")
    (project.root / "gone.txt").unlink()
    for path in ("README.md", "staged.txt", "notes é.txt", "tests/test_new.py", "secrets.env"):
        project.write(path, "unsaved\n")
    project.write("build/out.txt", "ignored\n")
    project.write("windows.txt", "one\r\ntwo\r\n")
    project.write("tool.sh", "#!/bin/sh\n").chmod(0o755)
    (project.root / "link").symlink_to("clean.txt")
    if git:
        project.git("add", "staged.txt")


def guarded(project, git=True):
    _in_place(project, GUARDED, {"id": "two", "write": ["docs/**"]}, git=git)
    project.next()
    project.write("src/app.py", "half\n")
    project.write("src/new.py", "half\n")


def guarded_without_git(project):
    guarded(project, git=False)


def guarded_and_refused(project):
    guarded(project)
    project.write("src/app.py", "done\n")
    project.write("tests/test_app.py", "weakened\n")
    project.write("notes é.txt", "stray\n")
    project.finish("one@1", code=1)


def read_only(project):
    _in_place(project, {"id": "one", "write": []})


def between_steps(project):
    _in_place(project, GUARDED, GUARDED | {"id": "two", "gate": "Go on?"})
    project.next()
    project.write("src/app.py", "done\n")
    project.finish("one@1")


def protected_file(project):
    _in_place(project, GUARDED, GUARDED | {"id": "two"})
    project.next()
    project.write("src/app.py", "done\n")
    project.finish("one@1")
    project.write("tests/test_app.py", "the user's change\n")


def gate(project):
    _in_place(project, "one", {"id": "two", "gate": "Deploy it?"})
    project.step()


def plan_edit(project):
    _in_place(project, {"id": "one", "checks": ["false"]})
    project.next()
    project.plan({"id": "one", "checks": ["test -f made"]}, "added", workdir="../..")


def implement(project):
    project.git("init", "-q")
    project.write("README.md", "A project.\n")
    project.commit("Begin")
    project.git("init", "-q", "--bare", "../remote.git")
    # Relative, since a request's id hashes its text, and the one for shipping names the remote.
    project.git("remote", "add", "origin", "../remote.git")
    project.git("push", "-q", "-u", "origin", "main")
    project.write("README.md", "unsaved\n")
    reviews = ("--code-review", "builtin", "--clarity-review", "builtin")
    project.run("new", "demo", "--task", "Greet.", "--check", "test ! -e broken", *reviews)
    worktree = Path(project.next()["workdir"])
    project.write(worktree / "greeting.txt", "hello\n")
    project.commit("Add a greeting", cwd=worktree)
    project.write(worktree / "farewell.txt", "goodbye\n")
    return worktree


def reviewing(project):
    worktree = implement(project)
    project.commit("Add a farewell", cwd=worktree)
    project.finish("implement@1")
    return worktree


def findings(project):
    worktree = reviewing(project)
    project.step(result={"findings": [FINDING, FINDING | {"title": "No name", "pass": "scope"}]})
    advice = [{"id": each, "action": "accept", "reason": "It is so."} for each in ("1.1", "1.2")]
    project.step(result={"recommendations": advice})
    return worktree


def ship(project):
    reviewing(project)
    project.step(result={"findings": []})
    project.step(result={"findings": []})
    project.step()


def keep(scenario):
    with tempfile.TemporaryDirectory() as temp:
        home, path = Path(temp).resolve(), os.environ["PATH"]
        os.environ.clear()
        os.environ.update(
            HOME=str(home), PATH=path, GIT_CONFIG_NOSYSTEM="1", SHEPHERD_COMMAND="shepherd"
        )
        (home / ".gitconfig").write_text(
            "[user]\nname = Test\nemail = test@example.invalid\n"
            "[init]\ndefaultBranch = main\ntemplateDir =\n"
        )
        project = Project(home / "a project")
        globals()[scenario.replace("-", "_")](project)
        kept = pack(project, project.next())
    with (HALF_WAY / f"{scenario}.json").open("x", encoding="utf-8") as file:
        file.write(json.dumps(kept, indent=1, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        keep(name)
