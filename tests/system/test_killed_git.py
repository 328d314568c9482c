"""A git that is killed while it writes: it is no answer, and its locks do not stay."""

import os
import subprocess
import sys

import pytest

from harness import CHECKOUT
from task_shepherd.system.git import refs
from task_shepherd.system.git.errors import GitKilled
from task_shepherd.system.git.run import try_git
from task_support import IMPLEMENT, VERIFY

ONCE = "test -e {0} && rm {0} && kill -KILL {1}"


@pytest.fixture
def armed(tmp_path):
    return tmp_path / "armed"


def kill_in_ref_update(project, armed, victims="$PPID"):
    hook = f"#!/bin/sh\n{ONCE.format(armed, victims)}\nexit 0\n"
    project.write(".git/hooks/reference-transaction", hook).chmod(0o755)
    armed.touch()


def kill_in_checkout_of(project, name, armed):
    project.write(".git/info/attributes", f"{name} filter=kill\n")
    project.git("config", "filter.kill.smudge", f"{ONCE.format(armed, '$PPID')}; cat")
    armed.touch()


def test_a_killed_git_is_not_a_no_and_only_its_own_locks_are_cleared(local, armed):
    local.git("branch", "old")
    older = local.write(".git/refs/heads/users.lock")
    os.utime(older, (1, 1))
    kill_in_ref_update(local, armed)
    with pytest.raises(GitKilled):
        try_git(local.root, "update-ref", "-d", "refs/heads/old")
    assert list((local.root / ".git").rglob("*.lock")) == [older]


@pytest.mark.process
def test_the_next_write_clears_the_shared_locks_of_a_killed_runner(local, armed):
    local.git("branch", "old")
    kill_in_ref_update(local, armed, victims="0")
    code = f"import {refs.__name__} as refs; refs.delete_branch({str(local.root)!r}, 'old', 'HEAD')"
    subprocess.run([sys.executable, "-c", code], start_new_session=True, check=False)
    assert (local.root / ".git/packed-refs.lock").exists()
    refs.update_ref(local.root, "refs/heads/new", "HEAD")
    assert not list((local.root / ".git").rglob("*.lock"))


def test_a_commit_whose_git_is_killed_is_repeated_at_no_cost(local, armed):
    local.plan("a", worktree={})
    local.begin()
    local.edit({"a.txt": "a\n"})
    kill_in_ref_update(local, armed)
    assert "Repeat the command" in local.finish("a@1", code=3).stderr
    local.finish("a@1")
    assert local.git("show", f"{local.branch}:a.txt") == "a"


def test_what_setup_rewrote_is_put_back_though_the_first_try_was_killed(local, armed):
    kill_in_checkout_of(local, "README.md", armed)
    armed.unlink()
    first = f"grep -q more README.md || test -e {armed}.was || touch {armed} {armed}.was"
    local.plan("a", worktree={"setup": [f"{first}; echo more >> README.md"]})
    local.run("next", local.name, code=3)
    local.begin("a@1")
    assert local.git("status", "--porcelain", cwd=local.workdir) == ""


def test_a_rebase_survives_a_kill_and_another_in_its_recovery(task, armed):
    task.plan(IMPLEMENT, VERIFY, worktree={})
    task.implement({"README.md": "ours\n"})
    moved = task.move_base({"theirs.txt": "theirs\n"})
    for _ in range(2):
        kill_in_checkout_of(task, "README.md", armed)
        task.run("next", task.name, code=3)
    task.begin("verify@1")
    assert task.git("rev-parse", f"{task.branch}~") == moved
    assert task.git("status", "--porcelain", cwd=task.workdir) == ""


@pytest.mark.process
def test_the_benchmark_with_a_few_kills():
    argv = [sys.executable, CHECKOUT / "benchmarks/kills.py", "--kills", "6"]
    done = subprocess.run(argv, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "6 kills in 2 trials, of which 0 failed" in done.stdout
