"""Follow-ups: what agents saw outside their task, and left for later."""

from collections.abc import Iterator, Mapping
from typing import TypedDict

from task_shepherd.engine.records import Attempt
from task_shepherd.engine.state import State
from task_shepherd.text import one_line

KEY = "follow_ups"
_LONGEST_TITLE = 250


class FollowUp(TypedDict):
    # As in `follow-up:2`. They are numbered in the order in which they came, so a name lasts.
    id: str
    title: str
    body: str
    # A file and perhaps a line. Empty if none was given.
    place: str
    segment: str
    ticket: str


def follow_ups(state: State) -> list[FollowUp]:
    """Each one once. What an agent saw holds even if its attempt was refused or undone."""
    telling = (each for each in state.attempts if KEY in each.result)
    found: dict[tuple[str, str], FollowUp] = {}
    for attempt in sorted(telling, key=lambda each: each.closed_at):
        for title, body, place in _given(attempt):
            new = FollowUp(
                id=f"follow-up:{len(found) + 1}",
                title=title,
                body=body,
                place=place,
                segment=attempt.ticket.segment,
                ticket=attempt.ticket.id,
            )
            known = found.setdefault((title.casefold(), place), new)
            if body not in known["body"]:
                known["body"] = f"{known['body']}\n\n{body}".strip()
    return list(found.values())


def _given(attempt: Attempt) -> Iterator[tuple[str, str, str]]:
    """The first release took anything under this key, so no shape is relied on."""
    items = attempt.result[KEY]
    for item in items if isinstance(items, list) else [items] if items else []:
        fields = item if isinstance(item, Mapping) else {"title": item}
        first, _, rest = str(fields.get("title", item)).strip().partition("\n")
        whole = first if len(first) > _LONGEST_TITLE else ""
        body = "\n".join([whole, rest, str(fields.get("body", ""))]).strip()
        place = ":".join(str(fields[key]) for key in ("file", "line") if fields.get(key))
        yield one_line(first)[:_LONGEST_TITLE], body, one_line(place)
