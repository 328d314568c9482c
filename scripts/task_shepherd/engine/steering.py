"""Changing course: reopening a segment, setting later work aside, replies and notes."""

from collections.abc import Sequence

from task_shepherd.engine import items, order, revisions
from task_shepherd.engine.due import PLAN_WORKSPACE, workspace_of
from task_shepherd.engine.events import AttemptOutcome, StaleChoice, WorkUndone
from task_shepherd.engine.progress import SegmentProgress
from task_shepherd.engine.records import Attempt, Reply
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput

_UNSPENT: tuple[AttemptOutcome, ...] = ("done", "suspended")
MOST_NOTES = 20
MOST_CHARACTERS = 500


def reopen(state: State, reply: Reply, later: StaleChoice = "ask") -> None:
    """Reopen the reply's segment. `later` is for the segments that were done after it."""
    mark_stale(state, order.descendants(state.plan, [reply.segment]), later)
    for each, progress in state.progress.items():
        if order.is_running(state, each) and not order.can_overlap(state, each, reply.segment):
            suspend(state, progress)
    redo(state, reply.segment)
    add_reply(state, reply)
    if every := state.items.get(reply.segment):
        left = [each for each in every if state.progress[each].state != "done"]
        retry_items(
            state, reply.segment, items.failed(state, reply.segment) or left or every, reply.text
        )


def retry_items(state: State, segment_id: str, ids: Sequence[str], note: str) -> None:
    """Put items back in their queue with the user's words, and their segment behind them."""
    for each in (*ids, segment_id):
        redo(state, each)
        state.suspended.discard(each)
        state.progress[each].state = "pending"
    for each in ids if note else ():
        state.progress[each].replies.append(Reply(each, "user", note))


def revise(state: State, revision: revisions.Revision) -> None:
    """Add to the task, and have whatever judged or delivered the work do so again."""
    revisions.add(state, revision)
    state.told_seq = state.seq
    task = state.progress[revision.segment]
    if task.state == "pending":
        return
    later = order.descendants(state.plan, [task.id])
    for progress in state.progress.values():
        other = progress is not task and order.is_running(state, progress.id)
        if other and (progress.id in later or not order.can_overlap(state, progress.id, task.id)):
            suspend(state, progress)
        if progress.id in later and (progress.begun or progress.state == "done"):
            _revisit(state, progress, revision)
    if task.state == "active":
        # An open ticket is left to its agent, and the step for the revision follows it.
        task.start_afresh()
    else:
        _make_active(state, task)


def judge_again(state: State, segment_ids: set[str]) -> None:
    """Repeat those of these segments that have begun, since the work under them has changed."""
    for progress in state.progress.values():
        if progress.id in segment_ids and (progress.begun or progress.state == "done"):
            if order.is_running(state, progress.id):
                suspend(state, progress)
            _revisit(state, progress, None)


def _revisit(state: State, progress: SegmentProgress, revision: revisions.Revision | None) -> None:
    traits = state.traits(progress.id)
    if (traits.authors or traits.plans) and not traits.reviews:
        mark_stale(state, {progress.id}, "recheck")
        if revision:
            progress.replies.append(Reply(revision.segment, "user", revision.text))
    elif not (traits.follows and progress.state == "active"):
        _make_active(state, progress)
        progress.acting = progress.failed_action = progress.note = ""
        state.kind(progress.id).revised()
        if traits.reviews and progress.attempts:
            revisions.owe_a_round(state, progress)


def pass_on(state: State, reply: Reply) -> None:
    """Show the reply to later work too, which must not undo the change of mind to pass checks."""
    later = order.descendants(state.plan, [reply.segment]) if reply.text else set()
    for progress in state.progress.values():
        if progress.id in later and progress.attempts:
            progress.replies.append(reply)


def mark_stale(state: State, segment_ids: set[str], choice: StaleChoice) -> None:
    for progress in state.progress.values():
        if progress.id in segment_ids and progress.state == "done" and not progress.imported:
            if progress.id in state.foreach:
                # It has no work of its own to go stale, and only looks at its items again.
                retry_items(state, progress.id, (), "")
            elif choice == "redo":
                redo(state, progress.id)
            else:
                progress.stale = choice


def redo(state: State, segment_id: str) -> None:
    _make_active(state, state.progress[segment_id])
    state.kind(segment_id).reopen()


def _make_active(state: State, progress: SegmentProgress) -> None:
    if progress.state in ("failed", "skipped"):
        # It says why the segment ended, which a new go must not inherit.
        progress.note = ""
    progress.state, progress.stale, progress.imported = "active", None, False
    progress.begun = True
    state.suspended.add(progress.id)
    progress.start_afresh()


def undo(state: State, event: WorkUndone) -> None:
    """Make segments pending again, now that their work has been taken out."""
    for segment_id in event["segments"]:
        progress = state.progress[segment_id]
        suspend(state, progress)
        redo(state, segment_id)
        state.suspended.discard(segment_id)
        progress.state, progress.undone = "pending", len(progress.attempts)
        progress.checks, progress.note, progress.replies, progress.leftovers = (), "", [], ""
        progress.checked_start, progress.approved_gate, progress.broke = "", "", False
        progress.waiver = progress.acting = progress.failed_action = ""
        progress.forgiven_needs, progress.was_idle = (), False
        for record in progress.steps.values():
            record.baseline = None
        state.forget_snapshot(workspace_of(segment_id))
        if state.traits(segment_id).reviews:
            # Its findings, and any round under way, were about work that is gone.
            state.forget_kind(segment_id)
    for progress in state.progress.values():
        sent_back = any(reply.by == "runner" for reply in progress.replies)
        if sent_back and progress.attempts[-1].outcome in _UNSPENT:
            # The undone work may be what broke its check, so the final tree is checked again.
            suspend(state, progress)
            state.suspended.discard(progress.id)
            progress.state, progress.broke, progress.replies = "done", False, []
    state.unchecked_work = state.any_proves
    add_reply(state, Reply(event["segments"][0], "user", event.get("note", "")))
    for progress in state.progress.values():
        for record in progress.steps.values():
            if record.baseline and record.baseline.workspace == PLAN_WORKSPACE:
                record.baseline.accepted.update(event.get("files", {}))
    state.forget_snapshot(PLAN_WORKSPACE)
    state.last_content = ""
    if state.leftovers and state.leftovers[0] in event["segments"]:
        state.leftovers = None
    if state.worktree:
        state.move_branch(PLAN_WORKSPACE, event.get("head", ""))


def suspend(state: State, progress: SegmentProgress) -> None:
    """Close the open ticket at no cost. The segment goes on when its turn comes again."""
    state.suspended.add(progress.id)
    if progress.ticket:
        progress.attempts.append(Attempt(progress.ticket, state.updated_at, "suspended"))
        # What the step left is unknown, and its own guards will judge it.
        state.last_snapshots.pop(progress.ticket.step.workspace, None)
        progress.ticket = None
    if progress.hold and progress.hold.reason == "failed":
        progress.start_afresh()


def add_reply(state: State, reply: Reply) -> None:
    if reply.text:
        state.progress[reply.segment].replies.append(reply)
        state.replies.append(reply)


def check_room_for_note(state: State, text: str) -> None:
    if not text.strip():
        raise BadInput("A note needs some text.")
    if len(text) > MOST_CHARACTERS:
        raise BadInput(
            f"Every later brief carries a note, so its limit is {MOST_CHARACTERS} characters, "
            f"and this one has {len(text)}. Shorten it, or point to a file."
        )
    if len(state.notes) >= MOST_NOTES:
        raise BadInput(
            f"The plan has its limit of {MOST_NOTES} notes. "
            "The user can drop one with `shepherd note PLAN --drop ID`."
        )
