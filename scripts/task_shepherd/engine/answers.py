"""Folding the user's answers. The engine's own requests end here; the rest go to the kind."""

from collections.abc import Callable

from task_shepherd.engine import steering, tickets
from task_shepherd.engine.events import Event
from task_shepherd.engine.records import Answer, Hold, Reply
from task_shepherd.engine.state import Run, State


def answered(state: State, event: Event) -> None:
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
        state.run(event["segment"]).waiver = answer.note
    if event.get("to_kind"):
        _tell_kind(state, tickets.activate(state, event["segment"]), answer)
    elif answer.reason in ("plan-edit", "protected") and answer.verb == "decline":
        state.declined.add(event["request"])
    elif answer.reason not in ("plan-edit", "skip"):
        _HANDLERS.get(answer.reason, _resume)(state, state.run(event["segment"]), answer)


def _tell_kind(state: State, run: Run, answer: Answer) -> None:
    if answer.verb == "stop":
        steering.suspend(state, run)
        run.start_afresh()
    state.kind(run.id).answered(answer)


def _gate(state: State, run: Run, answer: Answer) -> None:
    gate = answer.facts["gate"]
    if answer.verb == "approve":
        run.approved_gate = gate
        steering.add_reply(state, Reply(run.id, "user", answer.note, gate))
    else:
        run.hold = Hold("declined", "\n".join(filter(None, [gate, answer.note])))


def _needs(state: State, run: Run, answer: Answer) -> None:
    run.forgiven_needs = tuple(answer.facts["needs"])
    steering.add_reply(state, Reply(run.id, "user", answer.note))


def _stale(state: State, run: Run, answer: Answer) -> None:
    steering.mark_stale(state, set(answer.facts["segments"]), answer.reading["choice"])


def _protected(state: State, run: Run, answer: Answer) -> None:
    workspace, files = answer.facts["workspace"], answer.facts["files"]
    state.resting[workspace].accepted.update(files)
    tickets.accept_files(state, workspace, files)
    question = f"Accept the change to {', '.join(files)}?"
    steering.add_reply(state, Reply(run.id, "user", answer.note, question))


def _resume(state: State, run: Run, answer: Answer) -> None:
    asked = run.hold.text if run.hold and run.hold.reason in ("blocked", "question") else ""
    steering.add_reply(state, Reply(run.id, "user", answer.note, asked))
    run.start_afresh()


_HANDLERS: dict[str, Callable[[State, Run, Answer], None]] = {
    "gate": _gate,
    "needs": _needs,
    "stale": _stale,
    "protected": _protected,
}
