"""`shepherd run` on a pull request, through the real `gh` and a fake forge."""

import os
from unittest import mock

import pytest

from fake_forge.desk import Desk
from fake_forge.server import FakeForge
from harness import until

pytestmark = pytest.mark.external

ANSWERS = """say done "" '"result": {"items": [{"id": 1, "action": "answer", "text": "Yes."}]}'"""


def test_the_driver_polls_and_starts_an_agent_only_for_feedback(tmp_path, home, monkeypatch, agent):
    with (
        FakeForge("github", tmp_path) as forge,
        mock.patch.dict(os.environ, {**forge.environment, "HOME": str(home)}, clear=True),
    ):
        desk = Desk(tmp_path / "checkout", forge, monkeypatch)
        desk.configure("poll-fixing: 0.1\npoll-pending: 0.1\npoll-idle: 0.1")
        pull = desk.open_pull()
        forge.add_job(pull, "test", "running")
        desk.follow(pull.number)

        with desk.start("run", desk.name, *agent(ANSWERS)) as driver:
            try:
                until(lambda: desk.journal.exists() and desk.journal.read_text().count("poll") > 20)
                assert desk.status()["segments"][0]["polls"] >= 5
                assert agent.started == []
                pull.thread("member", "Is this safe?")
                until(lambda: "reply" in forge.kinds)
                pull.state = "merged"
                shown = driver.communicate(timeout=120)[0]
            finally:
                driver.kill()

    assert (driver.returncode, len(agent.started)) == (0, 1), shown
    assert "Is this safe?" in agent.brief(agent.started[0])
