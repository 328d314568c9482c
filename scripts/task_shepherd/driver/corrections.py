"""Sending an unusable result back to its agent, so that the work is not paid for twice."""

from typing import NamedTuple

from task_shepherd.driver.accounts import INTERRUPTED
from task_shepherd.driver.agent_process import Transcript
from task_shepherd.driver.backoff import TROUBLES
from task_shepherd.driver.outcomes import NO_RESULT, SESSION_LOST
from task_shepherd.driver.wording import say
from task_shepherd.engine.records import AgentRun
from task_shepherd.engine.state import State
from task_shepherd.plan.directory import PlanDir
from task_shepherd.system.files import replace_file
from task_shepherd.text import fence

MOST_CORRECTIONS = 2
_PROBLEM, _REPLY = "problem.txt", "reply.txt"
_REPLY_SHOWN = 100_000


class Correction(NamedTuple):
    # The one that gave the result.
    run: AgentRun
    problem: str
    reply: str

    def to_its_session(self) -> str:
        return say("driven.correct", problem=fence("the runner's objection", self.problem))

    def to_a_new_agent(self) -> str:
        reply = fence("that last message", self.reply)
        problem = fence("the runner's objection", self.problem)
        return say("driven.correct-anew", problem=problem, reply=reply)


def may_correct(state: State, ticket_id: str) -> bool:
    """Whether the unusable result that was just recorded may go back."""
    runs = (run for run in state.agent_runs if run.ticket == ticket_id)
    return sum(run.outcome == NO_RESULT for run in runs) <= MOST_CORRECTIONS


def keep(transcript: Transcript, problem: str, reply: str) -> None:
    """On disk, since a limit, the budget or a restart may come before the correction."""
    for name, text in ((_REPLY, reply[-_REPLY_SHOWN:]), (_PROBLEM, problem)):
        replace_file(transcript.folder / name, text.encode(errors="replace"))


def due(plan: PlanDir, state: State, ticket_id: str) -> Correction | None:
    runs = (run for run in reversed(state.agent_runs) if run.ticket == ticket_id)
    last = next((r for r in runs if r.outcome not in (*TROUBLES, SESSION_LOST, INTERRUPTED)), None)
    if last is None or not ((folder := (plan.path / last.transcript).parent) / _PROBLEM).exists():
        return None
    problem, reply = ((folder / name).read_text("utf-8", "replace") for name in (_PROBLEM, _REPLY))
    return Correction(last, problem, reply)
