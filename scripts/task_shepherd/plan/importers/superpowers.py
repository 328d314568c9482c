"""A Superpowers plan: `Task N` headings, whose steps are the subtasks."""

import re

from task_shepherd.plan.importers import openspec, speckit
from task_shepherd.plan.importers.checklist import numbered
from task_shepherd.plan.importers.headed import read_headed, task_headings
from task_shepherd.plan.importers.source import Source
from task_shepherd.plan.importers.values import Found, paragraphs

_TASK = re.compile(
    r"(?:\[[xX]\]|\W){0,8}(?i:task|tarea|tarefa|tâche|aufgabe|задача|任务|任務|タスク) ?#?"
    r"(?P<id>(?:[A-Z]{0,3}-?\d+[A-Za-z]?|[A-MO-Z])(?:[.-](?:\d+[A-Za-z]?|[A-Za-z]\b))*+)"
    r"(?![0-9A-Za-z])[\s*:.)\uff1a\u2013\u2014-]*(?P<title>.*)"
)
_GOAL = re.compile(r"^\*\*Goal(?::\*\*|\*\*:) *(.+(?:\n[^\n*#>-].*)*)", re.MULTILINE)
_AGENT_NOTE = re.compile(r"^> .*superpowers:.*\n?", re.MULTILINE)


def recognises(source: Source) -> bool:
    if source.is_data or not task_headings(source.outline, _TASK):
        return False
    if re.search(r"^\*\*Files:\*\*|^> .*superpowers:", source.text, re.MULTILINE):
        return True
    return not any(numbered(source.outline, other.TASK) for other in (speckit, openspec))


def read(source: Source) -> Found:
    found = read_headed(source.outline, _TASK)
    context, dropped = _AGENT_NOTE.subn("", found.context)
    notes = ["The note that sends agents to a Superpowers skill was dropped."] * bool(dropped)
    found = found._replace(context=context, notes=[*notes, *found.notes])
    if goal := _GOAL.search(context):
        rest = paragraphs(found.goal, *context.split(goal[0], 1))
        return found._replace(goal=goal[1], context=rest)
    return found
