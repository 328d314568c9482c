"""What a format's reader finds in a file, before it is made into a valid plan."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypedDict

from task_shepherd.plan.model import Role
from task_shepherd.text import plain

# JSON can spell these, and neither UTF-8 nor YAML can hold them.
_NO_CHARACTERS = re.compile(r"[\ud800-\udfff\ufffe\uffff]")


class SegmentKeys(TypedDict, total=False):
    role: Role
    read: Sequence[str]
    write: Sequence[str] | None
    protect: Sequence[str]
    gate: str


class ImportedTask(NamedTuple):
    id: str
    title: str
    text: str
    done: bool = False
    needs: Sequence[str] = ()
    criteria: Sequence[str] = ()
    # Whether each is done. Their wording is part of `text`.
    subtasks: Sequence[bool] = ()
    # Among tasks that run in turn, the lowest goes first.
    rank: float = 0
    settings: SegmentKeys = {}


class Found(NamedTuple):
    tasks: Sequence[ImportedTask]
    goal: str = ""
    context: str = ""
    # Whether the tasks run one after another, on top of what they need.
    in_turn: bool = True
    # What was changed or left behind.
    notes: Sequence[str] = ()
    # Further keys of the plan.
    settings: Mapping[str, object] = {}


def tidy(text: str) -> str:
    """Without what would keep YAML from showing it as a block."""
    lines = _NO_CHARACTERS.sub("", plain(text)).split("\n")
    return "\n".join(line.rstrip() for line in lines).strip()


def paragraphs(*texts: str) -> str:
    return "\n\n".join(text.strip("\n") for text in texts if text.strip())


def note_on(what: str, names: Iterable[object]) -> list[str]:
    """One note that lists the names, or none without names."""
    listed = ", ".join(dict.fromkeys(map(str, names)))
    return [f"{what}: {listed}."] if listed else []
