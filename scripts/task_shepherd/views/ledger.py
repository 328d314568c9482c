"""The ledger, for a terminal and as JSON."""

from collections.abc import Iterator

from task_shepherd.engine.state import State
from task_shepherd.kinds.review.model import ledger, messages
from task_shepherd.kinds.review.model.base import Reviewing
from task_shepherd.kinds.review.model.records import Round


def ledger_json(state: State, only: str = "") -> dict[str, object]:
    return {
        "reviews": [
            each._asdict() for each in ledger.summaries(state) if state.progress[each.segment].begun
        ],
        "rounds": [e._asdict() for e in ledger.rounds(state) if _is(only, e.segment, e.round)],
        "findings": [
            {"pass" if key == "lens" else key: value for key, value in line._asdict().items()}
            for line in ledger.lines(state)
            if _is(only, line.segment, line.round)
        ],
        "escalations": [
            each._asdict()
            for each in ledger.escalations(state)
            if _is(only, each.segment, each.round)
        ],
    }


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
            yield from map(messages.full_text, each.entries)
            yield from messages.exchanges(each)
            yield from _flags(each)
    if only:
        return
    for ticket, ref in review.set_aside.items():
        yield f"{ticket} changed the tree and was refused. What it changed is kept in {ref}"
    fixes = review.segment.kind != "work" and not review.segment.options.get("report_only")
    if review.stop_reason and fixes:
        yield messages.ending(review.id, review.rounds, review.stop_reason)


def _heading(review: Reviewing, found: Round) -> Iterator[str]:
    yield f"{review.id}, round {found.number}" + f": {found.verdict}" * bool(found.verdict)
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
