"""Reading JSON and YAML whose shape nobody enforces."""

from collections.abc import Collection, Iterable
from typing import Any

from task_shepherd.errors import BadInput
from task_shepherd.plan.importers.values import note_on, tidy
from task_shepherd.plan.yaml_io import MAX_ENTRIES, MAX_LEVELS

Record = dict[str, Any]


def record(value: Any) -> Record:
    return value if isinstance(value, dict) else {}


def records(value: Any) -> list[Record]:
    """The entries of a list. One that is only text is taken for a title."""
    entries = value if isinstance(value, list) else []
    if len(entries) > MAX_ENTRIES:
        raise BadInput(f"The file lists more than the limit of {MAX_ENTRIES:,} tasks. Split it up.")
    return [each if isinstance(each, dict) else {"title": each} for each in entries if each]


def text(value: Any, level: int = 0) -> str:
    if level > MAX_LEVELS:
        raise BadInput(f"A value is past the limit of {MAX_LEVELS} levels of nesting. Flatten it.")
    if isinstance(value, dict):
        return "; ".join(f"{key}: {text(item, level + 1)}" for key, item in value.items())
    if isinstance(value, list):
        return "\n".join(f"- {text(item, level + 1)}" for item in value)
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else tidy(str(value))


def texts(value: Any) -> list[str]:
    return [each for each in map(text, value if isinstance(value, list) else [value]) if each]


def ids(value: Any) -> list[str]:
    """A list of ids, or one text with commas."""
    return [name.strip() for each in texts(value) for name in each.split(",") if name.strip()]


def labelled(label: str, value: Any) -> str:
    body = text(value)
    gap = "\n" if "\n" in body or isinstance(value, list) else " "
    return f"{label}:{gap}{body}" if body else ""


def keys_left(where: str, entries: Iterable[Record], known: Collection[str]) -> list[str]:
    left = (key for entry in entries for key in entry if key not in known and entry[key])
    return note_on(f"Keys of {where} that were not carried over", left)
