"""Which agent and model take a step."""

import pytest

from task_shepherd.driver.options import AgentChooser, Options
from task_shepherd.engine.due import FRESH, IMPLEMENTER, Step
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput
from task_shepherd.plan.model import EXECUTOR, REVIEWER

FIND = Step("find", "find", REVIEWER, FRESH, writes=False)
RECOMMEND = Step("recommend", "recommend", EXECUTOR, IMPLEMENTER, writes=False)
DECIDE = Step("decide", "decide", writes=False)


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    """Files by these names, which are only looked for and never run."""
    for name in ("codex", "gemini", "opencode"):
        (tmp_path / name).touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))


def choose(step, plan=(), implement=(), review=(), **options):
    state = State()
    segments = [
        {"id": "implement", "kind": "implement", **dict(implement)},
        {"id": "review", "kind": "review", **dict(review)},
    ]
    state.accept({**dict(plan), "segments": segments})
    return AgentChooser(Options(**options)).choose(state, "review", step)


@pytest.mark.parametrize(
    ("given", "agents"),
    [
        ({}, ["codex", "codex", "codex"]),
        ({"plan": {"agent": {"default": "gemini"}}}, ["gemini", "gemini", "gemini"]),
        (
            {"plan": {"agent": {"default": "codex", REVIEWER: "gemini"}}},
            ["gemini", "codex", "codex"],
        ),
        (
            {"plan": {"agent": {REVIEWER: "gemini"}}, "agent": {"default": "opencode"}},
            ["gemini", "opencode", "opencode"],
        ),
        (
            {"implement": {"agent": "opencode", "model": "a/b"}, "review": {"agent": "gemini"}},
            ["gemini", "opencode a/b", "codex"],
        ),
        (
            {"model": {"default": "big"}, "agent": {REVIEWER: "gemini"}},
            ["gemini", "codex big", "codex big"],
        ),
        (
            {"plan": {"model": {REVIEWER: "big"}}, "review": {"agent": "codex"}},
            ["codex big", "codex", "codex"],
        ),
        (
            {"plan": {"model": {"default": "big"}}, "agent": {"default": "gemini"}},
            ["gemini big"] * 3,
        ),
        (
            {
                "plan": {"agent": {"default": "codex"}, "model": {"default": "big"}},
                "agent": {"default": "gemini"},
            },
            ["gemini"] * 3,
        ),
        ({"plan": {"agent": {"default": "claude"}}, "command": "x"}, ["command"] * 3),
    ],
)
def test_the_most_particular_setting_wins(given, agents):
    assert [str(choose(step, **given)) for step in (FIND, RECOMMEND, DECIDE)] == agents


def test_only_those_who_judge_get_the_hosts_read_only_mode():
    steps = (FIND, DECIDE, RECOMMEND, Step("work", writes=False))
    assert [choose(step).read_only for step in steps] == [True, True, False, False]


@pytest.mark.parametrize(("name", "said"), [("claude", "not on PATH"), ("hal", "Choose one of")])
def test_an_agent_that_cannot_be_had_is_named(name, said):
    with pytest.raises(BadInput, match=said):
        choose(FIND, agent={"default": name})
