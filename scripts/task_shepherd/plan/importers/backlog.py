"""Backlog.md: one task in each file, with its id, status and dependencies in front matter."""

import re

from task_shepherd.plan.importers.criteria import criteria_lines, items_of
from task_shepherd.plan.importers.source import Source, ids, labelled, text
from task_shepherd.plan.importers.values import (
    Found,
    ImportedTask,
    gate_for,
    note_on,
    paragraphs,
)

_OWN_KEYS = r"created_date|assignee|labels|dependencies"


def is_backlog(source: Source) -> bool:
    """Told without parsing, as other Markdown may have front matter that is no YAML."""
    keys = ("id", "title", "status", _OWN_KEYS)
    return any(
        all(re.search(rf"^(?:{key}):", each.front_text, re.MULTILINE) for key in keys)
        for each in source.files or [source]
    )


def read_backlog(source: Source) -> Found:
    """In a folder, a parent task comes after its subtasks."""
    files = [each for each in source.files or [source] if each.front.get("title")]
    tasks = {id(each): _task(each) for each in files}
    names = {_number(task.id): task.id for task in tasks.values()}
    children: dict[str, list[str]] = {}
    for each in files:
        parent = _number(text(each.front.get("parent_task_id")))
        children.setdefault(parent, []).append(tasks[id(each)].id)
    linked = [
        task._replace(
            needs=[names.get(_number(name), name) for name in task.needs]
            + (children.get(_number(task.id), []) if task.id else [])
        )
        for task in tasks.values()
    ]
    linked.sort(key=lambda task: [part.zfill(9) for part in _number(task.id).split(".")])
    others = (each.path.name for each in source.files if id(each) not in tasks)
    notes = note_on("Files that hold no task", others)
    if not source.files and any(task.needs for task in linked):
        notes.append("To bring the tasks that it depends on along, import their folder.")
    return Found(
        linked,
        goal=linked[0].title if len(linked) == 1 else "",
        in_turn=False,
        notes=notes,
        read_from="the task files of the folder" if source.files else "the file, which is one task",
    )


def _number(name: str) -> str:
    """`task-07` and `BACK-7` are one task: the prefix can be changed, and old files keep theirs."""
    return re.sub(r"^\D*0*(?=\d)", "", name)


def _task(source: Source) -> ImportedTask:
    front, outline = source.front, source.outline
    listed = criteria_lines(outline)
    body = [n for n in range(len(outline.lines)) if n not in listed and n not in outline.comments]
    title, status = text(front.get("title")), text(front.get("status"))
    links = (labelled(key.capitalize(), front.get(key)) for key in ("references", "documentation"))
    return ImportedTask(
        id=text(front.get("id")),
        title=title,
        text=paragraphs(title, outline.text_of(body), *links),
        done=re.sub(r"\W", "", status).lower() in ("done", "completed", "complete", "closed"),
        needs=ids(front.get("dependencies")),
        criteria=items_of(outline, sorted(listed)),
        settings=gate_for(status),
    )
