"""The formats that can be imported, in the order in which a file is tried against them."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from textwrap import shorten
from typing import Any, Final, NamedTuple, TypedDict

from task_shepherd.errors import BadInput
from task_shepherd.plan.create import create_plan
from task_shepherd.plan.find import project_root
from task_shepherd.plan.importers import (
    backlog,
    beads,
    bmad,
    coord,
    cursor,
    execplan,
    gsd,
    headings,
    markdown_formats,
    ralph,
    taskmaster,
)
from task_shepherd.plan.importers.background import BACKGROUND_FILE, shared_text, with_criteria
from task_shepherd.plan.importers.commands import command_in
from task_shepherd.plan.importers.mend import mended
from task_shepherd.plan.importers.source import Source
from task_shepherd.plan.importers.values import Found, ImportedTask, note_on, paragraphs, tidy
from task_shepherd.plan.load import MAX_PLAN_BYTES
from task_shepherd.plan.model import PRIMARY, Document
from task_shepherd.plan.yaml_io import MAX_ENTRIES
from task_shepherd.system.files import read_text

_TITLE_LENGTH = 120
# A brief labels the goal and the context itself.
_GOAL_LABEL = re.compile(r"^(?:(?:implementation )?plan|goal)(?::| [-\u2013\u2014]) +(?=\S)", re.I)
_CONTEXT_LABEL = re.compile(r"^#+ +context:?\n+", re.I)
# What Spec Kit, Kiro and OpenSpec keep beside `tasks.md`, and the tasks refer to.
_COMPANIONS = ("requirements.md", "spec.md", "proposal.md", "design.md", "plan.md", "data-model.md")


class Format(NamedTuple):
    recognises: Callable[[Source], bool]
    read: Callable[[Source], Found]


# In the order in which a file is tried against them.
FORMATS: Final = {
    "beads": Format(beads.is_beads, beads.read_beads),
    "coord": Format(coord.is_coord, coord.read_coord),
    "ralph": Format(ralph.is_ralph, ralph.read_ralph),
    "taskmaster": Format(taskmaster.is_taskmaster, taskmaster.read_taskmaster),
    "backlog": Format(backlog.is_backlog, backlog.read_backlog),
    "cursor": Format(cursor.is_cursor, cursor.read_cursor),
    "gsd": Format(gsd.is_gsd, gsd.read_gsd),
    "bmad": Format(bmad.is_bmad, bmad.read_bmad),
    "execplan": Format(execplan.is_execplan, execplan.read_execplan),
    "superpowers": Format(markdown_formats.is_superpowers, markdown_formats.read_superpowers),
    "headings": Format(headings.is_headings, headings.read_headings),
    "speckit": Format(markdown_formats.is_speckit, markdown_formats.read_speckit),
    "kiro": Format(markdown_formats.is_kiro, markdown_formats.read_kiro),
    "openspec": Format(markdown_formats.is_openspec, markdown_formats.read_openspec),
    # Only by name: unasked, a plain checklist is read as OpenSpec's, less its criteria.
    "checklist": Format(lambda _: False, markdown_formats.read_plain_checklist),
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
    read_from: str
    # Further files of the plan's folder, by name.
    files: Mapping[str, str]
    # By task, the criteria that could be checks and were not made so.
    offered: Mapping[str, Sequence[str]]

    @property
    def counts(self) -> ImportCounts:
        subtasks = [done for task in self.tasks for done in task.subtasks]
        return {
            "tasks": len(self.tasks),
            "done": sum(task.done for task in self.tasks),
            "subtasks": len(subtasks),
            "subtasks_done": sum(subtasks),
        }


def convert(
    source: Source,
    format_name: str = "",
    checks: Sequence[str] = (),
    *,
    take_checks: bool = False,
) -> Converted:
    format_name = format_name or ("headings" if source.first_task else _format_of(source))
    if source.tag and format_name != "taskmaster":
        raise BadInput(f"{source.path}: only Task Master files have tags. Leave out --tag.")
    if source.first_task and format_name != "headings":
        raise BadInput("--first-task reads the file by its headings. Leave out --from.")
    found = FORMATS[format_name].read(source)
    if not found.tasks:
        raise BadInput(f"{source.path}: no tasks in it, read as {format_name}. {_advice()}")
    if len(found.tasks) > MAX_ENTRIES:
        raise BadInput(f"{source.path}: more than the limit of {MAX_ENTRIES:,} tasks. Split it up.")
    found = _with_closing_criteria(mended(found))
    if take_checks:
        found = found._replace(tasks=list(map(_with_commands_as_checks, found.tasks)))
    shared = shared_text(tidy(found.context), tidy(found.rest))
    several = sum(not task.done for task in found.tasks) > 1
    context, background = with_criteria(shared, _clean(found.criteria) if several else ())
    notes = [*_other_readings(source, format_name, found), *found.notes, *_mismatches(found.tasks)]
    if background:
        notes.append(f"Long shared text is in {BACKGROUND_FILE}, to which each brief refers.")
    return Converted(
        format_name,
        _plan(found._replace(context=context), checks, [BACKGROUND_FILE] if background else []),
        found.tasks,
        _clean(notes),
        found.read_from,
        {BACKGROUND_FILE: background} if background else {},
        {task.id: commands for task in found.tasks if (commands := _commands(task))},
    )


def _other_readings(source: Source, format_name: str, found: Found) -> list[str]:
    """None where the file's own ids or structure leave no doubt."""
    is_checklist = format_name in ("speckit", "kiro", "openspec", "checklist")
    if format_name in ("headings", "execplan") or (
        is_checklist and not markdown_formats.has_task_ids(source.outline)
    ):
        return list(headings.other_readings(source, found))
    return []


def _with_closing_criteria(found: Found) -> Found:
    """The plan's criteria go to the last task that is sure to run."""
    if not found.criteria:
        return found
    to_run = [task for task in found.tasks if not task.done]
    needed = {name for task in to_run for name in task.needs}
    last = max(
        reversed(to_run or found.tasks),
        key=lambda task: ("gate" not in task.settings, task.id not in needed),
    )
    criteria = list(dict.fromkeys([*last.criteria, *found.criteria]))
    tasks = [task._replace(criteria=criteria) if task is last else task for task in found.tasks]
    unmet = [] if to_run else ["Every task is done, so no step will see to the plan's criteria."]
    return found._replace(tasks=tasks, notes=[*found.notes, *unmet])


def _commands(task: ImportedTask) -> list[str]:
    return [] if task.done else list(dict.fromkeys(filter(None, map(command_in, task.criteria))))


def _with_commands_as_checks(task: ImportedTask) -> ImportedTask:
    if not (commands := _commands(task)):
        return task
    return task._replace(
        checks=[*task.checks, *({"run": command} for command in commands)],
        criteria=[each for each in task.criteria if not command_in(each)],
    )


def _format_of(source: Source) -> str:
    for name, candidate in FORMATS.items():
        if candidate.recognises(source):
            return name
    advice = _advice() if source.text.strip() else "It is empty."
    raise BadInput(f"{source.path}: no tasks in a known format. {advice}")


def _advice() -> str:
    return (
        "Check that it is the task list, give the line of its first task with --first-task, "
        f"or name its format with --from: {', '.join(FORMATS)}."
    )


def _mismatches(tasks: Sequence[ImportedTask]) -> list[str]:
    early = (task.id for task in tasks if task.done and not all(task.subtasks))
    late = (task.id for task in tasks if not task.done and task.subtasks and all(task.subtasks))
    return [
        *note_on("Marked done with open subtasks, which will not be run", early),
        *note_on("Not marked done though every subtask is, so still to run", late),
    ]


def _plan(found: Found, checks: Sequence[str], references: Sequence[str]) -> Document:
    segments = []
    for before, task in zip([None, *found.tasks], found.tasks, strict=False):
        by_default = [before.id] if before else []
        # Tasks that run in turn read better without `needs`.
        implied = found.in_turn and task.needs == by_default
        segments.append(_segment(task, None if implied else task.needs, checks, references))
    goal, context = _GOAL_LABEL.sub("", found.goal), _CONTEXT_LABEL.sub("", found.context)
    settings = _filled({"goal": goal, "context": context, **found.settings})
    return {**settings, "segments": segments}


def short_title(task: ImportedTask) -> str:
    title = shorten(task.title[:1000].replace("**", ""), _TITLE_LENGTH, placeholder="...")
    return tidy(title if title != "..." else task.title[:_TITLE_LENGTH])


def _segment(
    task: ImportedTask,
    needs: Sequence[str] | None,
    checks: Sequence[str],
    references: Sequence[str],
) -> Document:
    settings = {key: value for key, value in task.settings.items() if value != PRIMARY}
    entry = _filled(
        {
            "id": task.id,
            "title": short_title(task),
            "imported_done": task.done,
            "needs": needs,
            **settings,
            "instructions": _clean(task.text) or f"Do task {task.id}.",
            "references": [] if task.done else references,
            "criteria": task.criteria,
        }
    )
    all_checks = [*task.checks, *checks]
    return {**entry, "checks": all_checks} if all_checks else entry


def _filled(entry: Document) -> Document:
    """Without the keys that say nothing. An empty `needs` or `write` does say something."""
    cleaned = {key: _clean(value) for key, value in entry.items()}
    return {k: v for k, v in cleaned.items() if v or (v == [] and k in ("needs", "write"))}


def _clean(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [item for item in map(_clean, value) if item]
    return tidy(value) if isinstance(value, str) else value


def read_folder(folder: Path) -> Source:
    """A folder of Backlog.md tasks, the one format that has a file for each."""
    files = [Source(file, read_text(file, MAX_PLAN_BYTES)) for file in sorted(folder.glob("*.md"))]
    source = Source(folder, "", files=files)
    if not backlog.is_backlog(source):
        raise BadInput(f"{folder}: a folder with no Backlog.md tasks in it. Name the plan's file.")
    return source


def write_plan(name: str, source: Source, converted: Converted, *, prove: bool) -> Path:
    data = {**converted.data, "prove": True} if prove else converted.data
    if companions := _companions(source.path):
        context = paragraphs(data.get("context", ""), f"Background: {', '.join(companions)}")
        data = {**data, "context": context}
    origin = f"Imported from {source.path.name} ({converted.format})."
    return create_plan(name, data, converted.files, "\n".join([origin, *converted.notes]))


def _companions(file: Path) -> list[str]:
    root, folder = project_root().resolve(), file.resolve().parent
    if file.name != "tasks.md" or not folder.is_relative_to(root):
        return []
    beside = (folder / name for name in _COMPANIONS)
    return [str(path.relative_to(root)) for path in beside if path.is_file()]
