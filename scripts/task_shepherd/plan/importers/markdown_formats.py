"""The Markdown formats: the `tasks.md` of OpenSpec, Kiro and Spec Kit, and Superpowers plans."""

import re

from task_shepherd.plan.importers.criteria import work_boxes
from task_shepherd.plan.importers.markdown import Outline
from task_shepherd.plan.importers.markdown_tasks import (
    NO_ID,
    id_pattern,
    numbered,
    read_checklist,
    read_headed,
    task_headings,
)
from task_shepherd.plan.importers.prose import with_stated_order
from task_shepherd.plan.importers.source import Source
from task_shepherd.plan.importers.values import Found, paragraphs

_NUMBER = r"\d+[A-Za-z]?"

# Also 8a.1, 1.2b and A.1.
_OPENSPEC_TASK = id_pattern(r"(?:\d+[A-Za-z]?|[A-Z]\d*)\.\d+(?:-?[A-Za-z]\d*(?![A-Za-z]))?")


def is_openspec(source: Source) -> bool:
    """To OpenSpec any checkbox is a task, so it comes last among the formats."""
    return not source.is_data and bool(source.outline.boxes)


def read_openspec(source: Source) -> Found:
    """Its checkboxes are numbered `1.1`, under numbered headings."""
    return read_checklist(source.outline, _OPENSPEC_TASK)


_WITH_DOT = id_pattern(_NUMBER, end=r"\\?[.:)]")
_WITHOUT_DOT = id_pattern(_NUMBER)


def is_kiro(source: Source) -> bool:
    """Unlike OpenSpec's, most `1.1` lines here have a checkbox for a parent."""
    if source.is_data:
        return False
    tasks = set(numbered(source.outline, _task_pattern(source.outline)))
    parents = [name.split(".")[0] for name in numbered(source.outline, _OPENSPEC_TASK)]
    if not parents:
        return bool(tasks & {"0", "1"} or numbered(source.outline, _WITH_DOT))
    return 2 * sum(parent in tasks for parent in parents) > len(parents)


def read_kiro(source: Source) -> Found:
    """`1.` is a task and `1.1` its subtask, however they are indented."""
    return read_checklist(source.outline, _task_pattern(source.outline))


def _task_pattern(outline: Outline) -> re.Pattern[str]:
    return _WITH_DOT if numbered(outline, _WITH_DOT) else _WITHOUT_DOT


# Also T023.5, T012a, T012-B, T-FIX-1 and the range T009-T017.
_SPECKIT_TASK = id_pattern(
    r"T(?:-[A-Z]{0,8}-?)?\d+[A-Za-z]{0,3}\d*"
    r"(?:[-._~\u2013](?:T?\d+[A-Za-z]?|[A-Za-z]\d*|[A-Z]+\d*)(?![0-9A-Za-z]))*"
)
_HEADING = re.compile(
    rf"(?:\[[xX]\]|\W){{0,8}}?{_SPECKIT_TASK.pattern}[\s*:.\uff1a\u2013\u2014-]*(?P<title>.*)"
)


def is_speckit(source: Source) -> bool:
    if source.is_data:
        return False
    outline = source.outline
    titles = [heading.text for heading in outline.headings]
    in_phases = any(title.startswith("Phase") for title in titles)
    has_numbers = any(box.text.lstrip("*")[:1].isdigit() for box in outline.boxes)
    has_ids = numbered(outline, _SPECKIT_TASK) or _by_headings(outline)
    return bool(has_ids or (outline.boxes and in_phases and not has_numbers))


def read_speckit(source: Source) -> Found:
    """Its checkboxes or headings have ids such as T001, under phases."""
    outline = source.outline
    by_headings = _by_headings(outline)
    found = (
        read_headed(outline, _HEADING) if by_headings else read_checklist(outline, _SPECKIT_TASK)
    )
    return with_stated_order(found, outline)._replace(goal=found.goal.removeprefix("Tasks: "))


def _by_headings(outline: Outline) -> bool:
    """One heading is not enough: that may be a title that names a ticket."""
    return len(task_headings(outline, _HEADING)) > max(1, len(numbered(outline, _SPECKIT_TASK)))


def has_task_ids(outline: Outline) -> bool:
    """Whether the file numbers its tasks as Spec Kit, Kiro or OpenSpec do."""
    work = outline._replace(boxes=work_boxes(outline))
    patterns = (_SPECKIT_TASK, _OPENSPEC_TASK, _WITH_DOT)
    return _by_headings(outline) or any(numbered(work, pattern) for pattern in patterns)


def read_plain_checklist(source: Source) -> Found:
    """Every outermost checkbox, wherever it stands."""
    return read_checklist(source.outline, NO_ID, source.outline.boxes)


_SUPERPOWERS_TASK = re.compile(
    r"(?:\[[xX]\]|\W){0,8}(?i:task|tarea|tarefa|tâche|aufgabe|задача|任务|任務|タスク)"
    r"(?![A-Za-z]) ?#?"
    r"(?P<id>(?:[A-Z]{0,3}-?\d+[A-Za-z]?|[A-MO-Z])(?:[.-](?:\d+[A-Za-z]?|[A-Za-z]\b))*+)"
    r"(?![0-9A-Za-z])[\s*:.)\uff1a\u2013\u2014-]*(?P<title>.*)"
)
_GOAL = re.compile(r"^\*\*Goal(?::\*\*|\*\*:) *(.+(?:\n[^\n*#>-].*)*)", re.MULTILINE)
_AGENT_NOTE = re.compile(r"^> .*superpowers:.*\n?", re.MULTILINE)


def is_superpowers(source: Source) -> bool:
    if source.is_data or not (lines := list(task_headings(source.outline, _SUPERPOWERS_TASK))):
        return False
    outline = source.outline
    # A title such as `Task 12: Billing` names the whole file.
    if lines == [outline.headings[0].line] and (outline.title or work_boxes(outline)):
        return False
    if re.search(r"^\*\*Files:\*\*|^> .*superpowers:", source.text, re.MULTILINE):
        return True
    return not any(numbered(source.outline, other) for other in (_SPECKIT_TASK, _OPENSPEC_TASK))


def read_superpowers(source: Source) -> Found:
    """Its tasks are `Task N` headings, whose steps are the subtasks."""
    found = read_headed(source.outline, _SUPERPOWERS_TASK)
    context, dropped = _AGENT_NOTE.subn("", found.context)
    notes = ["The note that sends agents to a Superpowers skill was dropped."] if dropped else []
    found = found._replace(context=context, notes=[*notes, *found.notes])
    if goal := _GOAL.search(context):
        rest = paragraphs(found.goal, *context.split(goal[0], 1))
        return found._replace(goal=goal[1], context=rest)
    return found
