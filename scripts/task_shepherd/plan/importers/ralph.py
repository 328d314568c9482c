"""Ralph's `prd.json`: user stories, taken by priority."""

import math
import re

from task_shepherd.plan.importers.source import (
    Record,
    Source,
    ids,
    keys_left,
    labelled,
    record,
    records,
    text,
    texts,
)
from task_shepherd.plan.importers.values import Found, ImportedTask, note_on, paragraphs

_LISTS = ("userStories", "stories", "user_stories")
_NAMES = ("project", "projectName", "name", "title")
_CRITERIA = ("acceptanceCriteria", "acceptance_criteria", "acceptance")
_NEEDS = ("dependsOn", "depends_on", "dependencies")
_STORY_KEYS = ("id", "title", "description", "priority", "passes", "notes", *_CRITERIA, *_NEEDS)
_NAMED_PRIORITIES = ("critical", "high", "medium", "low")


def is_ralph(source: Source) -> bool:
    if not source.is_data:
        return False
    named = any(key in record(source.data) for key in _LISTS)
    return named or any("passes" in story for story in _stories(source))


def read_ralph(source: Source) -> Found:
    data, stories = record(source.data), _stories(source)
    names = [text(data.get(key)) for key in _NAMES if data.get(key)]
    description = text(data.get("description"))
    goal, *rest = [description, *names] if description else names or [""]
    context = paragraphs(
        labelled("Project", ", ".join(rest)), labelled("Requirements", data.get("prdFile"))
    )
    known = (*_LISTS, *_NAMES, "tasks", "description", "prdFile")
    notes = keys_left("the file", [data], known) + keys_left("stories", stories, _STORY_KEYS)
    tasks = list(map(_task, stories))
    unranked = [task.id for task in tasks if task.rank == math.inf]
    if len(unranked) < len(tasks):
        notes += note_on("Without a usable priority, so run last", unranked)
    return Found(tasks, goal, context, notes=notes)


def _stories(source: Source) -> list[Record]:
    lists = (record(source.data).get(key) for key in (*_LISTS, "tasks"))
    return records(next(filter(None, lists), source.data))


def _task(story: Record) -> ImportedTask:
    title = text(story.get("title"))
    return ImportedTask(
        id=text(story.get("id")),
        title=title,
        text=paragraphs(
            text(story.get("description")) or title, labelled("Notes", story.get("notes"))
        ),
        done=text(story.get("passes")).lower() == "true",
        needs=[name for key in _NEEDS for name in ids(story.get(key))],
        criteria=[each for key in _CRITERIA for each in texts(story.get(key))],
        rank=_rank(text(story.get("priority")).lower()),
    )


def _rank(priority: str) -> float:
    if number := re.fullmatch(r"p?(-?\d+(?:\.\d+)?)", priority):
        return float(number[1])
    return _NAMED_PRIORITIES.index(priority) if priority in _NAMED_PRIORITIES else math.inf
