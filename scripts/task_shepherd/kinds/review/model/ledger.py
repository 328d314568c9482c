"""The ledger: every round, finding and decision of a plan, as flat values from its state."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from task_shepherd.engine.state import State
from task_shepherd.kinds.review.model import messages
from task_shepherd.kinds.review.model.base import Reviewing
from task_shepherd.kinds.review.model.records import (
    SHEPHERD,
    USER,
    Decider,
    Entry,
    Lens,
    Resolution,
    ReviewVerdict,
    Round,
    Severity,
    StopReason,
)


class Line(NamedTuple):
    """One finding. What has not happened to it is empty."""

    segment: str
    round: int
    reviewer: str
    id: str
    title: str
    body: str
    file: str
    line: int
    severity: Severity
    lens: Lens
    rule: str
    # False for a nit that needs no decision.
    blocking: bool
    recommendation: str
    recommendation_reason: str
    decision: Resolution | Literal[""]
    decided_by: Decider | Literal[""]
    # How the user's decision came: terminal or relayed.
    via: str
    reason: str
    # Why the runner sent it to the user.
    escalated: Sequence[str]
    fixed: bool
    # The commit that was reviewed.
    commit: str


class RoundLine(NamedTuple):
    segment: str
    round: int
    reviewer: str
    skill: str
    # The commit that was reviewed, and the one that the round's fix made.
    commit: str
    fix_commit: str
    summary: str
    important: int
    nits: int
    dropped_nits: int
    thrash: Sequence[str]
    verdict: ReviewVerdict | Literal[""]


class Summary(NamedTuple):
    """One segment that reviews."""

    segment: str
    # review, clarity or reviewer
    kind: str
    rounds: int
    stop_reason: StopReason
    findings: int
    # By accept, reject, modify, defer, undecided and nit.
    counts: dict[str, int]


class Escalation(NamedTuple):
    segment: str
    round: int
    # A finding, or a fix's diff.
    subject: str
    why: Sequence[str]
    # What the user said. Empty while it waits.
    answer: str


def reviews(state: State) -> list[Reviewing]:
    """The reviews that have begun, in the plan's order."""
    return state.kinds(Reviewing)


def lines(state: State) -> list[Line]:
    return [
        _line(review.id, each, reviewer, entry)
        for review in reviews(state)
        for each in review.rounds
        for reviewer in [reviewer_of(review, each)]
        for entry in each.entries
    ]


def rounds(state: State) -> list[RoundLine]:
    return [_round_line(review, each) for review in reviews(state) for each in review.rounds]


def has_nits(state: State, segment_id: str) -> bool:
    return any(each.segment == segment_id for each in nits(state))


def summaries(state: State) -> list[Summary]:
    return [
        Summary(
            review.id,
            state.kind_name(review.id),
            len(review.rounds),
            review.stop_reason,
            len(review.entries),
            dict(Counter(_counted_as(entry) for entry in review.entries)),
        )
        for review in reviews(state)
    ]


def nits(state: State) -> list[Line]:
    """The nits that were kept and left as they are, each once."""
    left = [line for line in lines(state) if not line.blocking and not line.decision]
    return list({(line.file, line.title): line for line in left}.values())


def deferred(state: State) -> list[Line]:
    return [line for line in lines(state) if line.decision == "defer"]


def worth_revisiting(state: State) -> list[Line]:
    """What somebody rejected or deferred. The runner's rejections of thrash only repeat those."""
    turned_down = [
        line for line in lines(state) if line.decision == "reject" or line.decision == "defer"
    ]
    return [line for line in turned_down if line.decided_by in (USER, SHEPHERD)]


def decided_by_shepherd(state: State) -> list[Line]:
    return [line for line in lines(state) if line.decided_by == SHEPHERD]


def escalations(state: State) -> list[Escalation]:
    found = []
    for review in reviews(state):
        for each in review.rounds:
            place = review.id, each.number
            for entry in (entry for entry in each.entries if entry.escalated):
                found += [Escalation(*place, entry.finding.headline, entry.escalated, entry.action)]
            for flag in each.flags:
                why = [line.strip() for line in messages.flag_lines(flag)]
                found += [Escalation(*place, f"the fix at {flag.commit[:12]}", why, flag.answer)]
    return found


def reviewer_of(review: Reviewing, reviewed: Round) -> str:
    """The host's id of the agent where one was recorded, or else its ticket."""
    return review.progress.all_tickets()[reviewed.ticket].agent or reviewed.ticket


def _counted_as(entry: Entry) -> str:
    return entry.action or ("undecided" if entry.blocking else "nit")


def _line(segment_id: str, found: Round, reviewer: str, entry: Entry) -> Line:
    finding, advice, decision = entry.finding, entry.recommendation, entry.decision
    return Line(
        segment_id,
        found.number,
        reviewer,
        **{name: getattr(finding, name) for name in finding._fields if name in Line._fields},
        blocking=entry.blocking,
        recommendation=advice.action if advice else "",
        recommendation_reason=advice.reason if advice else "",
        decision=entry.action,
        decided_by=decision.by if decision else "",
        via=decision.via if decision else "",
        reason=decision.reason if decision else "",
        escalated=entry.escalated,
        fixed=entry.fixed,
        commit=found.commit,
    )


def _round_line(review: Reviewing, found: Round) -> RoundLine:
    severities = Counter[Severity](entry.finding.severity for entry in found.entries)
    return RoundLine(
        review.id,
        found.number,
        reviewer_of(review, found),
        found.skill,
        found.commit,
        found.fix_commit,
        found.summary,
        severities["important"],
        severities["nit"],
        found.dropped_nits,
        found.thrash,
        found.verdict,
    )
