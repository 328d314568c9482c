import os
import shutil
import subprocess
import time

import pytest

from harness import SHEPHERD
from task_shepherd.runner.checkpoints.store import Checkpoints
from task_support import CLEANUP, IMPLEMENT, NO_REVIEWS


@pytest.fixture
def done(task):
    """Implemented, with only the cleanup left."""
    task.write(".gitignore", ".env\n*.db\nlocal/\nnode_modules/\ndist/\n")
    task.commit()
    task.git("push", "-q")
    task.write(".env", "KEY=1\n")
    worktree = {"copy": ".env", "setup": "mkdir local; touch local/generated"}
    task.plan(IMPLEMENT, CLEANUP, worktree=worktree)
    task.implement()
    return task


def test_caches_dependencies_and_unchanged_copies_go_with_the_worktree(done):
    done.edit({"node_modules/a/index.js": "", "__pycache__/a.pyc": "", "dist/app.js": ""})
    done.write(".env", "KEY=changed in the checkout\n")
    assert done.approve()["text"].splitlines()[1:-1] == [
        f"  unpushed commit {done.git('log', '-1', '--format=%h %s', done.branch)}"
    ]
    assert "1 commit(s) that are not pushed" in done.run("next", done.name).stdout
    assert not done.workdir.exists()
    assert len(done.git("worktree", "list").splitlines()) == 1
    assert done.git("show", f"{done.branch}:greeting.txt") == "hello"


def test_everything_at_stake_is_listed_and_declining_keeps_it(done):
    files = {"greeting.txt": "edit\n", "notes.txt": "", ".env": "KEY=22\n", "local/mine": ""}
    done.edit(files)
    request = done.request("cleanup")
    assert request["text"].splitlines()[1:-2] == [
        "  changed file greeting.txt",
        "  untracked file notes.txt",
        "  ignored file .env",
        "  ignored file local/mine",
    ]
    assert "unpushed commit" in request["text"]
    done.user("decline", request["id"])
    assert done.next()["state"] == "complete"
    assert all((done.workdir / name).exists() for name in files)


def test_an_approval_covers_only_what_was_shown(done):
    done.edit({"data.db": "one"})
    done.approve()
    done.edit({"data.db": "one, and a day's more"})
    done.approve()
    assert done.workdir.exists()
    assert done.next()["state"] == "complete"
    assert not done.workdir.exists()


def test_a_commit_on_no_branch_is_at_stake(done):
    done.git("switch", "-q", "--detach", cwd=done.workdir)
    done.commit("An experiment", cwd=done.workdir)
    assert "An experiment" in done.request("cleanup")["text"]


def test_a_worktree_that_is_gone_already_is_only_forgotten(done):
    shutil.rmtree(done.workdir)
    assert done.next()["outcome"] == "passed"
    assert len(done.git("worktree", "list").splitlines()) == 1


@pytest.mark.process
def test_the_command_may_be_given_from_inside_the_worktree(done):
    done.git("push", "-q", "origin", done.branch)
    command = [SHEPHERD, "next", done.name]
    ran = subprocess.run(command, cwd=done.workdir, capture_output=True, text=True, check=True)
    assert "complete: passed" in ran.stdout
    assert not done.workdir.exists()


def test_a_commit_that_only_a_submodule_of_the_worktree_holds_is_at_stake(task):
    task.plan(IMPLEMENT, CLEANUP)
    task.begin()
    add = ("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(task.remote), "lib")
    task.git(*add, cwd=task.workdir)
    task.commit("Mend the library", cwd=task.workdir / "lib")
    task.implement()
    assert "in a submodule" in task.request("cleanup")["text"]


@pytest.mark.parametrize(
    ("merge", "told"),
    [
        (None, "and not in the user's checkout."),
        ("--ff-only", "is in the user's checkout."),
        ("--squash", "is no longer in this clone."),
    ],
)
def test_a_complete_plan_says_where_its_work_is_now(task, merge, told):
    task.new(reviews=NO_REVIEWS).implement()
    task.verify()
    task.approve()
    assert task.next()["outcome"] == "passed"
    if merge:
        task.git("merge", "-q", merge, task.branch)
        task.git("commit", "-q", "--allow-empty", "-m", "Take the work")
        task.run("gc", "--yes")
    assert told in task.run("next", "demo").stdout


def test_a_command_that_looks_at_the_worktree_meanwhile_does_not_stop_its_removal(
    done, monkeypatch
):
    """A sandboxed `git status`, as of a push of the record, makes a folder in git's entry."""
    (entry,) = (done.root / ".git/worktrees").iterdir()
    rmdir = os.rmdir

    def after_a_look(*args, **options):
        if entry.exists():
            (entry / f"made-{time.time_ns()}").mkdir()
        rmdir(*args, **options)

    done.approve()
    with monkeypatch.context() as patch:
        patch.setattr(os, "rmdir", after_a_look)
        assert done.next()["state"] == "complete"
    assert not entry.exists() and not list((done.root / ".git").glob("*/removed-*"))


def test_a_worktree_that_goes_while_its_protected_files_are_looked_at_is_no_error(
    task, monkeypatch
):
    task.plan(IMPLEMENT, CLEANUP, protect=["README.md"])
    task.implement()
    take = Checkpoints.take

    def too_late(*args):
        shutil.rmtree(task.workdir)
        return take(*args)

    monkeypatch.setattr(Checkpoints, "take", too_late)
    assert task.status()["state"] == "ready" and not task.workdir.exists()
