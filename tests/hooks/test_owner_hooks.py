"""The Stop and SessionStart hooks."""

import json
import os
import shlex
from datetime import UTC, datetime

import pytest

from task_shepherd.hooks import stop
from task_shepherd.hooks.payload import read_payload
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.activity import driver_lock
from task_shepherd.system.locks import locked


def take(project, session="A", plan=None):
    env = {**os.environ, "CLAUDE_CODE_SESSION_ID": session}
    return project.run("next", plan or project.name, env=env)


def stopping(project, session="A", **fields):
    payload = {"session_id": session, "cwd": str(project.root), **fields}
    return stop.respond(read_payload(json.dumps(payload)))


def running(command="", type_="monitor"):
    return [{"type": type_, "status": "running", "command": command}]


@pytest.fixture
def begun(project):
    project.plan("first", {"id": "second", "instructions": "LATER WORK"}, "third")
    take(project)
    return project


@pytest.mark.process
def test_only_the_owner_is_continued_and_pointed_back(plugin, begun):
    before = begun.journal.read_bytes()
    for event in ("Stop", "SessionStart"):
        assert plugin.hook(event, begun.root, session_id="someone-else") is None
    assert plugin.starts == 0

    inner = begun.write("src/deep/file").parent
    answer = plugin.hook("Stop", inner)
    pointer = plugin.hook("SessionStart", inner, source="compact")["hookSpecificOutput"]
    next_command = f"shepherd next {shlex.quote(str(begun.plan_dir))}\n"
    assert answer["decision"] == "block"
    assert f"with: {next_command}" in answer["reason"]
    assert f"run: {next_command}" in pointer["additionalContext"]
    assert "first@1" in pointer["additionalContext"]
    assert "LATER" not in f"{answer} {pointer}"
    assert begun.journal.read_bytes() == before


@pytest.mark.process
def test_hooks_are_silent_without_a_plan(plugin, project):
    project.plan("never begun")
    assert plugin.hook("Stop", project.root) is None
    assert plugin.hook("SessionStart", project.root / "gone", source="resume") is None
    assert plugin.starts == 0


@pytest.mark.process
def test_the_plan_is_found_from_a_worktree_and_from_where_the_conversation_began(
    plugin, begun, tmp_path
):
    begun.git("worktree", "add", "-q", str(tmp_path / "linked"))
    assert plugin.hook("Stop", tmp_path / "linked")["decision"] == "block"
    assert plugin.hook("Stop", "/", env={"CLAUDE_PROJECT_DIR": str(begun.root)})["decision"]


@pytest.mark.process
def test_a_plan_named_by_its_path_is_found_without_git(plugin, folder):
    folder.write("mine/shepherd.yaml", "segments: [{id: a, instructions: Do it.}]")
    take(folder, plan="./mine")
    assert plugin.hook("Stop", folder.root)["decision"] == "block"


@pytest.mark.parametrize("stored", ["", "null"])
def test_an_unknown_owner_matches_nobody(project, stored):
    project.plan("a")
    take(project, stored)
    assert [stopping(project, session) for session in ("B", "", "null", None)] == [{}] * 4


def test_next_takes_the_plan_over(begun):
    take(begun, "B")
    assert stopping(begun, "A") == {}
    assert stopping(begun, "B")["decision"] == "block"


def test_it_gives_up_without_progress_and_goes_on_with_it(begun):
    answers = [stopping(begun, stop_hook_active=True) for _ in range(50)]
    assert [each.get("decision") for each in answers] == ["block"] * 2 + [None] * 48
    assert ["no progress" in each.get("systemMessage", "") for each in answers].count(True) == 1

    begun.finish("first")
    assert stopping(begun, stop_hook_active=True)["decision"] == "block"


@pytest.mark.process
def test_a_blocked_waiting_complete_or_damaged_plan_lets_the_turn_end(plugin, project):
    project.plan("a", {"id": "b", "gate": "May I?"})
    take(project)
    project.finish("a", "--status", "blocked", "--note", "Stuck")
    assert stopping(project) == {}
    assert "blocked" in str(plugin.hook("SessionStart", project.root))
    project.user("skip", "a")
    assert stopping(project) == {}
    project.approve()
    assert stopping(project)["decision"] == "block"
    project.step()
    assert stopping(project) == {}
    assert plugin.hook("SessionStart", project.root) is None
    project.journal.write_text("<<<<<<< A\n")
    assert plugin.hook("Stop", project.root) is None


def test_an_armed_handoff_lets_the_turn_end(begun):
    path = shlex.quote(str(begun.plan_dir))
    for command in (
        f"/opt/bin/shepherd wait {path}",
        "cd x && shepherd wait demo --timeout 60",
        "uv run wait_step.py shepherds/demo/shepherd.yaml",
        "shepherd wait --delay 0.5 2>&1",
    ):
        assert stopping(begun, background_tasks=running(command)) == {}
    others = [*running("npm start", "shell"), *running("shepherd wait another")]
    assert stopping(begun, background_tasks=[*others, *running(type_="subagent")])["decision"]


def test_a_handoff_that_fired_during_the_last_reply_counts_until_it_is_delivered(begun, tmp_path):
    def transcript(at, *operations):
        entries = [{"type": "queue-operation", "operation": o, "timestamp": at} for o in operations]
        path = tmp_path / "transcript.jsonl"
        path.write_text("\n".join(json.dumps(each, separators=(",", ":")) for each in entries))
        return str(path)

    now = datetime.now(UTC).isoformat()
    assert stopping(begun, transcript_path=transcript(now, "dequeue", "enqueue")) == {}
    assert stopping(begun, transcript_path=transcript(now, "enqueue", "remove"))["decision"]
    assert stopping(begun, transcript_path=transcript("2020-01-01T00:00Z", "enqueue"))["decision"]


def test_the_shepherd_may_wait_for_its_subagent(project):
    project.plan({"id": "a", "role": "delegated-executor"})
    take(project)
    assert stopping(project, background_tasks=running(type_="subagent")) == {}
    assert stopping(project)["decision"] == "block"


def test_a_driver_and_its_agents_are_left_alone(begun, monkeypatch):
    with locked(driver_lock(PlanDir.at(begun.plan_dir)), 1, ""):
        assert stopping(begun) == {}
    with monkeypatch.context() as inside:
        inside.setenv("SHEPHERD_AGENT", "1")
        assert stopping(begun) == {}

    begun.finish("first")
    begun.run("run", "demo", "--agent-cmd", """echo '{"status": "blocked"}'""", code=3)
    begun.user("resume")
    assert begun.status()["state"] == "ready"
    assert stopping(begun) == {}


@pytest.mark.process
def test_a_handoff_that_nobody_reads_ends_by_itself(begun):
    begun.finish("first", "--status", "blocked", "--note", "Stuck")
    with begun.start("wait", "demo", "--timeout", "120") as waiter:
        waiter.stdout.close()
        assert "Nothing reads this handoff" in waiter.stderr.read()
    assert waiter.returncode == 3
