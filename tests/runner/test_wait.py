import subprocess
import threading

import pytest

from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.store import Store
from task_shepherd.runner.wait import wait_until
from task_shepherd.system import watch


@pytest.fixture
def blocked(project):
    project.plan("one")
    project.step("--status", "blocked", "--note", "Why?")
    return project


def test_a_change_made_before_it_started_is_not_missed(project):
    project.plan("one", "two")
    project.step()
    (line,) = project.run("wait", "demo", "--delay", "0").stdout.splitlines()
    assert "ready" in line
    project.step()
    assert "complete" in project.run("wait", "--delay", "0").stdout


@pytest.mark.process
def test_it_sleeps_on_a_blocked_plan_until_the_user_answers(blocked):
    assert blocked.run("wait", "demo", "--timeout", "0.2", code=3).stdout == ""
    waiter = blocked.start("wait", "demo", "--delay", "0")
    with pytest.raises(subprocess.TimeoutExpired):
        waiter.wait(1)
    blocked.user("resume")
    assert len(waiter.communicate()[0].splitlines()) == 1
    assert waiter.returncode == 0


@pytest.mark.process
def test_a_killed_waiter_or_a_closed_pipe_costs_nothing(blocked):
    killed, unread = (blocked.start("wait", "demo", "--delay", "0") for _ in range(2))
    unread.stdout.close()
    killed.kill()
    killed.communicate()
    blocked.user("resume")
    assert "Traceback" not in unread.stderr.read()
    unread.wait()
    assert blocked.next()["ticket"] == "one@2"


def test_reads_do_not_wake_the_watch_and_a_rename_does(blocked, monkeypatch):
    monkeypatch.setattr(watch, "POLL_SECONDS", 300)
    with watch.watching(blocked.plan_dir) as sleep:
        sleeper = threading.Thread(target=sleep, args=[None], daemon=True)
        sleeper.start()
        for _ in range(100):
            Store(PlanDir.at(blocked.plan_dir)).read()
            [file.read_bytes() for file in blocked.plan_dir.rglob("*") if file.is_file()]
        blocked.next()
        assert sleeper.is_alive()
        blocked.write("shepherds/demo/draft.tmp").replace(blocked.plan_dir / "shepherd.yaml")
        sleeper.join(60)
        assert not sleeper.is_alive()


def test_the_poll_alone_sees_a_change(blocked, monkeypatch):
    monkeypatch.setattr(watch, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(watch._WriteSignal, "on_any_event", lambda self, event: None)
    seen = []

    def is_ready(situation):
        seen.append(situation.name)
        if len(seen) == 1:
            blocked.user("resume")
        return situation.name == "ready"

    wait_until(Store(PlanDir.at(blocked.plan_dir)), is_ready, timeout=60)
    assert seen == ["blocked", "ready"]


def test_notify_runs_once_for_each_request_with_its_text(project, tmp_path):
    project.plan("one", notify=f"cat >> '{tmp_path}/told'")
    project.step("--status", "blocked", "--note", "Which $(format)?")
    project.next()
    assert (tmp_path / "told").read_text().count("Which $(format)?") == 1
    project.user("resume")
    project.step("--status", "blocked", "--note", "Which $(format)?")
    assert (tmp_path / "told").read_text().count("Which $(format)?") == 2
