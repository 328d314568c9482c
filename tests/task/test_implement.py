
import pytest

from task_support import Task

IMPLEMENT = {"id": "implement", "kind": "implement", "instructions": "Add a greeting."}
VERIFY = {"id": "verify", "kind": "verify"}


@pytest.fixture
def task(project):
    return Task(project)


def test_the_work_happens_on_a_branch_of_the_remotes_default_outside_the_checkout(task, home):
    task.write("local.txt")
    task.commit("Not pushed")
    base = task.move_base({"theirs.txt": "new\n"})
    task.plan(IMPLEMENT, VERIFY, checks="true")

    brief = task.implement()["brief"]

    assert task.workdir.is_relative_to(home / ".local/state/task-shepherd/worktrees")
    assert (task.workdir / "theirs.txt").exists()
    assert not (task.workdir / "local.txt").exists()
    assert "Add a greeting." in brief
    assert "1 commit(s) that the base lacks" in brief
    assert task.git("rev-parse", f"{task.branch}~") == base
    assert task.git("for-each-ref", "--format=%(upstream)", f"refs/heads/{task.branch}") == ""
    head = task.git("rev-parse", task.branch)
    assert f"Review range: {base}..{head}\nTests: passed (true)" in task.begin("verify")["brief"]
