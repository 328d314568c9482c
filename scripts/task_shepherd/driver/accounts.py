"""Recording what each agent process spent, exactly once, even if its driver was killed."""

import json
import time
from functools import reduce

from task_shepherd.agents import HOSTS
from task_shepherd.agents.command import Command
from task_shepherd.agents.fields import Usage
from task_shepherd.agents.protocol import Heard, Host
from task_shepherd.driver.transcript import Tail, Transcript, transcripts_of
from task_shepherd.engine.events import Event, event, sparse
from task_shepherd.engine.records import AgentRun
from task_shepherd.engine.state import State
from task_shepherd.runner.store import Store
from task_shepherd.system.files import replace_file

INTERRUPTED = "interrupted"
# In a transcript's folder from the agent's start until the journal has its run.
_UNRECORDED = "unrecorded.json"


def open_account(transcript: Transcript, run: AgentRun) -> None:
    """`run` ends when it begins, and has spent nothing yet."""
    replace_file(transcript.folder / _UNRECORDED, json.dumps(sparse(run)).encode())


def settle(
    store: Store, transcript: Transcript, heard: Heard, outcome: str, ended_at: float | None = None
) -> AgentRun:
    opened = _opened(transcript)
    ended_at = round(max(opened.ended_at, ended_at or time.time()), 3)
    with store.transaction() as transaction:
        state = transaction.state
        cost, tokens = _own_share(state, _host_named(opened.host), heard)
        run = opened._replace(
            ended_at=ended_at,
            seconds=round(ended_at - opened.ended_at, 3),
            session=heard.session,
            cost=cost,
            tokens=tokens,
            outcome=outcome,
        )
        if not any(_is_same(each, opened) for each in state.agent_runs):
            transaction.record(event("agent_ran", run=sparse(run)), *_claim(state, run, heard))
    (transcript.folder / _UNRECORDED).unlink()
    return run


def settle_leftovers(store: Store) -> None:
    """For the agents of a driver that was stopped. Their transcripts say what is known."""
    for mark in sorted(transcripts_of(store.plan).glob(f"*/{_UNRECORDED}")):
        transcript = Transcript(mark.parent)
        opened = _opened(transcript)
        if opened.ended_at < store.read().started_at:
            # From before a reset.
            mark.unlink()
            continue
        with transcript.stdout.open("rb") as file:
            heard = reduce(_host_named(opened.host).hear, Tail(file).lines(last=True), Heard())
        last_sign = max(path.stat().st_mtime for path in transcript.folder.iterdir())
        settle(store, transcript, heard, INTERRUPTED, last_sign)


def note_alive(transcript: Transcript) -> None:
    """So that a silent agent's time counts too."""
    (transcript.folder / _UNRECORDED).touch()


def _opened(transcript: Transcript) -> AgentRun:
    return AgentRun(**json.loads((transcript.folder / _UNRECORDED).read_bytes()))


def _host_named(name: str) -> Host:
    return HOSTS.get(name) or Command("")


def _is_same(recorded: AgentRun, opened: AgentRun) -> bool:
    return recorded.transcript == opened.transcript and recorded.ended_at >= opened.ended_at


def _own_share(state: State, host: Host, heard: Heard) -> Usage:
    cost, tokens = heard.usage
    if not (host.reports_running_totals and heard.session):
        return heard.usage
    earlier = [run for run in state.agent_runs if run.session == heard.session]
    return Usage(
        cost and round(max(0, cost - sum(run.cost or 0 for run in earlier)), 6),
        tokens and max(0, tokens - sum(run.tokens or 0 for run in earlier)),
    )


def _claim(state: State, run: AgentRun, heard: Heard) -> list[Event]:
    """A session that did nothing is not worth resuming, and may not even exist."""
    if not (heard.session and heard.action and run.ticket in state.run(run.segment).all_tickets()):
        return []
    return [event("ticket_claimed", segment=run.segment, ticket=run.ticket, agent=heard.session)]
