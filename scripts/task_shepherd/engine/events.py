"""Events are JSON objects: `type`, the type's own keys, and `seq` and `at` from the journal."""

from typing import Any, NamedTuple

FORMAT_VERSION = 1

Event = dict[str, Any]


def event(type_: str, **fields: Any) -> Event:
    """An event without the fields that are empty, which the fold supplies again."""
    return {"type": type_, **{key: value for key, value in fields.items() if _says_much(value)}}


def sparse(value: NamedTuple) -> dict[str, Any]:
    """The fields that differ from their defaults."""
    defaults = value._field_defaults
    fields = value._asdict().items()
    return {key: field for key, field in fields if key not in defaults or field != defaults[key]}


def _says_much(value: Any) -> bool:
    return bool(value) or type(value) in (int, float)
