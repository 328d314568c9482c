"""Beads' `issues.jsonl`, and the array that `bd list --json` prints."""

import re
from collections.abc import Iterator, Sequence

from task_shepherd.plan.importers.criteria import items_of
from task_shepherd.plan.importers.markdown import outline_of
from task_shepherd.plan.importers.source import Record, Source, labelled, records, text
from task_shepherd.plan.importers.values import (
    Found,
    ImportedTask,
    gate_for,
    note_on,
    paragraphs,
)

# Beads also keeps its own bookkeeping as issues.
_NO_WORK = ("message", "agent", "role", "rig", "event", "merge-request", "convoy")
_BLOCKING = ("blocks", "waits-for", "")


def is_beads(source: Source) -> bool:
    if not source.is_data:
        return False
    issues = _issues(source)
    if any("issue_type" in issue for issue in issues):
        return True
    is_story = any("passes" in issue for issue in issues)
    return source.is_json_lines and not is_story and any("title" in issue for issue in issues)


def read_beads(source: Source) -> Found:
    """Issues run by priority, each after those that block it, and an epic after its children."""
    # A merge can leave an issue in the file twice.
    by_age = sorted(_issues(source), key=lambda issue: text(issue.get("updated_at")))
    newest = {text(issue.get("id")): issue for issue in by_age}
    issues = [x for x in _issues(source) if not x.get("id") or newest[text(x["id"])] is x]
    work = sorted(filter(_is_work, issues), key=lambda issue: text(issue.get("priority")) or "2")
    needs = {text(issue.get("id")): list(_linked(issue, _BLOCKING)) for issue in work}
    blockers = {name: list(names) for name, names in needs.items()}
    for issue in work:
        name = text(issue.get("id"))
        for parent in (each for each in _linked(issue, ["parent-child"]) if each in needs):
            if name not in blockers[parent] and parent in blockers[name]:
                needs[name].remove(parent)
            needs[parent].append(name)
            needs[name] += [
                each
                for each in blockers[parent]
                if each != name and not each.startswith(f"{parent}.")
            ]
    left = (text(issue.get("id")) or "one without an id" for issue in issues if not _is_work(issue))
    return Found(
        [_task(issue, needs[text(issue.get("id"))]) for issue in work],
        in_turn=False,
        notes=note_on("Left out as deleted, or as Beads' own records", left),
        read_from="the issues",
    )


def _issues(source: Source) -> list[Record]:
    return records(source.data if isinstance(source.data, list) else [source.data])


def _is_work(issue: Record) -> bool:
    is_record = text(issue.get("issue_type")) in _NO_WORK or issue.get("ephemeral") is True
    return bool(issue.get("title")) and not is_record and text(issue.get("status")) != "tombstone"


def _linked(issue: Record, types: Sequence[str]) -> Iterator[str]:
    for link in records(issue.get("dependencies")):
        if text(link.get("type") or link.get("dependency_type")).replace("_", "-") in types:
            yield text(link.get("depends_on_id") or link.get("id") or link.get("title"))


def _task(issue: Record, needs: Sequence[str]) -> ImportedTask:
    title, status = text(issue.get("title")), text(issue.get("status"))
    criteria = outline_of(text(issue.get("acceptance_criteria")))
    comments = [each.get("text") or each.get("title") for each in records(issue.get("comments"))]
    is_epic = text(issue.get("issue_type")) == "epic" and needs
    return ImportedTask(
        id=text(issue.get("id")),
        title=title,
        text=paragraphs(
            title,
            "This is an epic, and its issues come first. Do what they left." if is_epic else "",
            text(issue.get("description")),
            labelled("Design", issue.get("design")),
            labelled("Notes", issue.get("notes")),
            labelled("Comments", comments),
        ),
        done=bool(re.fullmatch("closed|done", status)),
        needs=needs,
        criteria=items_of(criteria, range(len(criteria.lines))),
        settings=gate_for(status),
    )
