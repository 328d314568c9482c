"""Cursor's `.plan.md`: to-dos in its front matter or, in older files, under `To-dos`."""

import re

from task_shepherd.plan.importers.markdown import Box, Outline
from task_shepherd.plan.importers.markdown_tasks import NO_ID, read_checklist
from task_shepherd.plan.importers.sections import read_shared
from task_shepherd.plan.importers.source import Record, Source, ids, records, text
from task_shepherd.plan.importers.values import Found, ImportedTask, gate_for, paragraphs


def is_cursor(source: Source) -> bool:
    if source.is_data:
        return False
    if re.search(r"^todos:", source.front_text, re.MULTILINE):
        return bool(records(source.front.get("todos")))
    is_named = source.path.name.endswith(".plan.md") or source.text.startswith("<!--")
    return bool(_listed(source.outline)) and (is_named or "\n### To-dos\n" in source.text)


def read_cursor(source: Source) -> Found:
    front = source.front
    if not (todos := records(front.get("todos"))):
        found = read_checklist(source.outline, NO_ID, _listed(source.outline))
        return found._replace(read_from="the checkboxes under 'To-dos'")
    found = read_shared(source.outline, list(map(_task, todos)))
    return found._replace(
        goal=text(front.get("name")) or found.goal,
        context=paragraphs(text(front.get("overview")), found.context),
        read_from="the `todos` of the front matter",
    )


def _listed(outline: Outline) -> list[Box]:
    return outline.boxes_under(r"to-dos")


def _task(todo: Record) -> ImportedTask:
    content, status = text(todo.get("content") or todo.get("title")), text(todo.get("status"))
    return ImportedTask(
        id=text(todo.get("id")),
        title=content.partition("\n")[0],
        text=content,
        done=status.lower() in ("completed", "complete", "done"),
        needs=ids(todo.get("dependencies")),
        settings=gate_for(status),
    )
