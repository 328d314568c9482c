"""State is a fold over the journal's events. `HANDLERS` lists every type of event."""

from collections.abc import Callable

from task_shepherd.engine import answers, order, steering, tickets
from task_shepherd.engine.due import PLAN_WORKSPACE
from task_shepherd.engine.events import Event
from task_shepherd.engine.records import AgentRun, CheckRecord, Hold, Outcome, Reply, TreeRecord
from task_shepherd.engine.state import OPENING, Baseline, State

RECHECK = "recheck"


def apply(state: State, event: Event) -> None:
    state.seq, state.updated_at = event["seq"], event["at"]
    HANDLERS[event["type"]](state, event)


def _plan_started(state: State, event: Event) -> None:
    state.started_at, state.start_commit = event["at"], event.get("commit", "")
    _plan_changed(state, event)


def _plan_changed(state: State, event: Event) -> None:
    kinds = {each: state.kind_name(each) for each in state.runs if each in state.plan.segments}
    started = {each for each in kinds if state.runs[each].state != "pending"}
    state.files = event["files"]
    # A segment that has begun stays where its work is.
    state.side_by_side = (state.side_by_side & started) | (
        frozenset(event.get("side_by_side", ())) - started
    )
    state.accept(event["document"])
    for segment_id, kind in kinds.items():
        if segment_id not in state.plan.segments:
            steering.suspend(state, state.runs[segment_id])
        elif kind != state.kind_name(segment_id):
            steering.suspend(state, state.runs[segment_id])
            state.runs[segment_id].kind = None
    if state.finished(OPENING.id) and state.worktree is None:
        # The edit may call for a worktree.
        steering.redo(state, OPENING.id)
    edited = {each for each in event.get("edited", ()) if state.finished(each)}
    if edited:
        steering.mark_stale(state, edited | order.descendants(state.plan, edited), "ask")


def _segment_ended(state: State, event: Event) -> None:
    run = state.run(event["segment"])
    if run.ticket:
        steering.suspend(state, run)
    run.state, run.note = event["state"], event.get("note", run.note)
    run.ended_seq = event["seq"]
    run.hold, run.stale, run.acting = None, "", ""
    state.suspended.discard(run.id)
    if run.state != "done":
        tickets.accept_leftovers(state, run)
        for record in run.steps.values():
            record.baseline = None


def _segment_suspended(state: State, event: Event) -> None:
    steering.suspend(state, state.run(event["segment"]))


def _segment_reopened(state: State, event: Event) -> None:
    reply = Reply(event["segment"], "user", event.get("note", ""))
    steering.reopen(state, reply, event["later"])
    steering.pass_on(state, reply)


def _action_started(state: State, event: Event) -> None:
    tickets.activate(state, event["segment"]).acting = event["name"]


def _action_ended(state: State, event: Event) -> None:
    run, data = state.run(event["segment"]), event.get("data", {})
    run.acting, run.failed_action = "", event["name"] if "error" in event else ""
    if "tree" in event:
        state.resting[PLAN_WORKSPACE] = Baseline(PLAN_WORKSPACE, event["tree"])
    if "moved" in event:
        tickets.accept_files(state, PLAN_WORKSPACE, event["moved"])
        tickets.outdate_readers(state, PLAN_WORKSPACE)
    if "error" in event:
        run.hold = Hold("action", event["error"])
    elif event["name"] != RECHECK:
        state.kind(run.id).acted(Outcome(event["name"], event.get("args", {}), data, event["at"]))
    elif data["passed"]:
        run.stale = ""
    else:
        steering.redo(state, run.id)


def _checks_ran(state: State, event: Event) -> None:
    checks = [CheckRecord(**check) for check in event["checks"]]
    tickets.note_checks(state, state.run(event["segment"]), checks, event)


def _tree_seen(state: State, event: Event) -> None:
    state.trees[event["id"]] = TreeRecord(
        event.get("head", ""), event.get("parent", ""), event.get("files", {}), event.get("rules")
    )


def _note_added(state: State, event: Event) -> None:
    tickets.add_note(state, event["note"], "user")


def _note_dropped(state: State, event: Event) -> None:
    state.notes = [note for note in state.notes if note.id != event["id"]]


def _setting_recorded(state: State, event: Event) -> None:
    state.settings[event["key"]] = event["value"]


def _agent_ran(state: State, event: Event) -> None:
    state.agent_runs.append(AgentRun(**event["run"]))


def _user_notified(state: State, event: Event) -> None:
    state.notified = set(event.get("requests", ()))


HANDLERS: dict[str, Callable[[State, Event], None]] = {
    "plan_started": _plan_started,
    "plan_changed": _plan_changed,
    "ticket_begun": tickets.begun,
    "ticket_claimed": tickets.claimed,
    "ticket_closed": tickets.closed,
    "segment_ended": _segment_ended,
    "segment_suspended": _segment_suspended,
    "segment_reopened": _segment_reopened,
    "user_answered": answers.answered,
    "user_notified": _user_notified,
    "action_started": _action_started,
    "action_ended": _action_ended,
    "checks_ran": _checks_ran,
    "tree_seen": _tree_seen,
    "note_added": _note_added,
    "note_dropped": _note_dropped,
    "setting_recorded": _setting_recorded,
    "agent_ran": _agent_ran,
    "journal_repaired": lambda _state, _event: None,
}
