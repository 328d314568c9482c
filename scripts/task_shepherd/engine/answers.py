"""Replaying the user's answers. The core's own requests end here; the rest go to the kind."""

from collections.abc import Sequence
from typing import TypedDict

from task_shepherd.engine import revisions, stack, steering, tickets
from task_shepherd.engine.events import Files, UserAnswered
from task_shepherd.engine.names import Nothing, Question
from task_shepherd.engine.progress import SegmentProgress
from task_shepherd.engine.records import Answer, Hold, Reply
from task_shepherd.engine.requests import GATE, NEEDS, PLAN_EDIT, PROTECTED, STALE
from task_shepherd.engine.state import START, State


class WaiverFacts(TypedDict, total=False):
    failures: Sequence[str]
    # The stray changes that the user accepts as someone else's, and where they are.
    files: Files
    workspace: str


WAIVER: Question[WaiverFacts, Nothing] = Question("waiver", ("waive",))


def answered(state: State, event: UserAnswered) -> None:
    state.told_seq = event["seq"]
    answer = Answer(
        event["verb"],
        event.get("note", ""),
        event["via"],
        event["at"],
        event.get("reason", ""),
        event.get("facts", {}),
        event.get("reading", {}),
        event.get("comment", ""),
    )
    if answer.verb == "waive":
        state.progress[event["segment"]].waiver = answer.note
        facts = WAIVER.facts(answer)
        if files := facts.get("files"):
            _accept(state, facts["workspace"], files)
    if event.get("to_kind"):
        _tell_kind(state, tickets.activate(state, event["segment"]), answer)
    elif answer.verb == "decline" and (PLAN_EDIT.matches(answer) or PROTECTED.matches(answer)):
        state.declined.add(event["request"])
    elif not PLAN_EDIT.matches(answer) and answer.verb != "skip":
        _settle(state, state.progress[event["segment"]], answer)


def is_about_setup(segment_id: str, reason: str) -> bool:
    """Whether the answer is to a failure in getting ready, whose note is no word on the task."""
    return segment_id == START.id and reason == "action"


def _accept(state: State, workspace: str, files: Files) -> None:
    if last := state.last_snapshots.get(workspace):
        last.accepted.update(files)
    tickets.accept_files(state, workspace, files)


def _tell_kind(state: State, progress: SegmentProgress, answer: Answer) -> None:
    if answer.verb == "stop":
        steering.suspend(state, progress)
        progress.start_afresh()
        revisions.settle_round(state, progress)
    state.kind(progress.id).answered(answer)


def _settle(state: State, progress: SegmentProgress, answer: Answer) -> None:
    """Apply an answer to one of the core's requests, and pass its words on to the next step."""
    asked, hold = "", progress.hold
    if STALE.matches(answer):
        segments, choice = STALE.facts(answer)["segments"], STALE.reading(answer)["choice"]
        steering.mark_stale(state, set(segments), choice)
        return
    if stack.STACKED.matches(answer):
        stack.part(state, stack.STACKED.reading(answer)["choice"])
        return
    if GATE.matches(answer):
        asked = GATE.facts(answer)["gate"]
        if answer.verb != "approve":
            progress.hold = Hold("declined", "\n".join(filter(None, [asked, answer.note])))
            return
        progress.approved_gate = asked
    elif NEEDS.matches(answer):
        progress.forgiven_needs = tuple(NEEDS.facts(answer)["needs"])
    elif PROTECTED.matches(answer):
        facts = PROTECTED.facts(answer)
        _accept(state, facts["workspace"], facts["files"])
        asked = f"Accept the change to {', '.join(facts['files'])}?"
    else:
        asked = hold.text if hold and hold.is_question else ""
        progress.start_afresh()
        if is_about_setup(progress.id, answer.reason):
            return
    steering.add_reply(state, Reply(progress.id, "user", answer.note, asked))
