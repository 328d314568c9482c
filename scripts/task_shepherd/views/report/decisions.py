"""What the user has said to a plan. The state keeps only the effects, so these come from events."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from task_shepherd.engine.events import Event
from task_shepherd.kinds.pulls.model.follow_names import AUTHORITY_CHANGED_AT

_VERBS = {
    "segment_reopened": "reopen",
    "note_added": "note",
    "journal_repaired": "repair",
    "setting_recorded": "set",
}


class UserDecision(NamedTuple):
    at: float
    verb: str
    segment: str
    # The reason of the request that it answered, or a setting and its value.
    about: str
    note: str
    # terminal or relayed
    via: str


def user_decisions(events: Sequence[Event]) -> list[UserDecision]:
    return [
        UserDecision(
            event["at"],
            event.get("verb") or _VERBS[event["type"]],
            event.get("segment", ""),
            f"{event['key']}: {json.dumps(event['value'])}"
            if "key" in event
            else event.get("reason", ""),
            "\n".join(filter(None, [event.get("note"), event.get("comment")])),
            event["via"],
        )
        for event in events
        if "via" in event and event["type"] in ("user_answered", *_VERBS)
        if event.get("key") != AUTHORITY_CHANGED_AT.key
    ]
