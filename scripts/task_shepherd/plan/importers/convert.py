"""The formats that can be imported, in the order in which a file is tried against them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from textwrap import shorten
from typing import Any, Final, NamedTuple, TypedDict

from task_shepherd.errors import BadInput
from task_shepherd.plan.create import create_plan
from task_shepherd.plan.find import project_root
from task_shepherd.plan.importers import coord, markdown_formats, ralph, taskmaster
from task_shepherd.plan.importers.mend import mended
from task_shepherd.plan.importers.source import Source
from task_shepherd.plan.importers.values import Found, ImportedTask, note_on, paragraphs, tidy
from task_shepherd.plan.load import MAX_PLAN_BYTES
from task_shepherd.plan.model import PRIMARY, Document
from task_shepherd.plan.yaml_io import MAX_ENTRIES
from task_shepherd.system.files import read_text

_TITLE_LENGTH = 120
# What Spec Kit, Kiro and OpenSpec keep beside `tasks.md`, and the tasks refer to.
_COMPANIONS = ("requirements.md", "spec.md", "proposal.md", "design.md", "plan.md", "data-model.md")


class Format(NamedTuple):
    recognises: Callable[[Source], bool]
    read: Callable[[Source], Found]


# In the order in which a file is tried against them.
FORMATS: Final = {
    "coord": Format(coord.is_coord, coord.read_coord),
    "ralph": Format(ralph.is_ralph, ralph.read_ralph),
    "taskmaster": Format(taskmaster.is_taskmaster, taskmaster.read_taskmaster),
    "superpowers": Format(markdown_formats.is_superpowers, markdown_formats.read_superpowers),
    "speckit": Format(markdown_formats.is_speckit, markdown_formats.read_speckit),
    "kiro": Format(markdown_formats.is_kiro, markdown_formats.read_kiro),
    "openspec": Format(markdown_formats.is_openspec, markdown_formats.read_openspec),
}


class ImportCounts(TypedDict):
    tasks: int
    done: int
    subtasks: int
    subtasks_done: int


class Converted(NamedTuple):
    format: str
    data: Document
    tasks: Sequence[ImportedTask]
    notes: Sequence[str]

    @property
    def counts(self) -> ImportCounts:
        subtasks = [done for task in self.tasks for done in task.subtasks]
        return {
            "tasks": len(self.tasks),
            "done": sum(task.done for task in self.tasks),
            "subtasks": len(subtasks),
            "subtasks_done": sum(subtasks),
        }


def convert(source: Source, format_name: str = "", checks: Sequence[str] = ()) -> Converted:
    format_name = format_name or _format_of(source)
    if source.tag and format_name != "taskmaster":
        raise BadInput(f"{source.path}: only Task Master files have tags. Leave out --tag.")
    found = FORMATS[format_name].read(source)
    if not found.tasks:
        raise BadInput(f"{source.path}: no tasks in it, read as {format_name}. {_advice()}")
    if len(found.tasks) > MAX_ENTRIES:
        raise BadInput(f"{source.path}: more than the limit of {MAX_ENTRIES:,} tasks. Split it up.")
    found = mended(found)
    notes = _clean([*found.notes, *_mismatches(found.tasks)])
    return Converted(format_name, _plan(found, checks), found.tasks, notes)


def _format_of(source: Source) -> str:
    for name, candidate in FORMATS.items():
        if candidate.recognises(source):
            return name
    raise BadInput(f"{source.path}: no tasks in a known format. {_advice()}")


def _advice() -> str:
    return f"Check that it is the task list, or name its format with --from: {', '.join(FORMATS)}."


def _mismatches(tasks: Sequence[ImportedTask]) -> list[str]:
    early = (task.id for task in tasks if task.done and not all(task.subtasks))
    late = (task.id for task in tasks if not task.done and task.subtasks and all(task.subtasks))
    return [
        *note_on("Marked done with open subtasks, which will not be run", early),
        *note_on("Not marked done though every subtask is, so still to run", late),
    ]


def _plan(found: Found, checks: Sequence[str]) -> Document:
    segments = []
    for before, task in zip([None, *found.tasks], found.tasks, strict=False):
        by_default = [before.id] if before else []
        # Tasks that run in turn read better without `needs`.
        implied = found.in_turn and task.needs == by_default
        segments.append(_segment(task, None if implied else task.needs, checks))
    settings = _filled({"goal": found.goal, "context": found.context, **found.settings})
    return {**settings, "segments": segments}


def _segment(task: ImportedTask, needs: Sequence[str] | None, checks: Sequence[str]) -> Document:
    title = shorten(task.title[:1000].replace("**", ""), _TITLE_LENGTH, placeholder="...")
    settings = {key: value for key, value in task.settings.items() if value != PRIMARY}
    entry = _filled(
        {
            "id": task.id,
            "title": title if title != "..." else task.title[:_TITLE_LENGTH],
            "imported_done": task.done,
            "needs": needs,
            **settings,
            "instructions": _clean(task.text) or f"Do task {task.id}.",
            "criteria": task.criteria,
        }
    )
    return {**entry, "checks": list(checks)} if checks else entry


def _filled(entry: Document) -> Document:
    """Without the keys that say nothing. An empty `needs` or `write` does say something."""
    cleaned = {key: _clean(value) for key, value in entry.items()}
    return {k: v for k, v in cleaned.items() if v or (v == [] and k in ("needs", "write"))}


def _clean(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [item for item in map(_clean, value) if item]
    return tidy(value) if isinstance(value, str) else value


def import_plan(
    file: Path, name: str, format_name: str, tag: str, checks: Sequence[str], *, prove: bool
) -> tuple[Path, Converted]:
    converted = convert(Source(file, read_text(file, MAX_PLAN_BYTES), tag), format_name, checks)
    data = {**converted.data, "prove": True} if checks and prove else converted.data
    if companions := _companions(file):
        context = paragraphs(data.get("context", ""), f"Background: {', '.join(companions)}")
        data = {**data, "context": context}
    comment = "\n".join([f"Imported from {file.name} ({converted.format}).", *converted.notes])
    return create_plan(name, data, comment=comment), converted


def _companions(file: Path) -> list[str]:
    root, folder = project_root().resolve(), file.resolve().parent
    if file.name != "tasks.md" or not folder.is_relative_to(root):
        return []
    beside = (folder / name for name in _COMPANIONS)
    return [str(path.relative_to(root)) for path in beside if path.is_file()]
