"""What a command says last: where the plan stands, and what to run next."""

import time
from collections import Counter
from pathlib import Path

from task_shepherd.briefs.wording import say
from task_shepherd.engine.state import START, State
from task_shepherd.runner.commands import command
from task_shepherd.runner.status import PlanStatus


def status_message(status: PlanStatus) -> str:
    plan, name = status.plan, status.name
    wait = command("wait", plan)
    if name == "ready":
        return say("turn.ready", next=command("next", plan), wait=wait)
    if name == "complete":
        return _complete(status)
    if status.activities:
        first = status.activities[0]
        since, seconds = time.strftime("%X", time.localtime(first.since)), time.time() - first.since
        return say(
            "turn.activity",
            plan=plan.name,
            since=since,
            seconds=seconds,
            doing=first.doing,
            wait=wait,
        )
    if status.requests:
        return _needs_user(status, wait)
    doing = "; ".join(act.doing or act.name for act in status.later.values())
    return say("turn.outside", plan=plan.name, doing=doing, wait=wait)


def state_json(status: PlanStatus) -> dict[str, object]:
    fields: dict[str, object] = {"state": status.name, "plan": str(status.plan.path)}
    if status.name == "complete":
        fields["outcome"] = status.outcome
    elif status.name != "ready":
        fields |= {"reason": status.reason, "requests": []}
    if status.requests:
        from task_shepherd.runner.request_text import request_json

        fields["requests"] = [request_json(status.plan, each) for each in status.requests]
    if status.activities:
        fields["running"] = [each._asdict() for each in status.activities]
    if worktree := status.state.worktree:
        fields |= {"worktree": worktree.root, "branch": worktree.branch}
    return fields


def endings(state: State, since: int, own_note: str = "") -> list[str]:
    """What the kinds that ended after that event have to tell, less the reader's own words."""
    notes = [
        f"{progress.id} ({progress.state}): {note}"
        for progress in state.progress.values()
        if progress.ended_seq > since and (note := progress.note.removesuffix(own_note).strip())
        if progress.id in state.plan.segments or progress.id == START.id
        if state.kind_name(progress.id) != "work"
    ]
    return [*notes, *_status_block(state, since)]


def _status_block(state: State, since: int) -> list[str]:
    ended = (progress for progress in state.progress.values() if progress.ended_seq > since)
    if not any(each.ticket.step.committed for progress in ended for each in progress.attempts):
        return []
    from task_shepherd.briefs.branch import status_text

    return [status_text(state)] if state.worktree and Path(state.worktree.root).exists() else []


def _needs_user(status: PlanStatus, wait: str) -> str:
    from task_shepherd.runner.request_text import describe_request

    plan = status.plan
    requests = "\n\n".join(describe_request(plan, each) for each in status.requests)
    text = say("turn.needs-user", plan=plan.name, state=status.name, requests=requests, wait=wait)
    return f"{text}\n{say('turn.push')}" if status.state.plan.unsupervised else text


def _complete(status: PlanStatus) -> str:
    plan, state = status.plan, status.state
    counts = Counter(state.progress[each].label for each in state.plan.segments)
    text = say(
        "turn.complete",
        plan=plan.name,
        outcome=status.outcome,
        counts=", ".join(f"{count} {what}" for what, count in counts.items()),
        report=command("report" if state.worktree else "status", plan),
    )
    from task_shepherd.engine.branch import has_work

    if not has_work(state):
        return text
    from task_shepherd.briefs.branch import branch_text

    return f"{text}\n{branch_text(plan, state)}"
