"""A request as a person reads it, and the commands that answer it."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from task_shepherd.engine.records import HoldReason
from task_shepherd.engine.requests import Request
from task_shepherd.engine.state import START, State
from task_shepherd.errors import ShepherdError
from task_shepherd.kinds.review.model import messages
from task_shepherd.kinds.review.model.base import Reviewing
from task_shepherd.kinds.review.model.records import Entry
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.find import find_plan
from task_shepherd.runner.commands import short_program
from task_shepherd.runner.request_text import choice_lines
from task_shepherd.text import joined, one_line

FINDING_COLUMNS = ("Finding", "Recommendation", "Decision")
_OUTPUT_LINES = 5
_FAILED: HoldReason = "failed"


class ShownRequest(NamedTuple):
    title: str
    # The request's text, before and after the table.
    lead: str
    findings: list[tuple[str, str, str]]
    rest: str
    # The last lines of the check that failed, or else what the agent said of its work.
    output: str


def shown_request(state: State, request: Request) -> ShownRequest:
    """Part the request's text at its table of findings, which is laid out to fit the screen."""
    kind = state.kind(request.segment) if request.from_kind else None
    entries = kind.rounds[-1].entries if isinstance(kind, Reviewing) and kind.rounds else []
    # The table stays in the request's own text, since the request's id hashes that.
    lead, table, rest = request.ask.text.partition(messages.table(entries))
    nameless = request.segment in ("", START.id)
    return ShownRequest(
        request.id if nameless else f"{request.segment} ({request.id})",
        lead.rstrip(),
        [_cells(entry) for entry in entries] if table else [],
        rest.strip("\n"),
        _failure_output(state, request),
    )


def _cells(entry: Entry) -> tuple[str, str, str]:
    advice = entry.recommendation
    recommended = joined(" ", advice.action, "(unsure)" if advice.unsure else "") if advice else ""
    return f"{entry.finding.id} {entry.finding.title}", recommended, messages.decision_label(entry)


def _failure_output(state: State, request: Request) -> str:
    if request.ask.reason != _FAILED:
        return ""
    last = state.progress[request.segment].attempts[-1]
    # An agent that gave up is quoted in the request's text.
    said = last.note and last.outcome != "error" and f"The agent said: {one_line(last.note)}"
    output = next((check.output for check in last.checks if not check.passed), said or "")
    return "\n".join(output.splitlines()[-_OUTPUT_LINES:])


def command(verb: str, plan: PlanDir, *args: str) -> str:
    """The command, as short as it can be and still run from the current folder."""
    return shlex.join([*short_program(), verb, _reference(plan), *args])


def project_command(verb: str, *plans: PlanDir) -> str:
    """The same for a command that takes any number of plans."""
    return shlex.join([*short_program(), verb, *map(_reference, plans)])


def run_again(arguments: Sequence[str]) -> str:
    """A recorded `run`, which names its plans first and by their paths."""
    paths = list(takewhile(lambda each: each.startswith("/"), arguments))
    start = project_command("run", *(PlanDir.at(Path(each)) for each in paths))
    return joined(" ", start, shlex.join(arguments[len(paths) :]))


def answers(plan: PlanDir, request: Request) -> list[str]:
    return choice_lines(plan, request, command)


def _reference(plan: PlanDir) -> str:
    with suppress(ShepherdError):
        if not plan.name.startswith("-") and find_plan(plan.name, reading=True).path == plan.path:
            return plan.name
    return str(plan.path)
