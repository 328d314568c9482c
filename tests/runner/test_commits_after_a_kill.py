"""What `check` says of the commit, and what a killed `finish` leaves for the next command."""

import os
import signal
from pathlib import Path

import pytest

from harness import until
from task_support import IMPLEMENT


def kill_finish(task, ticket, held):
    runner = task.start("finish", task.name, ticket, start_new_session=True)
    until(held.exists)
    os.killpg(runner.pid, signal.SIGKILL)
    runner.communicate()


def test_check_names_the_hooks_that_it_did_not_try(local):
    local.write(".git/hooks/commit-msg", "#!/bin/sh\nexit 1\n").chmod(0o755)
    local.plan("a", worktree={})
    local.begin()
    local.edit({"a.txt": "a\n"})
    assert "makes: the commit-msg hook." in local.run("check", local.name).stdout


def test_next_clears_a_stale_lock_for_the_agents_commit(local):
    local.plan("a", worktree={})
    local.begin()
    lock = Path(local.git("rev-parse", "--absolute-git-dir", cwd=local.workdir), "index.lock")
    lock.touch()
    local.begin()
    assert not lock.exists()


@pytest.mark.process
def test_a_formatters_work_in_a_killed_finish_is_the_runners_to_commit(local, tmp_path):
    held = tmp_path / "held"
    formatter = f"if grep ugly README.md; then echo pretty > README.md; touch {held}; sleep 600; fi"
    local.plan(IMPLEMENT, checks=[formatter], worktree={})
    local.begin()
    local.save({"README.md": "ugly\n"})
    kill_finish(local, "implement@1", held)
    local.finish("implement@1")
    assert local.git("show", f"{local.branch}:README.md") == "pretty"


@pytest.mark.process
def test_a_commit_that_a_killed_finish_had_not_judged_is_taken_back(local, tmp_path):
    held, start = tmp_path / "held", local.git("rev-parse", "HEAD")
    local.write(".git/hooks/pre-commit", "#!/bin/sh\necho bad > a.txt; git add -u\n").chmod(0o755)
    check = f"grep good a.txt || {{ test -e {held} || {{ touch {held}; sleep 600; }}; false; }}"
    local.plan({"id": "a", "checks": [check]}, worktree={})
    local.begin()
    local.edit({"a.txt": "good\n"})
    kill_finish(local, "a@1", held)
    local.finish("a@1", code=1)
    assert local.git("rev-parse", local.branch) == start
