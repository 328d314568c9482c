"""Task Master's `tasks.json`: one list of tasks (legacy), or one for each tag."""

from textwrap import indent

from task_shepherd.errors import BadInput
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

_DONE = ("done", "completed")
_SET_ASIDE = ("cancelled", "canceled", "deferred")
_KEYS = (
    *("id", "title", "description", "details", "testStrategy", "acceptanceCriteria"),
    *("status", "priority", "dependencies", "subtasks"),
)


def is_taskmaster(source: Source) -> bool:
    return source.is_data and bool(_lists(source))


def read_taskmaster(source: Source) -> Found:
    lists = _lists(source)
    if not lists:
        return Found([])
    tag = _chosen_tag(source, lists)
    entries = records(lists[tag]["tasks"])
    about = record(lists[tag].get("metadata") or lists[tag].get("meta"))
    subtasks = [sub for entry in entries for sub in records(entry.get("subtasks"))]
    aside = (text(entry.get("id")) for entry in entries if _status(entry) in _SET_ASIDE)
    begun = (entry for entry in entries if _status(entry) not in (*_DONE, *_SET_ASIDE, "pending"))
    notes = [
        *note_on(f"Took the tag {tag}. Choose another with --tag", (t for t in lists if t != tag)),
        *note_on("Cancelled or deferred, so held by a gate for you to approve or skip", aside),
        *note_on("Taken as not done", (f"{text(e.get('id'))} ({_status(e)})" for e in begun)),
        *keys_left("tasks", [*entries, *subtasks], _KEYS),
        *keys_left("the metadata", [about], ("projectName", "description")),
    ]
    goal, context = text(about.get("projectName")), text(about.get("description"))
    return Found(list(map(_task, entries)), goal, context, in_turn=False, notes=notes)


def _lists(source: Source) -> dict[str, Record]:
    data = record(source.data)
    tagged = {tag: record(each) for tag, each in data.items() if _has_tasks(each)}
    return {**tagged, "master": data} if _has_tasks(data) and "master" not in tagged else tagged


def _has_tasks(value: object) -> bool:
    return isinstance(record(value).get("tasks"), list)


def _chosen_tag(source: Source, lists: dict[str, Record]) -> str:
    if source.tag and source.tag not in lists:
        raise BadInput(f"{source.path}: no tag '{source.tag}'. Choose from: {', '.join(lists)}.")
    filled = [tag for tag in lists if lists[tag]["tasks"]] or list(lists)
    return source.tag or ("master" if "master" in filled else filled[0])


def _status(entry: Record) -> str:
    return text(entry.get("status")).lower() or "pending"


def _task(entry: Record) -> ImportedTask:
    subtasks = records(entry.get("subtasks"))
    title, status = text(entry.get("title")), _status(entry)
    gate = f"'{title}' was {status} in Task Master. Do it all the same? If not, skip it."
    return ImportedTask(
        id=text(entry.get("id")),
        title=title,
        text=paragraphs(
            text(entry.get("description")) or title,
            text(entry.get("details")),
            labelled("Priority", entry.get("priority")),
            labelled("Subtasks", "\n\n".join(map(_subtask, subtasks))),
        ),
        done=status in _DONE,
        needs=ids(entry.get("dependencies")),
        criteria=[*texts(entry.get("testStrategy")), *texts(entry.get("acceptanceCriteria"))],
        subtasks=[_status(subtask) in _DONE for subtask in subtasks],
        settings={"gate": gate} if status in _SET_ASIDE else {},
    )


def _subtask(entry: Record) -> str:
    status = _status(entry)
    about = (
        text(entry.get("description")),
        text(entry.get("details")),
        labelled("Test", entry.get("testStrategy")),
        labelled("Acceptance", entry.get("acceptanceCriteria")),
        labelled("After", ", ".join(ids(entry.get("dependencies")))),
        labelled("Status", "" if status in (*_DONE, "pending") else status),
    )
    head = (
        f"- [{'x' if status in _DONE else ' '}] {text(entry.get('id'))} {text(entry.get('title'))}"
    )
    return "\n".join([head, *(indent(part, "  ") for part in about if part)])
