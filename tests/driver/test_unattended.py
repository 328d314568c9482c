"""Limits, fallbacks, hung agents, leftovers and corrections, with a shell script as the agent."""

import os
import signal
import time

import psutil
import pytest

from harness import until
from task_shepherd.agents import HOSTS
from task_shepherd.driver import liveness
from task_shepherd.driver.backoff import Backoff
from task_shepherd.driver.options import AgentChoice
from task_shepherd.driver.pauses import HostPauses, Pause

NO_RETRY = {"on_error": "block"}


def runs(project, *keys):
    return [tuple(e["run"].get(key, "") for key in keys) for e in project.events("agent_ran")]


def closings(project):
    return [(event["ticket"], event["outcome"]) for event in project.events("ticket_closed")]


@pytest.mark.process
def test_a_step_moves_to_the_fallback_and_later_ones_move_back(folder, agent):
    folder.plan({"id": "a", **NO_RETRY}, "b", model="big", fallback=["codex", "small"])
    script = """
        if test $SHEPHERD_MODEL = small; then sleep 3; say done
        elif test $SHEPHERD_TICKET = a@1; then echo "try again in 1s" >&2; exit 75
        else say done; fi
    """
    said = folder.run("run", "demo", *agent(script)).stdout
    assert runs(folder, "ticket", "model", "outcome") == [
        ("a@1", "big", "outage"),
        ("a@1", "small", "done"),
        ("b@1", "big", "done"),
    ]
    assert "Fallback: command small" in said and "in place of command big" in said
    assert "a@1 run by command small: done" in folder.run("log", "demo").stdout


@pytest.mark.process
def test_a_reset_time_is_waited_for_unless_it_outlasts_a_night(folder, agent):
    folder.plan({"id": "a", **NO_RETRY})
    said = folder.run("run", "demo", *agent("echo 'resets in 3 days' >&2; exit 75"), code=3).stderr
    assert "command is limited until 20" in said and "no retry was spent" in said
    script = "test -e hit && say done || { touch hit; echo 'retry in 3s' >&2; exit 75; }"
    folder.run("run", "demo", *agent(script))
    _, (limited,), (done,) = runs(folder, "ended_at")
    assert done - limited >= 5 and closings(folder) == [("a@1", "done")]


def test_it_stops_when_every_fallback_needs_the_user(folder, agent):
    folder.plan({"id": "a", **NO_RETRY}, fallback="unused")
    script = 'echo "no $SHEPHERD_MODEL" >&2; test "$SHEPHERD_MODEL" = y && exit 127; exit 77'
    said = folder.run("run", "demo", *agent(script), "--fallback", "y,z", code=3).stderr
    assert runs(folder, "model") == [("",), ("y",), ("z",)]
    assert "could not start: no y" in said and "failed: no z" in said and not closings(folder)


@pytest.mark.parametrize("entry", ["codx", "Claude:opus", ":x", "", "reviewer=codex"])
def test_a_fallback_that_names_nothing_is_refused_at_the_start(folder, agent, entry):
    folder.plan("a")
    assert "fallback" in folder.run("run", "demo", *agent(), "--fallback", entry, code=2).stderr
    assert not folder.journal.exists()


def test_fallbacks_in_one_string_of_a_plan_are_not_taken_for_a_model(folder, agent):
    folder.plan("a", fallback="codex, claude")
    assert "[codex, claude]" in folder.run("run", "demo", *agent(), code=2).stderr


def test_the_banner_knows_of_an_authorized_push(task, agent):
    task.new()
    run = ("run", "demo", *agent("exit 77"))
    assert "Needs your approval at: ship\n" in task.run(*run, code=3).stdout
    task.run("authorize", "push", "--standing")
    assert "at: ship (only for work with cautions or waivers)" in task.run(*run, code=3).stdout


def test_plans_share_pauses_and_a_hitch_is_waited_out():
    def choice(name, model="", *fallbacks):
        return AgentChoice(HOSTS[name], model, (), False, fallbacks)

    pauses, later = HostPauses(), time.time() + 1000
    backoff = Backoff(30, pauses)
    pauses.add(Pause("claude", "opus", later))
    pauses.add(Pause("codex", "", later - 1, moves_on=False))
    pauses.add(Pause("gemini", "pro", later, whole_host=False))
    assert backoff.paused_until(choice("claude", "haiku")) == later
    assert backoff.paused_until(choice("gemini", "flash")) is None
    assert backoff.usable(choice("claude", "opus", choice("claude", "haiku"))).model == "haiku"
    assert (
        backoff.paused_until(choice("claude", "", choice("codex"), choice("gemini"))) == later - 1
    )


@pytest.mark.process
@pytest.mark.parametrize("closes", ["say done", """printf '{"status": "done"}'"""])
def test_the_result_of_an_agent_that_does_not_exit_counts(folder, agent, monkeypatch, closes):
    monkeypatch.setattr(liveness, "GRACE_SECONDS", 0.3)
    folder.plan({"id": "a", "checks": ["test -f made"], **NO_RETRY})
    script = f"trap 'echo Bye; exit 1' TERM; touch made; {closes}; sleep 600 & wait"
    assert "did not exit" in folder.run("run", "demo", *agent(script)).stdout
    assert closings(folder) == [("a@1", "done")]


LEAVES = """
    leave() { setsid sh -c 'cd "$1"; echo $$ > "$0.new"; mv "$0.new" "$0"; exec sleep 600' \\
        "$OUT/$1" "$2" >/dev/null 2>&1 & await $1; }
    leave server .; leave daemon /
"""


def is_running(pid):
    return psutil.pid_exists(pid) and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE


@pytest.mark.process
@pytest.mark.parametrize("killed", [False, True])
def test_what_left_the_process_group_is_ended_or_named(folder, agent, killed):
    folder.plan("a")
    if killed:
        with folder.start("run", "demo", *agent(f"{LEAVES} sleep 600")) as driver:
            until(lambda: agent.read("daemon"))
            driver.kill()
    done = folder.run("run", "demo", *agent("say done" if killed else f"{LEAVES} say done"))
    server, daemon = int(agent.read("server")), int(agent.read("daemon"))
    alive = [pid for pid in (server, daemon) if is_running(pid)]
    for pid in alive:
        os.kill(pid, signal.SIGKILL)
    assert alive == [daemon]
    said = done.stdout + done.stderr
    assert f"ended what the agent left running: process {server}" in said
    assert f"outside its workdir: process {daemon}" in said


def finds(severity):
    finding = f'{{"title": "Too quiet", "severity": "{severity}", "pass": "bug", "line": "3"}}'
    return f"""say done "" '"result": {{"summary": "Read it.", "findings": [{finding}]}}'"""


def test_an_invalid_result_goes_back_even_across_a_stop_and_a_slip_does_not(project, agent):
    project.plan({"id": "judge", "role": "reviewer", **NO_RETRY})
    script = f"""test $(wc -l < "$OUT/started") = 1 || exit 77; {finds("low")}"""
    project.run("run", "demo", *agent(script), code=3)
    project.run("run", "demo", *agent(finds("NIT")))
    assert runs(project, "outcome") == [("no-result",), ("sign-in",), ("done",)]
    brief = agent.brief("judge.1.find@1")
    assert "'low' is not one of" in brief and "Too quiet" in brief and "Do judge." in brief
    [closed] = project.events("ticket_closed")
    [finding] = closed["result"]["findings"]
    assert (closed["ticket"], finding["severity"], finding["line"]) == ("judge.1.find@1", "nit", 3)


def test_corrections_end(project, agent):
    project.plan({"id": "judge", "role": "reviewer", **NO_RETRY})
    project.run("run", "demo", *agent(finds("low")), code=3)
    assert (agent.started, closings(project)) == (
        ["judge.1.find@1"] * 3,
        [("judge.1.find@1", "error")],
    )
