"""When an agent is ended, on a made-up clock."""

from task_shepherd.agents import HOSTS
from task_shepherd.agents.protocol import AgentOutput, Exit, Job
from task_shepherd.driver.agent_process import Ended
from task_shepherd.driver.liveness import Cut, Liveness
from task_shepherd.driver.outcomes import judge
from task_shepherd.engine.records import AgentRun

HOURS_2 = 7200


def watch(*, cpu_share=0.01, finished=False, streams=True, speaks_every=10**9):
    """The cut, when it came, and when silences were told."""
    now, told = 0, []
    liveness = Liveness(HOURS_2, 0, lambda: {1: 3 + now * cpu_share}, streams=streams)
    while True:
        now += 1
        if cut := liveness.look(now, spoke=now % speaks_every == 0, finished=finished):
            return cut, now, told
        if liveness.silence_to_tell():
            told.append(now)


def test_a_result_gets_a_short_grace_and_a_longer_one_while_the_agent_works():
    assert watch(finished=True)[:2] == (Cut.FINISHED, 10)
    assert watch(finished=True, cpu_share=1)[:2] == (Cut.FINISHED, 60)


def test_silence_is_told_and_ends_only_an_idle_agent_that_should_speak():
    assert watch() == (Cut.SILENT, 1800, [300])
    assert watch(cpu_share=0.5) == (Cut.TIME_UP, HOURS_2, [300])
    assert watch(streams=False) == (Cut.TIME_UP, HOURS_2, [300])
    assert watch(speaks_every=1750) == (Cut.TIME_UP, HOURS_2, [300, 2050, 3800, 5550])


def test_sleep_is_neither_silence_nor_step_time_and_a_failure_after_it_is_an_outage(tmp_path):
    liveness = Liveness(HOURS_2, 0, dict, streams=True)
    assert liveness.look(8 * 3600, spoke=False, finished=False) is None
    assert (liveness.asleep, liveness.silence_to_tell()) == (8 * 3600, None)
    failed = Ended(AgentOutput(action="Edit", error="unknown error"), Exit(1))
    outcomes = [
        judge(HOSTS["claude"], Job(tmp_path, tmp_path), ended, HOURS_2)[0]
        for ended in (failed, failed._replace(asleep=liveness.asleep))
    ]
    assert outcomes == ["failed", "outage"]


def test_only_the_third_silence_of_a_ticket_fails_it(tmp_path):
    hung = Ended(AgentOutput(action="Bash: cat"), None, Cut.SILENT)
    silent = AgentRun("a@1", "a", "", "claude", 0, 0, outcome="silent")
    first, second, third = (
        judge(HOSTS["claude"], Job(tmp_path, tmp_path), hung, HOURS_2, [silent] * before)
        for before in range(3)
    )
    assert first == second == ("silent", None)
    assert third[1].status == "error" and "Bash: cat" in third[1].note
