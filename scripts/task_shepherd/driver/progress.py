"""What the user sees of a run: plain lines, and at a terminal a live row for each step."""

import textwrap
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, TextIO

from task_shepherd.briefs import remarks, turn
from task_shepherd.briefs.standing import attempt_word, size_of
from task_shepherd.engine.records import AgentRun, Attempt, Ticket
from task_shepherd.engine.requests import why_failed
from task_shepherd.engine.state import State
from task_shepherd.runner.request_text import describe_request
from task_shepherd.runner.status import PlanStatus
from task_shepherd.text import joined, one_line, plain
from task_shepherd.views.usage import dollars, duration, usage

_ACTION_WIDTH = 160


class RunningStep(NamedTuple):
    ticket: Ticket
    since: float
    action: str


class Display:
    """The one stream that all plans of a run print to. Any thread may call it."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._lock, self._muted = stream, threading.RLock(), False
        self.printers: list[ProgressPrinter] = []
        # The agents that this run has started and that have ended.
        self.runs: list[AgentRun] = []
        # How many plans stand where.
        self.footer = ""

    def say(self, text: str) -> None:
        with self._lock:
            if not self._muted:
                try:
                    self._write(plain(text).rstrip())
                except OSError:
                    # A reader that has gone, or a full disk, is no reason to stop the work.
                    self._muted = True

    def changed(self, row: str) -> None:
        self.say(row)

    def pause(self) -> None:
        """Leave the terminal to a question."""

    def close(self) -> None:
        with self._lock, suppress(OSError):
            self._muted = True
            self.pause()

    def _write(self, text: str) -> None:
        print(text, file=self._stream, flush=True)


class ProgressPrinter:
    """Prints a line for each change in one plan. Any thread may call it."""

    def __init__(self, display: Display, state: State, name: str) -> None:
        self._display, self._runs, self._seq = display, list(state.agent_runs), state.seq
        self._prefix = f"{name}: " if name else ""
        self._rows: dict[str, RunningStep] = {}
        self._told: set[str] = set()
        self._said: set[str] = set()
        self._first_seq, self._news = state.seq, set[str]()
        display.printers.append(self)

    def say(self, text: str) -> None:
        self._display.say(self._prefix + text)

    def say_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self.say(text)

    def rows(self) -> list[str]:
        return [self._describe(row) for row in list(self._rows.values())]

    def started(self, ticket: Ticket, agent: str) -> None:
        self._rows[ticket.id] = RunningStep(ticket, time.monotonic(), "starting")
        self.say(f"{ticket.id} ({ticket.step.role}): started {agent}")

    def show_action(self, ticket: Ticket, action: str) -> None:
        row, shown = self._rows[ticket.id], one_line(action[:2000])[:_ACTION_WIDTH]
        if shown and shown != row.action:
            self._rows[ticket.id] = row._replace(action=shown)
            self._display.changed(self._describe(self._rows[ticket.id]))

    def agent_ended(self, ticket: Ticket, run: AgentRun) -> None:
        self._runs.append(run)
        self._display.runs.append(run)
        self._rows[ticket.id] = self._rows[ticket.id]._replace(action="checking")

    def closed(self, attempt: Attempt) -> None:
        ticket = attempt.ticket
        runs = [each for each in self._runs if each.ticket == ticket.id]
        outcome: str = attempt.outcome
        if attempt.outcome == "done" and (evidence := attempt_word(attempt)):
            outcome += f", {evidence}"
        row = self._rows.get(ticket.id)
        took = duration(time.monotonic() - row.since if row else 0)
        headline = f"{ticket.id} ({ticket.step.role}): {outcome}; {took}; {describe_cost(runs)}"
        details = _what_stands(attempt) if attempt.outcome == "done" else why_failed(attempt)[:2000]
        self.say(f"{headline}\n{textwrap.indent(details, '  ')}")

    def left(self, ticket: Ticket) -> None:
        self._rows.pop(ticket.id, None)

    def tell_endings(self, status: PlanStatus) -> None:
        # A chore may come a round after the ending that it is about.
        news = turn.chore_news(status.state, self._first_seq)
        for text in dict.fromkeys([*turn.endings(status.state, self._seq), *news]):
            if text not in self._news:
                self.say(text)
        self._news.update(news)
        self._seq = status.seq

    def tell_waits(self, status: PlanStatus) -> None:
        """Print what is asked or awaited, each once."""
        asked = [describe_request(status.plan, each) for each in status.requests]
        waits = [
            *(f"Waiting for you: {text}" for text in asked),
            *(f"{name}: {act.doing}" for name, act in status.acts.items() if act.doing),
            *(f"{name}: {act.doing}" for name, act in status.later.items() if act.doing),
        ]
        for text in waits:
            if text not in self._told:
                self.say(text)
        if not status.activities:
            self._told.clear()
        self._told.update(waits)

    def _describe(self, row: RunningStep) -> str:
        took, ticket = duration(time.monotonic() - row.since), row.ticket
        so_far = f"; {describe_cost(self._runs)} so far" if self._runs else ""
        return f"{self._prefix}{ticket.id} ({ticket.step.role}): {took}{so_far}; {row.action}"


def _what_stands(attempt: Attempt) -> str:
    counts, size = remarks.counts_in(attempt), size_of([attempt]).text
    return joined(
        "\n",
        joined(" ", size and f"Changed {size}.", counts and f"Tests: {counts}."),
        remarks.proof_line(attempt.proof),
        *remarks.caution_lines(attempt.cautions),
    )


def describe_cost(runs: Sequence[AgentRun]) -> str:
    spent = usage((), runs)
    if spent.cost is None:
        return "cost unknown"
    return dollars(spent.cost) + (" + unknown" if spent.partial else "")
