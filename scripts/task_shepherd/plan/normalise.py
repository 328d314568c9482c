"""Valid plan data in its one canonical form, so that equal meanings compare equal."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from task_shepherd.errors import BadInput
from task_shepherd.globs import normalised_glob
from task_shepherd.plan.model import Check, Document, OnError, Plan, Segment

# For these an empty value means something other than no value.
_SIGNIFICANT_WHEN_EMPTY = ("needs", "write", "worktree", "segments", "foreach", "files", "items")
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
_NUMBER = r"[0-9]{1,40}(?:\.[0-9]+)?"

_ON_ERROR: dict[str, Document] = {
    "retry": {},
    "block": {"retries": 0},
    "continue": {"retries": 0, "then": "continue"},
}


def normalised(data: Document) -> Document:
    return _entry({key: data[key] for key in data if key != "version"}, Plan._field_defaults)


def parse_duration(written: str | float) -> float:
    """Seconds from `90`, `90s`, `30m`, `2h` or `1h30m`."""
    if not isinstance(written, str):
        return written
    if not re.fullmatch(rf"{_NUMBER}|(?:{_NUMBER} ?[smhd] ?)+", written.strip()):
        raise BadInput(f"`{written}` is not a time. Write it as 90, 90s, 30m or 2h.")
    parts = re.findall(rf"({_NUMBER}) ?([smhd]?)", written)
    seconds = sum(float(number) * _SECONDS[unit] for number, unit in parts)
    return int(seconds) if seconds == int(seconds) else seconds


def _entry(data: Document, defaults: Mapping[str, Any]) -> Document:
    values = {key: _FORMS.get(key, _trimmed)(value) for key, value in data.items()}
    return {key: value for key, value in values.items() if _says_something(key, value, defaults)}


def _says_something(key: str, value: Any, defaults: Mapping[str, Any]) -> bool:
    return key in _SIGNIFICANT_WHEN_EMPTY or value not in ("", [], {}, defaults.get(key))


def _trimmed(value: Any) -> Any:
    """Block text ends in a line break and the same text in quotes does not: that is layout."""
    if isinstance(value, list):
        return [_trimmed(item) for item in value]
    return value.strip("\n") if isinstance(value, str) else value


def _checks(checks: list[str | Document]) -> list[Document]:
    mappings = ({"run": check} if isinstance(check, str) else check for check in checks)
    return [_entry(check, Check._field_defaults) for check in mappings]


def _on_error(value: str | Document) -> Document:
    mapping = _ON_ERROR[value.strip()] if isinstance(value, str) else value
    return _entry(mapping, OnError._field_defaults)


def _globs(globs: list[str]) -> list[str]:
    return [normalised_glob(glob) for glob in globs]


def _by_role(value: str | Document) -> Document:
    return _entry({"default": value} if isinstance(value, str) else value, {})


def _segment(segment: Document) -> Document:
    # Unlike the plan's, a segment's agent and model are plain names.
    names: Document = {key: _trimmed(segment[key]) for key in ("agent", "model") if key in segment}
    return {**_entry(segment, Segment._field_defaults), **names}


_FORMS: dict[str, Callable[[Any], Any]] = {
    "segments": lambda segments: [_segment(segment) for segment in segments],
    "checks": _checks,
    "on_error": _on_error,
    "needs": lambda ids: list(dict.fromkeys(ids)),
    "worktree": lambda worktree: _entry(worktree, {}),
    "foreach": lambda source: _entry(source, {}),
    "budget": lambda budget: _entry(budget, {}),
    **dict.fromkeys(("write", "protect", "allow_new", "files"), _globs),
    **dict.fromkeys(("agent", "model"), _by_role),
    **dict.fromkeys(("timeout", "time", "step_time"), parse_duration),
}
