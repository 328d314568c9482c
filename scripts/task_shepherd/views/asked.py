"""A request as a person reads it. Its table of findings is laid out anew, to fit the screen."""

from typing import NamedTuple

from task_shepherd.engine.requests import Request
from task_shepherd.engine.state import START, State
from task_shepherd.kinds.review.model import messages
from task_shepherd.kinds.review.model.base import Reviewing
from task_shepherd.kinds.review.model.records import Entry

FINDING_COLUMNS = ("Finding", "Recommendation", "Decision")
_OUTPUT_LINES = 5


class Asked(NamedTuple):
    title: str
    # The request's text, before and after the table.
    lead: str
    findings: list[tuple[str, str, str]]
    rest: str
    # The last lines of the check that failed, where that is the cause.
    output: str


def asked(state: State, request: Request) -> Asked:
    kind = state.kind(request.segment) if request.from_kind else None
    entries = kind.rounds[-1].entries if isinstance(kind, Reviewing) and kind.rounds else []
    lead, table, rest = request.ask.text.partition(messages.table(entries))
    nameless = request.segment in ("", START.id)
    return Asked(
        request.id if nameless else f"{request.segment} ({request.id})",
        lead.rstrip(),
        [_cells(entry) for entry in entries] if table else [],
        rest.strip("\n"),
        _failure_output(state, request),
    )


def _cells(entry: Entry) -> tuple[str, str, str]:
    advice = entry.recommendation
    recommended = advice.action + " (unsure)" * advice.unsure if advice else ""
    return f"{entry.finding.id} {entry.finding.title}", recommended, messages.decision_label(entry)


def _failure_output(state: State, request: Request) -> str:
    if request.ask.reason != "failed":
        return ""
    checks = state.progress[request.segment].attempts[-1].checks
    output = next((check.output for check in checks if not check.passed), "")
    return "\n".join(output.splitlines()[-_OUTPUT_LINES:])
