"""The budget of `shepherd run`."""

import pytest

SPENDS = """say done "" '"usage": {"cost": 0.6, "tokens": 600}'"""


@pytest.mark.parametrize(
    ("budget", "flag"),
    [
        ({"cost": 1}, "--max-cost"),
        ({"tokens": 1000}, "--max-tokens"),
        ({"steps": 2}, "--max-steps"),
    ],
)
def test_a_limit_holds_across_restarts_until_the_user_lifts_it(folder, agent, budget, flag):
    folder.plan("a", "b", "c", budget=budget)
    for _ in range(2):
        answer = folder.json("run", *agent(SPENDS), code=3)
        assert (answer["reason"], agent.started) == ("budget", ["a@1", "b@1"])
    assert (answer["spent"]["cost"], answer["spent"]["tokens"]) == (1.2, 1200)
    assert "$1.80, 1,800 tokens" in folder.run("run", *agent(SPENDS), flag, "none").stdout


def test_a_flag_is_remembered(folder, agent):
    folder.plan("a", "b")
    folder.run("run", "demo", *agent("sleep 0.2; say done"), "--max-time", "0.1s", code=3)
    assert "budget for time" in folder.run("run", "demo", *agent(), code=3).stdout
    assert agent.started == ["a@1"]


def test_the_budget_is_asked_again_before_an_open_ticket_gets_another_agent(folder, agent):
    folder.plan("a", budget={"cost": 0.5})
    answer = folder.json("run", *agent(f"{SPENDS}; exit 75"), code=3)
    assert (answer["reason"], agent.started) == ("budget", ["a@1"])


def test_a_step_that_outlasts_its_time_is_a_failed_attempt(folder, agent):
    folder.plan({"id": "a", "on_error": "block"}, budget={"step_time": "1s"})
    shown = folder.run("run", "demo", *agent("echo working; sleep 600"), code=3).stdout
    assert "timed out" in shown
    assert folder.next()["state"] == "blocked"


def test_a_sum_with_an_unknown_part_says_so(folder, agent):
    folder.plan("a", "b")
    script = f"if test $SHEPHERD_TICKET = a@1; then {SPENDS}; else say done; fi"
    assert "Spent: $0.60 + unknown" in folder.run("run", "demo", *agent(script)).stdout
