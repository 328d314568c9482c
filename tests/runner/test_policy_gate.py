import json
import shlex

import pytest

from task_shepherd.plan.model import Plan
from task_shepherd.runner.policy_gate import policy_refusal

PLAN = Plan({}, policy_ref="${TEAM_POLICY}", checkpoint_ref="a b; touch c.json")
YES = {"decision": "continue", "spawn_allowed": True}


@pytest.fixture
def evaluator(tmp_path, monkeypatch):
    """Makes a program with the contract of `agent-collab`, the only one on PATH."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("TEAM_POLICY", "policy.json")

    def answer(output, code=0):
        printed = shlex.quote(output if isinstance(output, str) else json.dumps(output))
        program = tmp_path / "agent-collab"
        program.write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" >asked\necho {printed}\nexit {code}\n')
        program.chmod(0o755)

    return answer


def test_a_clear_yes_allows_a_start(evaluator, tmp_path):
    evaluator(YES)
    assert policy_refusal(PLAN, tmp_path) is None
    asked = (tmp_path / "asked").read_text().splitlines()
    assert asked[:4] == ["policy", "evaluate", "--policy", "policy.json"]
    assert asked[4:] == ["--checkpoint", PLAN.checkpoint_ref, "--json"]


@pytest.mark.parametrize(
    ("output", "code", "said"),
    [
        ({**YES, "spawn_allowed": False, "reasons": ["limit_reached:x"]}, 0, "limit_reached:x"),
        ({**YES, "spawn_allowed": "true"}, 0, 'spawn_allowed: "true"'),
        ({"decision": "continue"}, 0, "spawn_allowed: null"),
        ({**YES, "decision": "checkpoint"}, 3, "decision: checkpoint"),
        ({**YES, "decision": "stop"}, 0, "decision: stop"),
        (YES, 2, "exit 2"),
        ("continue", 0, "unreadable"),
        ("", 0, "unreadable"),
        ([YES], 0, "unreadable"),
    ],
)
def test_anything_else_is_a_no(evaluator, tmp_path, output, code, said):
    evaluator(output, code)
    assert said in policy_refusal(PLAN, tmp_path)


def test_a_missing_program_is_a_no(evaluator, tmp_path):
    assert "agent-collab-harness" in policy_refusal(PLAN, tmp_path)
    assert policy_refusal(Plan({}), tmp_path) is None


def test_an_unset_variable_is_named(evaluator, tmp_path, monkeypatch):
    evaluator({"decision": "stop"}, 4)
    monkeypatch.delenv("TEAM_POLICY")
    assert "not set in ${TEAM_POLICY}" in policy_refusal(PLAN, tmp_path)


def test_the_policy_is_asked_before_each_start(project, tmp_path, monkeypatch):
    verdict = tmp_path / "verdict.json"
    program = tmp_path / "agent-collab"
    program.write_text(f"#!/bin/sh\ncat {shlex.quote(str(verdict))}\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    project.plan("a", "b", policy_ref="policy.json", checkpoint_ref="checkpoint.json")
    verdict.write_text(json.dumps(YES))
    project.step()
    verdict.write_text(json.dumps({**YES, "spawn_allowed": False}))
    assert project.next()["reason"] == "policy"
    project.finish("b", code=3)
    verdict.write_text(json.dumps(YES))
    assert project.next()["ticket"] == "b@1"
