"""The ledger, for a terminal and as JSON."""

from collections.abc import Iterator, Sequence
from typing import TypedDict, cast

from task_shepherd.engine.events import as_json
from task_shepherd.engine.state import State
from task_shepherd.kinds.review.model import ledger, messages
from task_shepherd.kinds.review.model.base import Reviewing
from task_shepherd.kinds.review.model.records import Round
from task_shepherd.kinds.review.model.review import Review
from task_shepherd.text import joined


class ReviewJson(TypedDict):
    segment: str
    kind: str
    rounds: int
    stop_reason: str
    findings: int
    counts: dict[str, int]


class _InRound(TypedDict):
    segment: str
    round: int


class RoundJson(_InRound):
    reviewer: str
    skill: str
    commit: str
    fix_commit: str
    summary: str
    important: int
    nits: int
    dropped_nits: int
    thrash: Sequence[str]
    verdict: str


class EscalationJson(_InRound):
    subject: str
    why: Sequence[str]
    answer: str


FindingJson = TypedDict(
    "FindingJson",
    {
        "segment": str,
        "round": int,
        "reviewer": str,
        "id": str,
        "title": str,
        "body": str,
        "file": str,
        "line": int,
        "severity": str,
        "pass": str,
        "rule": str,
        "blocking": bool,
        "recommendation": str,
        "recommendation_reason": str,
        "decision": str,
        "decided_by": str,
        "via": str,
        "reason": str,
        "escalated": Sequence[str],
        "fixed": bool,
        "commit": str,
    },
)


class LedgerJson(TypedDict):
    reviews: list[ReviewJson]
    rounds: list[RoundJson]
    findings: list[FindingJson]
    escalations: list[EscalationJson]


def ledger_json(state: State, only: str = "", *, left_out: bool = False) -> LedgerJson:
    """The whole ledger, or with `only` that of one round, as in `2` or `review.2`.

    `left_out` also lists the reviews that ended without beginning, as the report does.
    """
    reviews = [e for e in ledger.summaries(state) if left_out or state.progress[e.segment].begun]
    rounds = [each for each in ledger.rounds(state) if _is(only, each.segment, each.round)]
    lines = [each for each in ledger.lines(state) if _is(only, each.segment, each.round)]
    escalations = [e for e in ledger.escalations(state) if _is(only, e.segment, e.round)]
    return {
        "reviews": [as_json(each, ReviewJson) for each in reviews],
        "rounds": [as_json(each, RoundJson) for each in rounds],
        "findings": [finding_json(each) for each in lines],
        "escalations": [as_json(each, EscalationJson) for each in escalations],
    }


def finding_json(line: ledger.Line) -> FindingJson:
    keys = FindingJson.__annotations__
    return cast(FindingJson, {k: line.lens if k == "pass" else getattr(line, k) for k in keys})


def ledger_text(state: State, only: str = "") -> str:
    parts = [part for review in ledger.reviews(state) for part in _review(review, only)]
    return "\n\n".join(parts) or (
        "There is no such round." if only else "No review has had a round."
    )


def _review(review: Reviewing, only: str) -> Iterator[str]:
    for each in review.rounds:
        if _is(only, review.id, each.number):
            yield "\n".join(_heading(review, each))
            yield messages.table(each.entries) if each.entries else "No findings."
            yield from (messages.full_text(entry, named=True) for entry in each.entries)
            yield from messages.exchanges(each)
            yield from _flags(each)
    if only:
        return
    for ticket, ref in review.set_aside.items():
        yield f"{ticket} changed the tree and was refused. What it changed is kept in {ref}"
    if review.stop_reason and isinstance(review, Review) and not review.report_only:
        ending = messages.ending(review.state, review.id, review.rounds, review.stop_reason)
        yield f"{review.id}: {ending}"


def _heading(review: Reviewing, found: Round) -> Iterator[str]:
    yield joined(": ", f"{review.id}, round {found.number}", found.verdict)
    yield f"Reviewer: {ledger.reviewer_of(review, found)}, with the skill {found.skill}"
    if found.commit:
        fixed = f", fixed in {found.fix_commit}" if found.fix_commit else ""
        yield f"Commit: {found.commit}{fixed}"
    if found.dropped_nits:
        yield f"Nits beyond the limit, not kept: {found.dropped_nits}"
    yield from messages.quoted(found.summary)


def _flags(found: Round) -> Iterator[str]:
    for flag in found.flags:
        answer = (
            f"The user's answer: {flag.answer}. {flag.note}" if flag.answer else "Not answered."
        )
        lines = [f"Escalated from the fix at {flag.commit[:12]}:", *messages.flag_lines(flag)]
        yield "\n".join([*lines, f"  {answer}".rstrip()])


def _is(only: str, segment_id: str, number: int) -> bool:
    return only in ("", str(number), f"{segment_id}.{number}")
