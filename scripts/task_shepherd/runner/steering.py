"""The user's commands that answer no request: skip, reopen, notes and settings."""

from task_shepherd.engine import items, order, steering
from task_shepherd.engine.events import SegmentEnded, StaleChoice
from task_shepherd.engine.names import Setting, Value
from task_shepherd.engine.state import START, State
from task_shepherd.errors import BadInput, NotNow
from task_shepherd.runner.store import Store
from task_shepherd.runner.user import Speaker


def skip(store: Store, segment: str | None, user: Speaker) -> str:
    with store.transaction() as transaction:
        state = transaction.state
        segment = _known(state, segment) if segment else _current(state)
        # A failed item is still to be settled while its segment waits.
        owner = state.segment(segment).item_of
        unsettled = owner and not state.finished(owner) and segment in items.failed(state, owner)
        if state.finished(segment) and not unsettled:
            raise NotNow(f"{segment} is already {state.progress[segment].state}.")
        note = user.note or "Skipped."
        transaction.record(
            {
                "type": "user_answered",
                "segment": segment,
                "verb": "skip",
                "reason": "skip",
                "note": user.note,
                "via": user.via,
                "by": user.by,
            },
            *(
                SegmentEnded(type="segment_ended", segment=each, state="skipped", note=note)
                for each in state.with_items(segment)
                if unsettled or not state.finished(each)
            ),
        )
    return segment


def reopen(store: Store, segment: str, later: StaleChoice, user: Speaker) -> None:
    with store.transaction() as transaction:
        progress = transaction.state.progress[_known(transaction.state, segment)]
        if not (progress.finished or progress.stale):
            steer = "revise" if transaction.state.traits(segment).task else "note"
            raise NotNow(
                f"{segment} is not finished, so it cannot reopen. Use `{steer}` to steer it."
            )
        transaction.record(
            {
                "type": "segment_reopened",
                "segment": segment,
                "later": later,
                "note": user.note,
                "via": user.via,
            }
        )


def add_note(store: Store, user: Speaker) -> None:
    with store.transaction() as transaction:
        steering.check_room_for_note(transaction.state, user.note)
        transaction.record({"type": "note_added", "note": user.note, "via": user.via})


def drop_note(store: Store, note_id: int, user: Speaker) -> None:
    with store.transaction() as transaction:
        if all(note.id != note_id for note in transaction.state.notes):
            raise BadInput(f"There is no note {note_id}. `shepherd note PLAN --list` shows them.")
        transaction.record({"type": "note_dropped", "id": note_id, "via": user.via})


def record_setting(store: Store, setting: Setting[Value], value: Value, user: Speaker) -> None:
    store.record(
        {
            "type": "setting_recorded",
            "key": setting.key,
            "value": value,
            "note": user.note,
            "via": user.via,
        }
    )


def _known(state: State, segment: str) -> str:
    if segment not in state.plan.segments:
        from difflib import get_close_matches

        for each in state.plan.segments.values():
            if len(each.items) > 1 and segment in (f"{each.item_of}/{i}" for i in each.items):
                raise BadInput(
                    f"{segment} is in the batch {each.id}. Name that. Its items become segments "
                    "of their own if it fails or is blocked."
                )
        close = get_close_matches(segment, state.plan.segments, n=1)
        hint = f"Did you mean {close[0]}?" if close else "`shepherd status` lists them."
        raise BadInput(f"The plan has no segment {segment}. {hint}")
    return segment


def _current(state: State) -> str:
    workable = [each for each in order.workable(state) if each != START.id]
    held = [each for each in workable if state.progress[each].hold]
    candidates = held or [each for each in workable if order.is_running(state, each)] or workable
    if not candidates:
        raise NotNow("No segment is due, so there is none to skip. Name one.")
    if len(candidates) > 1:
        raise BadInput(f"Name the segment to skip: {', '.join(candidates[:20])}.")
    return candidates[0]
