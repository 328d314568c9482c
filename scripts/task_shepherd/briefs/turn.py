"""What a command says last: where the plan stands, and what to run next."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Required, TypedDict

from task_shepherd.briefs.wording import say
from task_shepherd.engine.branch import has_work
from task_shepherd.engine.due import Facts
from task_shepherd.engine.events import as_json
from task_shepherd.engine.progress import SegmentProgress
from task_shepherd.engine.state import START, State
from task_shepherd.runner.commands import short_command
from task_shepherd.runner.status import PlanStatus
from task_shepherd.text import bullets


class RunningJson(TypedDict):
    segment: str
    reason: str
    doing: str
    since: float


class StateJson(TypedDict, total=False):
    state: Required[str]
    plan: Required[str]
    outcome: str
    reason: str
    requests: Sequence[Facts]
    running: list[RunningJson]
    worktree: str
    branch: str


def status_message(status: PlanStatus) -> str:
    name, wait = status.plan.name, short_command("wait", status.plan)
    if status.name == "ready":
        return say("turn.ready", next=short_command("next", status.plan), wait=wait)
    if status.name == "complete":
        return _complete(status)
    if status.activities:
        doing, began = status.activities[0].doing, status.activities[0].since
        since, age = time.strftime("%X", time.localtime(began)), time.time() - began
        return say("turn.activity", plan=name, since=since, seconds=age, doing=doing, wait=wait)
    if status.requests:
        return _needs_user(status, wait)
    doing = "; ".join(act.doing or act.name for act in status.later.values())
    return say("turn.outside", plan=name, doing=doing, wait=wait)


def state_json(status: PlanStatus) -> StateJson:
    fields: StateJson = {"state": status.name, "plan": str(status.plan.path)}
    if status.name == "complete":
        fields["outcome"] = status.outcome
    elif status.name != "ready":
        fields |= {"reason": status.reason, "requests": []}
    if status.requests:
        from task_shepherd.runner.request_text import request_json

        fields["requests"] = [request_json(status.plan, each) for each in status.requests]
    if status.activities:
        fields["running"] = [as_json(each, RunningJson) for each in status.activities]
    if worktree := status.state.worktree:
        fields |= {"worktree": worktree.root, "branch": worktree.branch}
    return fields


def endings(state: State, since: int, own_note: str = "") -> list[str]:
    """What the kinds that ended after that event have to tell, less the reader's own words."""
    notes = [
        f"{_ended(progress)}: {note}"
        for progress in state.progress.values()
        if progress.ended_seq > since and (note := _own_note(progress, own_note))
        if progress.id in state.plan.segments or progress.id == START.id
        # Plain work ends with its agent's own note, unless a merge or a review adds to that.
        if not (traits := state.traits(progress.id)).plain or traits.merges or traits.reviews
    ]
    return [*notes, *chore_news(state, since), *_status_block(state, since)]


def _ended(progress: SegmentProgress) -> str:
    if progress.id == START.id:
        return "Set-up"
    return f"{progress.id} ({'not run' if progress.was_idle else progress.state})"


def chore_news(state: State, since: int) -> list[str]:
    """What the final checks reopened or failed, and what became of unfinished changes."""
    news = []
    for progress in state.progress.values():
        ended = progress.ended_seq > since
        if progress.leftovers and ended:
            news.append(f"{progress.id} ({progress.state}): {progress.leftovers}")
        if ended and _failed_at_the_end(progress):
            news.append(say("turn.broke-again", segment=progress.id, why=_cause(progress.note)))
        elif (why := _reopened_for(progress)) and (not progress.ticket or since < state.told_seq):
            news.append(say("turn.broke", segment=progress.id, why=_cause(why)))
    return news


def _own_note(progress: SegmentProgress, known: str) -> str:
    """The segment's note, less what the reader wrote and what `chore_news` tells."""
    note = "" if _failed_at_the_end(progress) else progress.note
    return note.removesuffix(progress.leftovers).strip().removesuffix(known.strip()).strip()


def _failed_at_the_end(progress: SegmentProgress) -> bool:
    return progress.broke and progress.state == "failed" and _last_passed(progress)


def _reopened_for(progress: SegmentProgress) -> str:
    """Why the final checks reopened it, until an attempt to mend that has been judged."""
    if not progress.broke or progress.finished or not _last_passed(progress):
        return ""
    return next((each.text for each in reversed(progress.replies) if each.by == "runner"), "")


def _last_passed(progress: SegmentProgress) -> bool:
    return bool(progress.attempts) and progress.attempts[-1].outcome == "done"


def _cause(text: str) -> str:
    """Without the check's output, which the brief and the report have."""
    return "\n".join(text.splitlines()[:2])


def _status_block(state: State, since: int) -> list[str]:
    ended = (progress for progress in state.progress.values() if progress.ended_seq > since)
    if not any(each.ticket.step.committed for progress in ended for each in progress.attempts):
        return []
    from task_shepherd.briefs.branch import status_line

    return [status_line(state)] if state.worktree and Path(state.worktree.root).exists() else []


def _needs_user(status: PlanStatus, wait: str) -> str:
    from task_shepherd.runner.request_text import describe_request

    plan = status.plan
    requests = "\n\n".join(describe_request(plan, each, short_command) for each in status.requests)
    text = say("turn.needs-user", plan=plan.name, state=status.name, requests=requests, wait=wait)
    return f"{text}\n{say('turn.push')}" if status.state.plan.unsupervised else text


def _complete(status: PlanStatus) -> str:
    from task_shepherd.briefs.remarks import to_pass_on
    from task_shepherd.briefs.standing import account

    plan, state = status.plan, status.state
    text = say(
        "turn.complete",
        plan=plan.name,
        account=account(state),
        report=short_command("report" if state.worktree else "status", plan),
    )
    if remarks := to_pass_on(state):
        text += f"\n{say('turn.pass-on', remarks=bullets(remarks))}"
        from task_shepherd.briefs.way_back import way_back

        text += "".join(f"\n{does} {line}" for does, line in way_back(status))
    if not has_work(state):
        return text
    from task_shepherd.briefs.branch import branch_text

    return f"{text}\n{branch_text(plan, state)}"
