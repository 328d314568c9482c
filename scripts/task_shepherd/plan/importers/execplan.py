"""Codex ExecPlans: the checkboxes under `Progress` are the tasks, and the rest explains them."""

import re

from task_shepherd.plan.importers.markdown import Heading, Outline
from task_shepherd.plan.importers.markdown_tasks import NO_ID, read_checklist
from task_shepherd.plan.importers.series import label_of
from task_shepherd.plan.importers.source import Source
from task_shepherd.plan.importers.topics import words
from task_shepherd.plan.importers.values import Found, ImportedTask, paragraphs

_OWN_SECTIONS = re.compile(r"decision log|surprises|plan of work|concrete steps|outcomes")
_STAMP = re.compile(r"^\(?\d{4}-\d\d-\d\d(?:[^()]{0,30}\)|\S*)[\s:\u2013\u2014-]*")


def is_execplan(source: Source) -> bool:
    if source.is_data or not source.outline.boxes_under("progress"):
        return False
    return any(_OWN_SECTIONS.match(words(heading.text)) for heading in source.outline.headings)


def read_execplan(source: Source) -> Found:
    outline = source.outline
    found = read_checklist(outline, NO_ID, outline.boxes_under("progress"))
    milestones = {label_of(x.text): x for x in reversed(outline.headings) if x != outline.title}
    milestones.pop(None, None)
    tasks = []
    for task in found.tasks:
        title = _STAMP.sub("", task.title)
        milestone = None if task.done else milestones.pop(label_of(title), None)
        tasks.append(_explained(outline, task._replace(title=title), milestone))
    return found._replace(tasks=tasks, read_from="the checkboxes under 'Progress'")


def _explained(outline: Outline, task: ImportedTask, milestone: Heading | None) -> ImportedTask:
    """A line of progress may do no more than name a milestone, whose section says what to do."""
    if not milestone:
        return task
    section = outline.text_of(range(milestone.line, milestone.end))
    return task._replace(text=paragraphs(task.text, section))
