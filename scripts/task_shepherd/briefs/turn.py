"""What a command says last: where the plan stands, and what to run next."""

import time
from collections import Counter
from pathlib import Path

from task_shepherd.briefs.commands import command
from task_shepherd.briefs.words import say
from task_shepherd.engine.state import OPENING, State
from task_shepherd.runner.situation import Situation


def standing(situation: Situation) -> str:
    plan, name = situation.plan, situation.name
    wait = command("wait", plan)
    if name == "ready":
        return say("turn.ready", next=command("next", plan), wait=wait)
    if name == "complete":
        return _complete(situation)
    if situation.activities:
        first = situation.activities[0]
        since, seconds = time.strftime("%X", time.localtime(first.since)), time.time() - first.since
        return say(
            "turn.activity",
            plan=plan.name,
            since=since,
            seconds=seconds,
            doing=first.doing,
            wait=wait,
        )
    if situation.requests:
        return _needs_user(situation, wait)
    doing = "; ".join(act.doing or act.name for act in situation.later.values())
    return say("turn.outside", plan=plan.name, doing=doing, wait=wait)


def standing_json(situation: Situation) -> dict[str, object]:
    fields: dict[str, object] = {"state": situation.name, "plan": str(situation.plan.path)}
    if situation.name == "complete":
        fields["outcome"] = situation.outcome
    elif situation.name != "ready":
        fields |= {"reason": situation.reason, "requests": []}
    if situation.requests:
        from task_shepherd.briefs.requests import request_json

        fields["requests"] = [request_json(situation.plan, each) for each in situation.requests]
    if situation.activities:
        fields["running"] = [each._asdict() for each in situation.activities]
    if worktree := situation.state.worktree:
        fields |= {"worktree": worktree.root, "branch": worktree.branch}
    return fields


def endings(state: State, since: int, own_note: str = "") -> list[str]:
    """What the kinds that ended after that event have to tell, less the reader's own words."""
    notes = [
        f"{run.id} ({run.state}): {note}"
        for run in state.runs.values()
        if run.ended_seq > since and (note := run.note.removesuffix(own_note).strip())
        if run.id in state.plan.segments or run.id == OPENING.id
        if state.kind_name(run.id) != "work"
    ]
    return [*notes, *_status_block(state, since)]


def _status_block(state: State, since: int) -> list[str]:
    ended = (run for run in state.runs.values() if run.ended_seq > since)
    if not any(each.ticket.step.committed for run in ended for each in run.attempts):
        return []
    from task_shepherd.briefs.status_block import status_text

    return [status_text(state)] if state.worktree and Path(state.worktree.root).exists() else []


def _needs_user(situation: Situation, wait: str) -> str:
    from task_shepherd.briefs.requests import describe_request

    plan = situation.plan
    requests = "\n\n".join(describe_request(plan, each) for each in situation.requests)
    text = say(
        "turn.needs-user", plan=plan.name, state=situation.name, requests=requests, wait=wait
    )
    return f"{text}\n{say('turn.push')}" if situation.state.plan.unsupervised else text


def _complete(situation: Situation) -> str:
    plan, state = situation.plan, situation.state
    counts = Counter(state.run(each).standing for each in state.plan.segments)
    text = say(
        "turn.complete",
        plan=plan.name,
        outcome=situation.outcome,
        counts=", ".join(f"{count} {what}" for what, count in counts.items()),
        report=command("report" if state.worktree else "status", plan),
    )
    from task_shepherd.engine.branch import has_work

    if not has_work(state):
        return text
    from task_shepherd.briefs.status_block import branch_text

    return f"{text}\n{branch_text(plan, state)}"
