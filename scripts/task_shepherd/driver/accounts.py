"""Recording what each agent process spent, exactly once, even if its driver was killed."""

import json
import os
import sys
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import NamedTuple

from task_shepherd.agents.acp.host import AcpHost
from task_shepherd.agents.catalog import host_named
from task_shepherd.agents.output import ReportedUsage
from task_shepherd.agents.protocol import AgentOutput, CommandHost, Host
from task_shepherd.driver.agent_process import Tail, Transcript, transcripts_of
from task_shepherd.driver.leftovers import end_leftovers
from task_shepherd.engine.events import Event, StoredAgentRun, sparse
from task_shepherd.engine.records import AgentRun
from task_shepherd.engine.state import State
from task_shepherd.runner import workdirs
from task_shepherd.runner.store import Store
from task_shepherd.system.files import replace_file
from task_shepherd.text import plain

INTERRUPTED = "interrupted"
# In a transcript's folder from the agent's start until the journal has its run.
_UNRECORDED = "unrecorded.json"


class CostRecord(NamedTuple):
    """An agent run that has started and is not yet in the journal."""

    transcript: Transcript
    # As at its start: it ends when it begins, and has spent nothing.
    run: AgentRun

    @property
    def _mark(self) -> Path:
        return self.transcript.folder / _UNRECORDED

    def open(self) -> None:
        replace_file(self._mark, json.dumps(sparse(self.run, StoredAgentRun)).encode())

    def note_alive(self) -> None:
        """Touch the mark, so that a silent agent's time counts. The folder may be gone."""
        with suppress(FileNotFoundError):
            os.utime(self._mark)

    def settle(
        self, store: Store, output: AgentOutput, outcome: str, ended_at: float, asleep: float = 0
    ) -> AgentRun:
        seconds = round(max(0, ended_at - self.run.ended_at), 3)
        with store.transaction() as transaction:
            state = transaction.state
            cost, tokens = _own_share(state, _host_named(self.run.host), output)
            run = self.run._replace(
                ended_at=round(self.run.ended_at + seconds, 3),
                seconds=round(max(0, seconds - asleep), 3),
                session=output.session,
                cost=cost,
                tokens=tokens,
                outcome=outcome,
            )
            if self._is_owed(state):
                transaction.record(
                    {"type": "agent_ran", "run": sparse(run, StoredAgentRun)},
                    *_claim(state, run, output),
                )
        self._mark.unlink(missing_ok=True)
        return run

    def _is_owed(self, state: State) -> bool:
        """Whether the journal lacks it. It may predate a reset, or a crash left only the mark."""
        began = self.run.ended_at
        return began >= state.started_at and not any(
            each.transcript == self.run.transcript and each.ended_at >= began
            for each in state.agent_runs
        )


def settle_leftovers(store: Store) -> None:
    """Record the agent runs of a driver that was stopped, from their transcripts."""
    for mark in sorted(transcripts_of(store.plan).glob(f"*/{_UNRECORDED}")):
        account = CostRecord(Transcript(mark.parent), AgentRun(**json.loads(mark.read_bytes())))
        with account.transcript.stdout.open("rb") as file:
            lines = Tail(file).lines(last=True)
            output = reduce(_host_named(account.run.host).read_line, lines, AgentOutput())
        for line in end_leftovers(mark.parent, _workdir_of(store, account.run)):
            print(f"{account.run.ticket}: {plain(line)}", file=sys.stderr)
        last_sign = max(path.stat().st_mtime for path in mark.parent.iterdir())
        account.settle(store, output, INTERRUPTED, last_sign)


def _workdir_of(store: Store, run: AgentRun) -> Path | None:
    state = store.read()
    ticket = next((each for each in state.tickets if each.id == run.ticket), None)
    return workdirs.workdir_of(store.plan, state, ticket.step.workspace) if ticket else None


def _host_named(name: str) -> Host:
    return host_named(name) or CommandHost("")


def _own_share(state: State, host: Host, output: AgentOutput) -> ReportedUsage:
    cost, tokens = output.usage
    # In the Agent Client Protocol only the cost is that of the whole session.
    if not ((host.reports_running_totals or isinstance(host, AcpHost)) and output.session):
        return output.usage
    earlier = [run for run in state.agent_runs if run.session == output.session]
    if tokens and host.reports_running_totals:
        tokens = max(0, tokens - sum(run.tokens or 0 for run in earlier))
    return ReportedUsage(
        cost and round(max(0, cost - sum(run.cost or 0 for run in earlier)), 6), tokens
    )


def _claim(state: State, run: AgentRun, output: AgentOutput) -> list[Event]:
    """Name the ticket's session, unless that did nothing: it may not even exist to be resumed."""
    ticket, segment, session = run.ticket, run.segment, output.session
    if not (session and output.action and ticket in state.progress[segment].all_tickets()):
        return []
    return [{"type": "ticket_claimed", "segment": segment, "ticket": ticket, "agent": session}]
