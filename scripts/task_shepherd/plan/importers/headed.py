"""What the formats that give each task a heading have in common."""

import re
from collections.abc import Iterator, Mapping

from task_shepherd.plan.importers.markdown import Box, Heading, Outline
from task_shepherd.plan.importers.prose import criteria_in, needs_in
from task_shepherd.plan.importers.sections import Share, divide
from task_shepherd.plan.importers.values import Found, ImportedTask, note_on, paragraphs

_STEP = re.compile(r"[\s#*-]{0,12}Step \d")
_HEADING_BOX = re.compile(r"(?<![\w`\]])\[([xX ])\](?![(`\w]) ?")
_TAGS = re.compile(r"^(?:\[\w{1,12}\][\s:]+)+")
_SAYS_DONE = re.compile(r"[✅✓✔]|\b(?:DONE|COMPLETED?)\b")


def task_headings(outline: Outline, pattern: re.Pattern[str]) -> dict[int, re.Match[str]]:
    """By line, each with its `id` and `title`. `Task 1.1` beneath `Task 1` is part of it."""
    found: dict[int, re.Match[str]] = {}
    level = 7
    for heading in outline.headings:
        if heading.level <= level:
            match = pattern.match(heading.text)
            level = heading.level if match and heading.level > 1 else 7
            found |= {heading.line: match} if match else {}
    below_title = {line: found[line] for line in found if outline.lines[line].startswith("##")}
    return below_title or found


def read_headed(outline: Outline, pattern: re.Pattern[str]) -> Found:
    headings = task_headings(outline, pattern)
    if not headings:
        return Found([])
    owners = {line: index for index, line in enumerate(headings)}
    division = divide(outline, list(_outside_tasks(outline, headings)), owners)
    boxes = {box.line: box for box in outline.boxes if box.line not in headings}
    pairs = zip(headings.values(), division.shares, strict=True)
    tasks = [_task(outline, heading, share, boxes) for heading, share in pairs]
    doubtful = (
        task.id
        for task, heading in zip(tasks, headings.values(), strict=True)
        if not task.done and _SAYS_DONE.search(heading.string)
    )
    notes = note_on("Done by their headings but not by their boxes, so still to run", doubtful)
    return Found(tasks, division.title, division.context, notes=[*notes, *division.notes])


def _outside_tasks(outline: Outline, tasks: Mapping[int, object]) -> Iterator[Heading]:
    level = 7
    for heading in outline.headings:
        if heading.line in tasks:
            level = heading.level
        elif heading.level <= level and not _STEP.match(heading.text):
            level = 7
            yield heading


def _task(
    outline: Outline, heading: re.Match[str], share: Share, boxes: Mapping[int, Box]
) -> ImportedTask:
    ticks = [boxes[line].done for line in share.lines if line in boxes]
    all_ticks = [*ticks, *(mark != " " for mark in _HEADING_BOX.findall(heading.string))]
    steps = [False for _, line in outline.prose(share.lines) if _STEP.match(line)]
    title = _TAGS.sub("", _HEADING_BOX.sub("", heading["title"]))
    return ImportedTask(
        id=heading["id"],
        title=title,
        text=paragraphs(outline.text_of(share.lines[1:]) or title, share.group),
        done=bool(all_ticks) and all(all_ticks),
        needs=needs_in(outline, share.lines),
        criteria=criteria_in(outline, share.lines),
        subtasks=ticks or steps,
    )
