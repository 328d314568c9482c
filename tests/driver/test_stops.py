"""Nothing stops in silence: the record of a driver's stop, `stopped`, and `notify`."""

import json
import os
import re
import shlex
import signal
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from harness import CHECKOUT, until
from task_shepherd.config.settings import CONFIG_FILE

pytestmark = pytest.mark.process


@pytest.mark.parametrize(
    ("script", "flags", "code", "reason", "why"),
    [
        ("echo expired >&2; exit 77", [], 3, "error", "expired"),
        ("exit 75", ["--outage-tries", "1"], 3, "error", "rate limit"),
        ("exit 127", [], 2, "error", "could not start"),
        ("""say done "" '"usage": {"cost": 2}'; exit 75""", ["--max-cost", "1"], 3, "limit", "2"),
    ],
)
def test_a_stop_is_recorded_shown_and_notified_once(
    folder, agent, told, script, flags, code, reason, why
):
    folder.plan("a")
    words = [*agent(script), *flags]
    folder.run("run", "demo", *words, code=code)

    stop = folder.status()["stopped"]
    assert stop["reason"] == reason and why in stop["why"]
    assert shlex.split(stop["command"])[1:] == ["run", str(folder.plan_dir), *words]
    board = folder.run("status", "demo").stdout
    assert "demo: stopped" in board and stop["command"] in board and "Open:" not in board
    assert re.search("demo +stopped", folder.run("list").stdout)
    assert f"driver stopped ({reason})" in folder.run("log", "demo").stdout
    assert told.events == ["stopped demo"] and why in told.text


def test_a_request_and_the_end_are_each_notified_once_and_nothing_else(folder, agent, told):
    folder.plan({"id": "a", "gate": "May I?"}, "b")
    for _ in range(2):
        request = folder.json("run", *agent(), code=3)["requests"][0]["id"]
    assert folder.status()["stopped"] is None
    assert "--agent-cmd" in folder.user("approve", request).stdout
    assert folder.status()["stopped"]["reason"] == "needs-user"
    folder.step()
    assert folder.status()["stopped"] is None
    for _ in range(2):
        folder.run("run", "demo", *agent())
    assert told.events == [f"request demo {request}", "complete demo"]


@pytest.mark.parametrize(
    ("ending", "reason"), [(signal.SIGKILL, "killed"), (signal.SIGTERM, "signal")]
)
def test_a_driver_that_is_ended_is_notified_with_no_further_command(
    folder, agent, told, ending, reason
):
    folder.plan("a")
    with folder.start("run", "demo", *agent("await never")) as driver:
        until(lambda: agent.started)
        assert folder.status()["stopped"] is None
        driver.send_signal(ending)
    until(lambda: told.events)
    assert folder.status()["stopped"]["reason"] == reason
    folder.run("run", "demo", *agent())
    assert told.events == ["stopped demo", "complete demo"]


def test_a_stop_that_nothing_recorded_is_shown_and_the_next_run_notifies_it(folder, agent, told):
    from task_shepherd.plan.directory import PlanDir
    from task_shepherd.runner.stops import record_start
    from task_shepherd.runner.store import Store

    record_start(Store(PlanDir.at(folder.plan("a"))), ["demo"], 1.0)
    assert folder.status()["stopped"]["reason"] == "killed"
    folder.run("run", "demo", *agent())
    assert told.events == ["stopped demo", "complete demo"]


def test_a_stop_that_the_journal_cannot_take_is_still_notified(project, agent, told):
    project.plan("a")
    project.commit()
    project.run("run", "demo", *agent("git clean -qfdx; say done"), code=4)
    assert told.events == ["stopped demo"] and "repair" in told.text


def test_a_plans_command_replaces_the_users_and_the_repositorys_is_never_run(project, agent, told):
    project.write(CONFIG_FILE, "---\nnotify: touch theirs\n---\n")
    project.run("config", "notify", "touch theirs", "--project", code=2)
    project.plan("a", notify="echo no route >&2; exit 9")
    assert "exited 9. no route" in project.run("run", "demo", *agent()).stderr
    project.plan("a", name="other")
    project.run("run", "other", *agent())
    assert told.events == ["complete other"] and not (project.root / "theirs").exists()


def example(word):
    lines = (CHECKOUT / "docs" / "night.md").read_text().splitlines()
    return next(shlex.split(x)[1:] for x in lines if x.startswith("shepherd config") and word in x)


def test_the_manuals_webhook_gets_the_question_as_text(folder, monkeypatch):
    posted = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            posted.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    question = 'Is "größe" $(touch hit) a \\ word?'
    folder.plan({"id": "a", "gate": question})
    folder.run(*example("curl"))
    for name in [each for each in os.environ if each.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        monkeypatch.setenv("WEBHOOK_URL", f"http://127.0.0.1:{server.server_port}/hook")
        folder.next()
    assert question in posted[0]["text"] and not (folder.root / "hit").exists()
