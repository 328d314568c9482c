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
    # As a plan writes them.
    checks: Sequence[Mapping[str, object]] = ()
    # Where it begins in a Markdown file, counted from 1.
    line: int = 0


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
    # Shared text that matters less than the context.
    rest: str = ""
    # What must hold once all the tasks are done.
    criteria: Sequence[str] = ()
    # What in the file the tasks are, in words for the user.
    read_from: str = "its list of tasks"


def gate_for(status: str) -> SegmentKeys:
    """A question for the user if the status says that the task is not to be done now."""
    if not re.fullmatch(r"cancell?ed|deferred|won.?t ?(?:do|fix)|pinned", status.lower()):
        return {}
    return {"gate": f"This task is marked '{status}' in its source. Do it all the same?"}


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
