"""The object with which an agent says how its step ended."""

import json
import re
from typing import Any, NamedTuple

from task_shepherd.agents.fields import Fields

STATUSES = ("done", "error", "blocked")
_LIMIT = 2 * 2**20  # a note and a result, of 1 MB each
# Not the value of a key or the start of a list: that is a piece of an object that was cut short.
_OPENING = re.compile(r'(?<!": )(?<!":)(?<!\[)\{\s*"(?:status|note|result|remember)"')
_OPENINGS_TRIED = 100


class Unusable(Exception):
    """The message completes "The agent gave no usable result: ..."."""


class Closing(NamedTuple):
    status: str
    note: str = ""
    result: dict[str, Any] | None = None
    remember: tuple[str, ...] = ()


def closing_line(line: str) -> Closing:
    """From a line that holds the object and nothing else."""
    _check_size(line)
    return _closing_from(Fields.parse(line))


def closing_of_message(message: str) -> Closing:
    """From a model's message that ends with the object, on several lines or fenced as it likes.

    An object that is followed by prose was only quoted, and closes nothing.
    """
    _check_size(message)
    text = message.rstrip().rstrip("`").rstrip()
    starts = [match.start() for match in _OPENING.finditer(text)][-_OPENINGS_TRIED:]
    objects = (Fields.parse(text[start:]) for start in reversed(starts))
    return _closing_from(next((found for found in objects if found.value), Fields(None)))


def _check_size(text: str) -> None:
    if len(text) > _LIMIT:
        raise Unusable("it is over the limit of 1 MB for a note or a result")


def _closing_from(fields: Fields) -> Closing:
    if not isinstance(fields.value, dict):
        raise Unusable('its output did not end with a JSON object such as {"status": "done"}')
    if fields["status"].text not in STATUSES:
        raise Unusable('"status" must be "done", "error" or "blocked"')
    if not isinstance(fields["note"].value, str | None):
        raise Unusable('"note" must be text')
    return Closing(
        fields["status"].text,
        fields["note"].text,
        _result_from(fields["result"]),
        _facts_from(fields["remember"]),
    )


def _result_from(result: Fields) -> dict[str, Any] | None:
    if not isinstance(result.value, dict | None):
        raise Unusable('"result" must be an object')
    try:
        json.dumps(result.value, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        raise Unusable('"result" holds a number or a character that JSON cannot store') from None
    return result.value


def _facts_from(remember: Fields) -> tuple[str, ...]:
    facts = remember.each() if isinstance(remember.value, list) else [remember]
    if not all(isinstance(fact.value, str | None) for fact in facts):
        raise Unusable('"remember" must be a text or a list of texts')
    return tuple(fact.text for fact in facts if fact.text)
