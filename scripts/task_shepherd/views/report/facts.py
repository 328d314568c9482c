"""What a report states about the code, its tests and the questions that agents asked."""

from collections.abc import Iterator
from typing import NamedTuple

from task_shepherd.engine import questions
from task_shepherd.engine.branch import status_block
from task_shepherd.engine.records import CheckRecord
from task_shepherd.engine.state import SegmentProgress, State
from task_shepherd.views.progress import Progress


class Code(NamedTuple):
    """Work done in place has no branch or worktree, and outside git no commit."""

    commit: str | None
    branch: str | None
    range: str | None
    worktree: str | None


class Verification(NamedTuple):
    segment: str
    state: str
    commit: str | None
    # False where the branch has moved since.
    of_final_commit: bool
    note: str


class Question(NamedTuple):
    segment: str
    ticket: str
    question: str
    # shepherd or user
    answered_by: str
    # None while it waits.
    answer: str | None


def code(state: State) -> Code:
    if block := status_block(state):
        return Code(block.commit, block.branch, block.range, block.worktree)
    seen = [(attempt.closed_at, attempt.commit) for attempt in state.attempts if attempt.commit]
    start = state.start_commit
    head = max(seen)[1] if seen else start
    return Code(head or None, None, f"{start}..{head}" if start and head != start else None, None)


def latest_checks(found: Progress) -> list[tuple[str, CheckRecord]]:
    """Each with its segment."""
    return [(row.id, check) for row in found.rows for check in row.run.checks]


def tests(found: Progress) -> str:
    """passed, failed, waived, not run or self-reported."""
    state = found.situation.state
    if block := status_block(state):
        return block.tests
    checks = [check for _, check in latest_checks(found)]
    if any(not (check.passed or check.waived) for check in checks):
        return "failed"
    if checks:
        return "waived" if any(check.waived for check in checks) else "passed"
    planned = state.plan.checks or any(row.segment.checks for row in found.rows)
    return "not run" if planned else "self-reported"


def verifications(found: Progress) -> list[Verification]:
    state = found.situation.state
    final = code(state).commit
    return [
        Verification(row.id, row.state, commit, bool(commit) and commit == final, row.run.note)
        for row in found.rows
        if row.segment.kind == "verify"
        for commit in [state.kind(row.id).status()["verified_commit"]]
    ]


def asked(state: State) -> list[Question]:
    return [
        question for progress in state.progress.values() for question in _asked_in(state, progress)
    ]


def _asked_in(state: State, progress: SegmentProgress) -> Iterator[Question]:
    asking = [
        attempt
        for attempt in progress.attempts
        if attempt.result.get("questions") and not questions.is_answer(attempt.ticket.step)
    ]
    replies = [reply for reply in state.replies if reply.segment == progress.id] if asking else []
    for attempt in asking:
        text = "\n".join(attempt.result["questions"])
        about = progress.id, attempt.ticket.id, text
        if reply := next((each for each in replies if each.question.endswith(text)), None):
            replies.remove(reply)
            yield Question(*about, reply.by, reply.text)
        elif progress.hold and attempt is asking[-1] and progress.hold.text.endswith(text):
            yield Question(*about, "shepherd" if progress.hold.answerable else "user", None)
        else:
            yield Question(*about, "user", "")
