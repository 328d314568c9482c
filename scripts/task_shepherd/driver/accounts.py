"""Recording what each agent process spent, exactly once, even if its driver was killed."""

import json
import os
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import NamedTuple

from task_shepherd.agents import HOSTS
from task_shepherd.agents.command import Command
from task_shepherd.agents.fields import Usage
from task_shepherd.agents.protocol import Heard, Host
from task_shepherd.driver.transcript import Tail, Transcript, transcripts_of
from task_shepherd.engine.events import Event, StoredAgentRun, event, sparse
from task_shepherd.engine.records import AgentRun
from task_shepherd.engine.state import State
from task_shepherd.runner.store import Store
from task_shepherd.system.files import replace_file

INTERRUPTED = "interrupted"
# In a transcript's folder from the agent's start until the journal has its run.
_UNRECORDED = "unrecorded.json"


class Account(NamedTuple):
    transcript: Transcript
    # As at its start: it ends when it begins, and has spent nothing.
    run: AgentRun

    @property
    def _mark(self) -> Path:
        return self.transcript.folder / _UNRECORDED

    def open(self) -> None:
        replace_file(self._mark, json.dumps(sparse(self.run, StoredAgentRun)).encode())

    def note_alive(self) -> None:
        """So that a silent agent's time counts too. An agent may have deleted the folder."""
        with suppress(FileNotFoundError):
            os.utime(self._mark)

    def settle(self, store: Store, heard: Heard, outcome: str, ended_at: float) -> AgentRun:
        seconds = round(max(0, ended_at - self.run.ended_at), 3)
        with store.transaction() as transaction:
            state = transaction.state
            cost, tokens = _own_share(state, _host_named(self.run.host), heard)
            run = self.run._replace(
                ended_at=round(self.run.ended_at + seconds, 3),
                seconds=seconds,
                session=heard.session,
                cost=cost,
                tokens=tokens,
                outcome=outcome,
            )
            if self._is_owed(state):
                transaction.record(
                    event("agent_ran", run=sparse(run, StoredAgentRun)), *_claim(state, run, heard)
                )
        self._mark.unlink(missing_ok=True)
        return run

    def _is_owed(self, state: State) -> bool:
        """Not where it is from before a reset, or a crash came between recording and tidying."""
        began = self.run.ended_at
        return began >= state.started_at and not any(
            each.transcript == self.run.transcript and each.ended_at >= began
            for each in state.agent_runs
        )


def settle_leftovers(store: Store) -> None:
    """For the agents of a driver that was stopped. Their transcripts say what is known."""
    for mark in sorted(transcripts_of(store.plan).glob(f"*/{_UNRECORDED}")):
        account = Account(Transcript(mark.parent), AgentRun(**json.loads(mark.read_bytes())))
        with account.transcript.stdout.open("rb") as file:
            lines = Tail(file).lines(last=True)
            heard = reduce(_host_named(account.run.host).hear, lines, Heard())
        last_sign = max(path.stat().st_mtime for path in mark.parent.iterdir())
        account.settle(store, heard, INTERRUPTED, last_sign)


def _host_named(name: str) -> Host:
    return HOSTS.get(name) or Command("")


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
    if not (
        heard.session and heard.action and run.ticket in state.progress[run.segment].all_tickets()
    ):
        return []
    return [event("ticket_claimed", segment=run.segment, ticket=run.ticket, agent=heard.session)]
