"""A Superpowers plan: `Task N` headings, whose steps are the subtasks."""

import re
from collections.abc import Iterator, Mapping

from task_shepherd.plan.importers import openspec, speckit
from task_shepherd.plan.importers.checklist import numbered
from task_shepherd.plan.importers.markdown import Box, Heading, Outline
from task_shepherd.plan.importers.prose import criteria_in, needs_in
from task_shepherd.plan.importers.sections import Share, divide
from task_shepherd.plan.importers.source import Source
from task_shepherd.plan.importers.values import Found, Task, paragraphs

_TASK = re.compile(
    r"(?:\[[xX]\]|\W){0,8}(?i:task|tarea|tarefa|tâche|aufgabe|задача|任务|任務|タスク) ?#?"
    r"(?P<id>(?:[A-Z]{0,3}-?\d+[A-Za-z]?|[A-MO-Z])(?:[.-](?:\d+[A-Za-z]?|[A-Za-z]\b))*+)"
    r"(?![0-9A-Za-z])[\s*:.)\uff1a\u2013\u2014-]*(?P<title>.*)"
)
_STEP = re.compile(r"[\s#*-]{0,12}Step \d")
_GOAL = re.compile(r"^\*\*Goal(?::\*\*|\*\*:) *(.+(?:\n[^\n*#>-].*)*)", re.MULTILINE)
_AGENT_NOTE = re.compile(r"^> .*superpowers:.*\n?", re.MULTILINE)


def recognises(source: Source) -> bool:
    if source.is_data or not _task_headings(source.outline):
        return False
    if re.search(r"^\*\*Files:\*\*|^> .*superpowers:", source.text, re.MULTILINE):
        return True
    return not any(numbered(source.outline, other.TASK) for other in (speckit, openspec))


def read(source: Source) -> Found:
    outline = source.outline
    headings = _task_headings(outline)
    if not headings:
        return Found([])
    owners = {line: index for index, line in enumerate(headings)}
    division = divide(outline, list(_outside_tasks(outline, headings)), owners)
    boxes = {box.line: box for box in outline.boxes}
    pairs = zip(headings.values(), division.shares, strict=True)
    tasks = [_task(outline, heading, share, boxes) for heading, share in pairs]
    context, dropped = _AGENT_NOTE.subn("", division.context)
    goal = _GOAL.search(context)
    notes = ["The note that sends agents to a Superpowers skill was dropped."] * bool(dropped)
    if goal:
        context = paragraphs(division.title, *context.split(goal[0], 1))
    return Found(
        tasks, goal[1] if goal else division.title, context, notes=[*notes, *division.notes]
    )


def _task_headings(outline: Outline) -> dict[int, re.Match[str]]:
    """By line. `Task 1.1` beneath `Task 1` is part of it."""
    found: dict[int, re.Match[str]] = {}
    level = 7
    for heading in outline.headings:
        if heading.level <= level:
            match = _TASK.match(heading.text)
            level = heading.level if match and heading.level > 1 else 7
            found |= {heading.line: match} if match else {}
    below_title = {line: found[line] for line in found if outline.lines[line].startswith("##")}
    return below_title or found


def _outside_tasks(outline: Outline, tasks: Mapping[int, object]) -> Iterator[Heading]:
    level = 7
    for heading in outline.headings:
        if heading.line in tasks:
            level = heading.level
        elif heading.level <= level and not _STEP.match(heading.text):
            level = 7
            yield heading


def _task(outline: Outline, heading: re.Match[str], share: Share, boxes: Mapping[int, Box]) -> Task:
    ticks = [boxes[line].done for line in share.lines if line in boxes]
    steps = [False for _, line in outline.prose(share.lines) if _STEP.match(line)]
    return Task(
        id=heading["id"],
        title=heading["title"],
        text=paragraphs(outline.text_of(share.lines[1:]) or heading["title"], share.group),
        done=bool(ticks) and all(ticks),
        needs=needs_in(outline, share.lines),
        criteria=criteria_in(outline, share.lines),
        subtasks=ticks or steps,
    )
