"""BMAD stories: the tasks under `Tasks / Subtasks`, which cite numbered acceptance criteria."""

import re
from collections.abc import Sequence

from task_shepherd.plan.importers.criteria import items_of
from task_shepherd.plan.importers.markdown import Heading, Outline
from task_shepherd.plan.importers.markdown_tasks import (
    NO_ID,
    id_pattern,
    read_checklist,
    read_starts,
    read_whole,
)
from task_shepherd.plan.importers.series import label_of, series_at
from task_shepherd.plan.importers.source import Source
from task_shepherd.plan.importers.topics import names_criteria, words
from task_shepherd.plan.importers.values import Found, ImportedTask

_TASKS = r"(?:\w+ )?tasks(?: ?(?:/|&|and) ?sub-?tasks)?"
_STORY = r"(?:user )?story|dev notes|dev agent record"
# Only `Task 1`: a story numbers its subtasks, and not always its tasks.
_TASK_ID = id_pattern(r"(?<=[Tt]ask )\d+[a-z]?")
_CITED = re.compile(r"\bACs?[: #]*+((?:(?:AC)?#?\d{1,3}(?: ?[-\u2013] ?\d{1,3})?[, ]*+)+)")
_STATUS_DONE = re.compile(r"^[#* ]*Status\W{1,12}(?:done|completed?)\b", re.I | re.MULTILINE)


def is_bmad(source: Source) -> bool:
    if source.is_data or not (title := source.outline.title):
        return False
    names = [heading.text for heading in source.outline.headings]
    is_story = re.match(r"\W*Story \d", title.text) or any(
        re.fullmatch(_STORY, words(x)) for x in names
    )
    return bool(is_story and _tasks_section(source.outline)) and any(map(names_criteria, names))


def read_bmad(source: Source) -> Found:
    outline = source.outline
    found = _tasks(outline)
    listing = next((x for x in outline.headings if names_criteria(x.text)), None)
    criteria = _numbered_criteria(outline, listing) if listing else {}
    tasks = [_with_cited(task, criteria) for task in found.tasks]
    notes = list(found.notes)
    if _STATUS_DONE.search(source.text[:2000]) and not all(task.done for task in tasks):
        notes.append("The story's status is done, but its unticked tasks are still to run.")
    return found._replace(tasks=tasks, notes=notes)


def _tasks_section(outline: Outline) -> Heading | None:
    return next((x for x in outline.headings if re.fullmatch(_TASKS, words(x.text))), None)


def _tasks(outline: Outline) -> Found:
    if not (section := _tasks_section(outline)):
        return read_whole(outline)
    below = (x for x in outline.headings if x.parent == section.line)
    first = next((x for x in below if (label_of(x.text) or [""])[0] == "task"), None)
    if first and (series := series_at(outline, first.line)):
        return read_starts(outline, series.starts)._replace(read_from=series.name)
    boxes = [box for box in outline.boxes if section.line < box.line < section.end]
    if not boxes:
        return read_whole(outline)
    has_ids = all(_TASK_ID.match(box.text) for box in boxes if box.indent <= boxes[0].indent)
    found = read_checklist(outline, _TASK_ID if has_ids else NO_ID, boxes)
    return found._replace(read_from=f"the checkboxes under '{section.text}'")


def _numbered_criteria(outline: Outline, listing: Heading) -> dict[int, str]:
    """By the numbers that they bear, or else by their places."""
    lines = range(listing.line + 1, listing.end)
    items = items_of(outline, lines)
    own = [re.match(r"\W*AC[ #-]*(\d{1,3})\b", item) for item in items]
    if any(own):
        return {int(match[1]): match.string for match in own if match}
    return dict(enumerate(items, 1))


def _with_cited(task: ImportedTask, criteria: dict[int, str]) -> ImportedTask:
    cited = [criteria[number] for number in _cited(task.title) if number in criteria]
    return task._replace(criteria=list(dict.fromkeys([*cited, *task.criteria])))


def _cited(title: str) -> Sequence[int]:
    spans = re.findall(r"(\d+)(?: ?[-\u2013] ?(\d+))?", " ".join(_CITED.findall(title)))
    return [n for first, last in spans for n in range(int(first), int(last or first) + 1)]
