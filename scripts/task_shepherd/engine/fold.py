"""Replaying events onto the state. It is deterministic, and changes `State` in place for speed."""

from typing import assert_never

from task_shepherd.engine import (
    answers,
    arrival,
    chores,
    driving,
    items,
    order,
    revisions,
    stack,
    steering,
    tickets,
)
from task_shepherd.engine.due import PLAN_WORKSPACE
from task_shepherd.engine.events import (
    ActionEnded,
    PlanChanged,
    PlanStarted,
    SegmentEnded,
    StoredEvent,
)
from task_shepherd.engine.names import PLAN_EDITION
from task_shepherd.engine.progress import Baseline, SegmentProgress
from task_shepherd.engine.records import AgentRun, Hold, Outcome, Reply, TreeRecord
from task_shepherd.engine.state import START, State

_ROUTINE = {"ticket_begun", "ticket_claimed", "tree_seen", "agent_ran"}


def apply(state: State, event: StoredEvent) -> None:
    state.seq, state.updated_at = event["seq"], event["at"]
    if event["type"] not in _ROUTINE:
        state.news_seq = state.seq
    if state.driver:
        state.driver = driving.after(state.driver, event)
    match event["type"]:
        case "ticket_begun":
            tickets.begun(state, event)
        case "ticket_closed":
            tickets.closed(state, event)
        case "segment_ended":
            _segment_ended(state, event)
        case "ticket_claimed":
            tickets.claimed(state, event)
        case "plan_started":
            state.started_at, state.start_commit = event["at"], event.get("commit", "")
            PLAN_EDITION.put(state, event.get("edition", 1))
            _plan_changed(state, event)
        case "plan_changed":
            _plan_changed(state, event)
            if edited := {each for each in event.get("edited", ()) if state.finished(each)}:
                steering.mark_stale(state, edited | order.descendants(state.plan, edited), "ask")
        case "plan_edited":
            from task_shepherd.engine.plan_difference import whole

            apply(state, whole(state, event))
        case "segment_suspended":
            steering.suspend(state, state.progress[event["segment"]])
        case "segment_reopened" if event.get("revises"):
            steering.revise(state, revisions.Revision(event["segment"], event["note"]))
        case "segment_reopened":
            reply = Reply(event["segment"], "user", event.get("note", ""))
            steering.reopen(state, reply, event["later"])
            steering.pass_on(state, reply)
        case "work_undone":
            steering.undo(state, event)
        case "user_answered":
            answers.answered(state, event)
        case "user_notified":
            state.notified = set(event.get("requests", ()))
        case "action_started":
            progress = state.progress[event["segment"]]
            # A chore is only recorded under a segment, and does not begin it.
            if event["name"] != chores.CHECK_FINAL.name:
                tickets.activate(state, progress.id)
            progress.acting = event["name"]
        case "action_ended":
            _action_ended(state, event)
        case "checks_ran":
            tickets.note_checks(state, state.progress[event["segment"]], event)
        case "tree_seen":
            head, parent, git = event.get("head", ""), event.get("parent", ""), event.get("git", "")
            record = TreeRecord(head, parent, event.get("files", {}), event.get("rules"), git)
            state.trees[event["id"]] = record
        case "note_added":
            tickets.add_note(state, event["note"], "user")
        case "note_dropped":
            state.notes = [note for note in state.notes if note.id != event["id"]]
        case "setting_recorded":
            state.settings[event["key"]] = event["value"]
            if event["key"] == items.APART.key:
                _place_work(state)
        case "lower_seen":
            stack.noticed(state, event["lower"])
        case "agent_ran":
            state.agent_runs.append(AgentRun(**event["run"]))
        case "driver_started":
            state.driver = driving.started(event)
        case "driver_stopped":
            state.driver = driving.stopped(state.driver, event)
        case "arrived":
            arrival.arrived(state, event)
        case "journal_repaired":
            pass
        case _:
            assert_never(event)


def _plan_changed(state: State, event: PlanStarted | PlanChanged) -> None:
    kinds = {each: state.kind_name(each) for each in state.plan.segments}
    started = {each for each in kinds if state.progress[each].state != "pending"}
    state.files = event["files"]
    # A segment that has begun stays where its work is.
    proposed = frozenset(event.get("side_by_side", ()))
    # Items are placed below.
    started.update(each for made in state.lists.values() for each in made.batches)
    state.side_by_side = (state.side_by_side & started) | (proposed - started)
    state.accept(event["document"])
    for segment_id, kind in kinds.items():
        if segment_id not in state.plan.segments:
            steering.suspend(state, state.progress[segment_id])
        elif kind != state.kind_name(segment_id):
            steering.suspend(state, state.progress[segment_id])
            state.forget_kind(segment_id)
    for segment_id in state.foreach:
        if segment_id not in state.items:
            steering.mark_stale(state, {segment_id}, "redo")
    _place_work(state)


def _place_work(state: State) -> None:
    items.place(state)
    if state.finished(START.id) and state.worktree is None:
        # The change may call for a worktree.
        steering.redo(state, START.id)


def _segment_ended(state: State, event: SegmentEnded) -> None:
    progress = state.progress[event["segment"]]
    if progress.ticket:
        steering.suspend(state, progress)
    if revisions.settle_round(state, progress) and event["state"] == "done":
        # The round that a revision interrupted has ended it, and no reviewer has seen the new work.
        steering.redo(state, progress.id)
        return
    progress.state, progress.note = event["state"], event.get("note", progress.note)
    progress.ended_seq = event["seq"]
    progress.hold, progress.stale, progress.acting = None, None, ""
    state.suspended.discard(progress.id)
    if progress.state == "done":
        progress.leftovers = ""
    else:
        tickets.accept_leftovers(state, progress)
        _note_leftovers(state, progress)
        for record in progress.steps.values():
            record.baseline = None
    if progress.state == "failed":
        items.note_failure(state, progress.id)
    items.split_failed_batches(state)


def _note_leftovers(state: State, progress: SegmentProgress) -> None:
    step = progress.attempts[-1].ticket.step if progress.attempts else None
    baseline = progress.step(step.id).baseline if step else None
    # Only a checkpoint that holds content can be gone back to.
    if (
        step
        and baseline
        and baseline.workspace == PLAN_WORKSPACE
        and state.trees[baseline.tree].git
    ):
        state.leftovers = progress.id, baseline.tree, step.committed


def _action_ended(state: State, event: ActionEnded) -> None:
    progress, error = state.progress[event["segment"]], event.get("error")
    outcome = Outcome(event["name"], event.get("args", {}), event.get("data", {}), event["at"])
    progress.acting, progress.failed_action = "", outcome.name if error else ""
    if tree := event.get("tree"):
        state.last_snapshots[PLAN_WORKSPACE] = Baseline(PLAN_WORKSPACE, tree)
    if moved := event.get("moved"):
        tickets.accept_files(state, PLAN_WORKSPACE, moved)
        tickets.outdate_readers(state, PLAN_WORKSPACE)
    if error:
        progress.hold = Hold("action", error)
    elif not chores.acted(state, progress, outcome):
        state.kind(progress.id).acted(outcome)
