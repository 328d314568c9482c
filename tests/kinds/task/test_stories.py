"""Whole tasks. The first runs each command in a new process, as a user's agent does."""

import json
import shutil
import sys

import pytest

from task_support import NO_REVIEWS, Task, bug, bytes_of

pytestmark = pytest.mark.long


def ship(task):
    """The approval that is asked for, once the implementer has drafted any text."""
    assert task.next()["state"] == "waiting"
    return task.next()["requests"][0]


def pushed(task):
    refs = ("for-each-ref", "--format=%(objectname)", f"refs/heads/{task.branch}")
    return task.git(*refs, cwd=task.remote)


@pytest.mark.process
def test_a_reviewed_task_leaves_a_dirty_checkout_byte_for_byte(project):
    task = Task(project)
    task.separately = True
    task.write("staged.txt")
    task.git("add", "staged.txt")
    task.write("README.md", "Half an edit.\n")
    task.write("greeting.txt", "the user's own\n")
    before = bytes_of(task.root)

    task.new().implement()
    task.find(bug())
    task.recommend("1.1")
    task.decide()
    task.fix({"greeting.txt": "hello, world\n"}, amend=True)
    task.find()
    task.find()
    base = task.move_base({"theirs.txt": ""})
    task.verify()
    request = ship(task)
    assert not pushed(task)
    task.user("approve", request["id"])

    assert task.next()["outcome"] == "passed"
    assert task.git("rev-parse", f"{pushed(task)}~") == base
    assert task.git("show", f"{pushed(task)}:greeting.txt") == "hello, world"
    assert not task.workdir.exists()
    assert bytes_of(task.root) == before
    assert task.git("stash", "list") == ""


def test_a_commit_added_after_approval_is_not_pushed(project):
    task = Task(project).new(reviews=NO_REVIEWS)
    task.implement()
    task.verify()
    request = ship(task)
    approved = task.git("rev-parse", task.branch)
    task.approve_and_crash()
    slipped_in = task.save({"extra.txt": "unseen\n"})

    shown = task.next()

    assert pushed(task) in ("", approved)
    assert shown["state"] == "waiting" and slipped_in[:7] in shown["requests"][0]["text"]
    task.user("approve", request["id"], code=3)


def test_a_branch_that_passes_only_on_the_checkouts_code_is_refused(project, monkeypatch):
    project.write("src/greeting.py", "WORD = 'hello'\n")
    project.commit()
    task = Task(project)
    monkeypatch.setenv("PYTHONPATH", str(task.root / "src"))
    test = "import sys; sys.path.append('src'); import greeting; assert greeting.WORD == 'hello'"
    task.new(check=f'{sys.executable} -c "{test}"')

    task.implement({"src/greeting.py": "WORD = 'broken'\n"}, code=1)

    assert "AssertionError" in task.begin("implement")["brief"]


@pytest.mark.skipif(not shutil.which("npm"), reason="needs Node.js and npm")
def test_init_and_then_a_task_in_a_node_workspace_with_an_ignored_env(project, monkeypatch):
    for setting in ("offline=true", "update_notifier=false", "audit=false", "fund=false"):
        monkeypatch.setenv(*f"npm_config_{setting}".split("="))
    manifest = {"workspaces": ["packages/*"], "scripts": {"test": "node test.js"}}
    project.write("package.json", json.dumps({"name": "app", **manifest}))
    project.write("packages/greet/package.json", '{"name": "greet", "version": "1.0.0"}')
    project.write("packages/greet/index.js", "module.exports = (name) => `Hi ${name}`;\n")
    project.write("test.js", NODE_TEST % "Hi")
    project.write(".gitignore", "node_modules/\n.env\n")
    project.commit()
    project.write(".env", "Ada")
    (project.root / "node_modules").mkdir()
    (project.root / "node_modules/greet").symlink_to("../packages/greet")
    task = Task(project)

    assert "npm test" in task.run("init", "--yes").stdout
    before = bytes_of(task.root)
    assert "npm test" in task.run("new", task.name, "--task", "Say hello.").stdout
    # This passes only where `greet` is the worktree's package, and `.env` is there.
    greet = "module.exports = (name) => `Hello ${name}`;\n"
    task.through_verify({"packages/greet/index.js": greet, "test.js": NODE_TEST % "Hello"})
    task.approve()

    assert task.next()["outcome"] == "passed"
    changed = task.git("diff", "--name-only", "main", pushed(task)).split()
    assert changed == ["packages/greet/index.js", "test.js"]
    assert not task.workdir.exists()
    assert bytes_of(task.root) == before


NODE_TEST = """\
const name = require("fs").readFileSync(".env", "utf8");
require("assert").equal(require("greet")(name), "%s Ada");
"""
