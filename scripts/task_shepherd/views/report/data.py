"""What a report states about the code, its tests and who decided what, and its JSON."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, NotRequired, TypedDict, get_args

from task_shepherd.engine.branch import TestsVerdict, status_block
from task_shepherd.engine.due import Verb
from task_shepherd.engine.events import Event, Via
from task_shepherd.engine.follow_ups import follow_ups
from task_shepherd.engine.progress import SegmentProgress
from task_shepherd.engine.questions import is_answer, questions_in
from task_shepherd.engine.state import State
from task_shepherd.kinds.pulls.model.follow_names import AUTHORITY_CHANGED_AT
from task_shepherd.kinds.review.model import ledger
from task_shepherd.kinds.review.model.records import Resolution
from task_shepherd.kinds.task.model.verify import Verify
from task_shepherd.runner.store import Store
from task_shepherd.text import joined
from task_shepherd.views import usage
from task_shepherd.views.ledger import finding_json, ledger_json
from task_shepherd.views.overview import Overview, RowState, read_overview, status_json
from task_shepherd.views.report.checks import latest_checks

DecisionVerb = Verb | Literal["reopen", "revise", "note", "repair", "set"]


class Code(TypedDict):
    """Where the work is. In place it has no branch or worktree, and outside git no commit."""

    commit: str | None
    branch: str | None
    range: str | None
    worktree: str | None


class Verification(TypedDict):
    segment: str
    state: RowState
    commit: str | None
    # False where the branch has moved since.
    of_final_commit: bool
    note: str


class AgentQuestion(TypedDict):
    segment: str
    ticket: str
    question: str
    answered_by: Literal["user", "shepherd", "reviewer", "runner"]
    # None while it waits.
    answer: str | None


def code(state: State) -> Code:
    if block := status_block(state):
        return Code(
            commit=block.commit, branch=block.branch, range=block.range, worktree=block.worktree
        )
    seen = [(attempt.closed_at, attempt.commit) for attempt in state.attempts if attempt.commit]
    start = state.start_commit
    head = max(seen)[1] if seen else start
    commits = f"{start}..{head}" if start and head != start else None
    return Code(commit=head or None, branch=None, range=commits, worktree=None)


def tests(overview: Overview) -> TestsVerdict:
    state = overview.status.state
    if block := status_block(state):
        return block.tests
    checks = [each.check for each in latest_checks(state)]
    if any(not (check.passed or check.waived) for check in checks):
        return "failed"
    if checks:
        return "waived" if any(check.waived for check in checks) else "passed"
    planned = state.plan.checks or any(row.segment.checks for row in overview.rows)
    return "not run" if planned else "self-reported"


def verifications(overview: Overview) -> Iterator[Verification]:
    state = overview.status.state
    final = code(state)["commit"]
    for row in overview.rows:
        if isinstance(state.kind(row.id), Verify):
            commit = overview.kind_status(row)["verified_commit"]
            yield Verification(
                segment=row.id,
                state=row.state,
                commit=commit,
                of_final_commit=bool(commit) and commit == final,
                note=row.progress.note,
            )


def agent_questions(state: State) -> list[AgentQuestion]:
    return [each for progress in state.progress.values() for each in _asked_in(state, progress)]


def _asked_in(state: State, progress: SegmentProgress) -> Iterator[AgentQuestion]:
    asking = [
        attempt
        for attempt in progress.attempts
        if questions_in(attempt.result) and not is_answer(attempt.ticket.step)
    ]
    replies = [reply for reply in state.replies if reply.segment == progress.id] if asking else []
    for attempt in asking:
        text, hold = "\n".join(questions_in(attempt.result)), progress.hold
        asked = AgentQuestion(
            segment=progress.id,
            ticket=attempt.ticket.id,
            question=text,
            answered_by="user",
            answer="",
        )
        if reply := next((each for each in replies if each.question.endswith(text)), None):
            replies.remove(reply)
            asked.update({"answered_by": reply.by, "answer": reply.text})
        elif hold and attempt is asking[-1] and hold.text.endswith(text):
            asked.update({"answered_by": "shepherd" if hold.answerable else "user", "answer": None})
        yield asked


class UserDecision(TypedDict):
    at: float
    verb: DecisionVerb
    segment: str
    # The reason of the request that it answered, or a setting and its value.
    about: str
    note: str
    via: Via
    by: NotRequired[str]


def user_decisions(events: Sequence[Event]) -> Iterator[UserDecision]:
    """What the user has said. The state keeps only the effects, so these come from the events."""
    for event in events:
        verb: DecisionVerb
        segment = about = comment = ""
        match event["type"]:
            case "user_answered":
                verb, segment = event["verb"], event.get("segment", "")
                about, comment = event.get("reason", ""), event.get("comment", "")
            case "segment_reopened":
                verb, segment = "revise" if event.get("revises") else "reopen", event["segment"]
            case "note_added":
                verb = "note"
            case "journal_repaired":
                verb = "repair"
            case "setting_recorded" if event["key"] != AUTHORITY_CHANGED_AT.key:
                verb, about = "set", f"{event['key']}: {json.dumps(event['value'])}"
            case _:
                continue
        if "via" in event and event["via"] != "ci":
            note = joined("\n", *dict.fromkeys([event.get("note"), comment]))
            said = UserDecision(
                at=event["at"], verb=verb, segment=segment, about=about, note=note, via=event["via"]
            )
            yield {**said, "by": event["by"]} if "by" in event else said


class PlanReport(NamedTuple):
    overview: Overview
    user_decisions: list[UserDecision]

    @property
    def state(self) -> State:
        return self.overview.status.state


def read_report(store: Store) -> PlanReport:
    overview = read_overview(store)
    return PlanReport(overview, list(user_decisions(store.events()[: overview.status.seq])))


def ledger_counts(state: State) -> dict[str, int]:
    counts = sum((Counter(each.counts) for each in ledger.summaries(state)), Counter[str]())
    keys = (*get_args(Resolution), "undecided", "nit")
    return {"findings": counts.total(), **{key: counts[key] for key in keys}}


def report_json(report: PlanReport) -> dict[str, object]:
    overview, state = report.overview, report.state
    return {
        **status_json(overview),
        **code(state),
        "tests": tests(overview),
        "checks": [each.json() for each in latest_checks(state)],
        "verification": list(verifications(overview)),
        **ledger_json(state, left_out=True),
        "ledger_counts": ledger_counts(state),
        "worth_revisiting": [finding_json(each) for each in ledger.worth_revisiting(state)],
        "shepherd_decisions": [finding_json(each) for each in ledger.decided_by_shepherd(state)],
        "follow_ups": follow_ups(state),
        "questions": agent_questions(state),
        "user_decisions": report.user_decisions,
        "cost_by_role": {
            role: {"attempts": spent.steps, **spent.json()}
            for role, spent in usage.by_role(state).items()
        },
    }
