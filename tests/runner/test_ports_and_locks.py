"""Checks that run side by side: each worktree's ports, and locks across plans."""

import socket
from pathlib import Path

import pytest

from harness import Project, until
from task_shepherd.runner.worktrees import ports

pytestmark = pytest.mark.process


def test_worktrees_keep_ports_that_nobody_else_has(project, tmp_path, monkeypatch):
    # Every worktree then tries the same block first.
    monkeypatch.setattr(ports, "crc32", lambda _: 0)
    other = Project(tmp_path / "other")
    other.git("init", "-q")
    other.commit()
    seen = tmp_path / "seen"
    note = f"echo $SHEPHERD_PORT >> {seen}"

    def ports_of(where, name):
        where.plan({"id": "a", "checks": [note]}, name=name, worktree={"setup": [note]})
        step = where.next()
        where.finish(step["ticket"])
        set_up, checked = map(int, seen.read_text().split())
        seen.unlink()
        assert set_up == checked
        return set_up, Path(step["workdir"])

    first, worktree = ports_of(project, "one")
    second, _ = ports_of(other, "one")
    assert second >= first + 10
    project.git("worktree", "remove", "--force", str(worktree))
    with socket.socket() as server:
        server.bind(("127.0.0.1", first + 9))
        assert ports_of(project, "two")[0] >= second + 10
    assert ports_of(project, "three")[0] == first

    project.plan({"id": "a", "checks": ['test "$SHEPHERD_PORT" -lt 21000']}, name="in-place")
    project.step()


def test_checks_take_turns_at_a_lock_and_waiting_is_not_timed(project, tmp_path):
    held, go, errors = tmp_path / "held", tmp_path / "go", tmp_path / "errors"
    checks = {
        "holder": {"run": f"touch {held}; until test -e {go}; do sleep 0.05; done; rm {held}"},
        "waiter": {"run": f"test ! -e {held}", "timeout": 1.9},
        "other": {"run": f"test -e {held}", "lock": "queue"},
    }
    for name, check in checks.items():
        project.plan({"id": "a", "checks": [{"lock": "db", **check}]}, name=name, worktree={})
        project.next()
    with project.start("finish", "holder", "a@1") as holder, errors.open("w") as file:
        try:
            until(held.exists)
            project.run("finish", "other", "a@1")
            waiter = project.start("finish", "waiter", "a@1", stderr=file)
            # This is said after longer than its `timeout`.
            until(lambda: "for the lock db" in errors.read_text())
        finally:
            go.touch()
        said = waiter.communicate()[0]
        assert (holder.wait(), waiter.returncode) == (0, 0), said


def test_a_lock_is_a_plain_name(project):
    project.plan({"id": "a", "checks": [{"run": "true", "lock": "../db"}]})
    assert "must be a name" in project.run("validate", project.name, code=2).stderr
