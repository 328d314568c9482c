"""Stopping a driver, and starting another."""

import signal
import subprocess

import pytest

from harness import heed_ctrl_c, until

pytestmark = pytest.mark.process

LINGERS = 'sleep 600 & echo $$ $! > "$OUT/pids"; wait'


def alive(pids):
    states = subprocess.run(["ps", "-o", "stat=", "-p", ",".join(pids)], capture_output=True).stdout
    return any(not state.startswith(b"Z") for state in states.split())


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_agents_group_and_leaves_the_plan_resumable(folder, agent, ending):
    folder.plan({"id": "a", "on_error": "block"})
    with folder.start("run", "demo", *agent(LINGERS), preexec_fn=heed_ctrl_c) as driver:
        pids = until(lambda: agent.read("pids")).split()
        driver.send_signal(ending)
        assert "Traceback" not in driver.communicate()[1]
    assert driver.returncode == 128 + ending
    until(lambda: not alive(pids))
    assert [event["run"]["outcome"] for event in folder.events("agent_ran")] == ["interrupted"]

    folder.run("run", "demo", *agent())
    assert agent.started == ["a@1", "a@1"]
    assert "already under way" in agent.brief("a@1")


def test_a_check_that_is_interrupted_has_not_failed(folder, agent):
    check = f'test -e ready || {{ echo $$ > "{agent.out}/pids"; sleep 600; }}'
    folder.plan({"id": "a", "on_error": "block", "checks": [check]})
    with folder.start("run", "demo", *agent()) as driver:
        pids = until(lambda: agent.read("pids")).split()
        driver.terminate()
        driver.communicate()
    until(lambda: not alive(pids))
    assert not folder.events("ticket_closed")
    folder.run("run", "demo", *agent("touch ready; say done"))


def test_after_sigkill_a_new_run_never_works_beside_the_old_agent(folder, agent):
    folder.plan("a")
    stubborn = f"""trap '' TERM; say error "" '"usage": {{"cost": 2}}'; {LINGERS}"""
    with folder.start("run", "demo", *agent(stubborn)) as driver:
        until(lambda: agent.read("pids"))
        driver.kill()
    looks = """ps -o stat= -p "$(tr ' ' , < "$OUT/pids")" | grep -v Z > "$OUT/beside"; say done"""
    answer = folder.json("run", *agent(looks))
    assert agent.read("beside") == ""
    assert (answer["spent"]["cost"], agent.started) == (2, ["a@1", "a@1"])


def test_a_second_driver_exits_3(folder, agent):
    folder.plan("a")
    flags = agent("await go; say done")
    with folder.start("run", "demo", *flags) as driver:
        until(lambda: agent.started)
        assert "Another" in folder.run("run", "demo", *flags, code=3).stderr
        agent.release("go")
        driver.communicate()
    assert (driver.returncode, agent.started) == (0, ["a@1"])


def test_skipping_a_segment_ends_its_agent(folder, agent):
    folder.plan("a", "b")
    script = f"test $SHEPHERD_TICKET = a@1 && {{ {LINGERS}; }}; say done"
    with folder.start("run", "demo", *agent(script)) as driver:
        pids = until(lambda: agent.read("pids")).split()
        folder.user("skip", "a")
        driver.communicate()
    assert (driver.returncode, agent.started, alive(pids)) == (1, ["a@1", "b@1"], False)
