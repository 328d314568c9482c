import gc
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from harness import CHECKOUT, Project

pytestmark = pytest.mark.process


def test_of_sixteen_processes_closing_one_ticket_one_is_recorded(project):
    project.plan({"id": "one", "checks": "true"}, "two")
    project.next()
    racers = [project.start("finish", "demo", "one@1") for _ in range(16)]
    for racer in racers:
        racer.communicate()
    assert sorted(racer.returncode for racer in racers) == [0] + [3] * 15
    assert len(project.events("ticket_closed")) == 1
    assert project.next()["ticket"] == "two@1"


def test_writers_at_once_lose_no_update_and_share_no_number(project):
    project.plan("one")
    writers = [project.start("note", "demo", "--note", f"note {n}") for n in range(10)]
    assert [(each.communicate()[1], each.returncode) for each in writers] == [("", 0)] * 10
    assert sorted(note["id"] for note in project.json("note")["notes"]) == list(range(1, 11))
    assert [event["seq"] for event in project.events()] == list(range(1, 12))


def test_sigkill_at_200_random_moments_loses_no_acknowledged_event(project):
    project.plan(*(f"s{n}" for n in range(200)))
    env = {**os.environ, "PYTHONPATH": str(CHECKOUT / "tests" / "support")}
    done = subprocess.run(
        [sys.executable, __file__], cwd=project.root, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    acknowledged = done.stdout.split()
    closed = [event["ticket"] for event in project.events("ticket_closed")]
    assert acknowledged
    assert set(acknowledged) <= set(closed)
    assert closed == [f"s{n}@1" for n in range(len(closed))]
    assert project.step() == f"s{len(closed)}@1"


def _forked(words, kill_after):
    """The real command in a forked process, so that kills land in its work and not its imports."""
    from task_shepherd.cli import main

    pid = os.fork()
    if pid == 0:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        try:
            main(*words)
        except SystemExit as ending:
            os._exit(ending.code or 0)
    time.sleep(kill_after)
    os.kill(pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _kill_repeatedly():
    from task_shepherd.plan.directory import PlanDir
    from task_shepherd.runner.store import Store

    # A step of another plan imports all that the commands will need.
    other = Project(Path.cwd().with_name("other"))
    other.plan("a")
    other.step()
    gc.freeze()

    plan, chance, kills = PlanDir.at(Path("shepherds/demo")), random.Random(1), 0
    span = 0.05
    while kills < 200:
        tickets = [ticket.id for ticket in Store(plan).read().tickets]
        code = _forked(
            ["finish", "demo", *tickets] if tickets else ["next", "demo"], chance.uniform(0, span)
        )
        assert code in (0, -signal.SIGKILL), code
        kills += code != 0
        # Settles where two commands in three are killed, however fast the machine is.
        span *= 1.05 if code else 0.9
        if tickets and code == 0:
            print(*tickets, flush=True)


if __name__ == "__main__":
    _kill_repeatedly()
