"""Plans made of headings or numbered steps, as agents write them in plan mode."""

import re
from collections.abc import Iterator, Sequence

from task_shepherd.errors import BadInput
from task_shepherd.plan.importers.criteria import work_boxes
from task_shepherd.plan.importers.markdown import Box, Heading, Outline
from task_shepherd.plan.importers.markdown_formats import has_task_ids
from task_shepherd.plan.importers.markdown_tasks import outermost, read_starts, read_whole
from task_shepherd.plan.importers.series import (
    ANNOUNCED,
    GUESSED,
    LIKELY,
    Series,
    Start,
    label_of,
    series_at,
    series_in,
)
from task_shepherd.plan.importers.source import Source
from task_shepherd.plan.importers.topics import names_checking, names_tests, work_weight
from task_shepherd.plan.importers.values import Found, ImportedTask, note_on
from task_shepherd.text import counted

_MOST_READINGS = 3
_FINISHED = r"(?i:done|completed?|finished|shipped)"
_MARKED_DONE = re.compile(
    rf"[✅✓✔☑]|\b(?<!NOT )(?<!PARTIALLY )(?:DONE|COMPLETED?)\W*$|[(\[]{_FINISHED}[)\],]"
    rf"|[\u2013\u2014-] \W*{_FINISHED}\W*$|^~~.*~~$"
)
_UNFINISHED = re.compile(r"partial|in progress|not (?:yet|started|done)|\bwip\b", re.IGNORECASE)
_STATUS_DONE = re.compile(rf"\W*(?i:status)\W+{_FINISHED}(?:\W*|\W*[\d(].*)")


def is_headings(source: Source) -> bool:
    """Checkboxes are the tasks instead if they have ids, or if they spell out the headings."""
    if source.is_data or has_task_ids(source.outline):
        return False
    outline = source.outline
    best, boxes = next(iter(series_in(outline)), None), work_boxes(outline)
    if not best:
        return not boxes and (bool(outline.boxes) or _describes_work(outline))
    under_tests = [
        range(x.line, x.end) for x in outline.headings if _is_test_list(x.text, x.line, best)
    ]
    boxes = [box for box in boxes if not any(box.line in lines for lines in under_tests[:20])]
    return not boxes or (best.weight >= LIKELY and not _spelt_out(best, boxes))


def _is_test_list(heading: str, line: int, series: Series) -> bool:
    last = series.starts[-1].heading
    return line >= last.end and names_tests(heading)


def _describes_work(outline: Outline) -> bool:
    names = [heading.text for heading in outline.headings if heading != outline.title]
    if outline.title and label_of(outline.title.text):
        return True
    is_titled = bool(outline.title and re.search(r"\bplan\b", outline.title.text, re.IGNORECASE))
    return is_titled + any(map(names_checking, names)) + any(map(work_weight, names)) >= 2


def _spelt_out(series: Series, boxes: Sequence[Box]) -> bool:
    lines = {box.line for box in boxes}
    spans = (range(start.heading.line, start.heading.end) for start in series.starts)
    with_boxes = sum(not lines.isdisjoint(span) for span in spans)
    if not with_boxes:
        return series.weight < ANNOUNCED
    return 4 * with_boxes > 3 * len(series.starts)


def read_headings(source: Source) -> Found:
    outline = source.outline
    series = _chosen(source)
    if not series:
        return read_whole(outline)
    found = read_starts(outline, series.starts)
    ticked = {label_of(box.text) for box in outline.boxes if box.done} - {None}
    ticked -= {label_of(box.text) for box in outline.boxes if not box.done}
    pairs = list(zip(found.tasks, series.starts, strict=True))
    said = [not task.done and _says_done(outline, task, start, ticked) for task, start in pairs]
    tasks = [
        task._replace(done=task.done or done) for task, done in zip(found.tasks, said, strict=True)
    ]
    names = (task.id for task, done in zip(tasks, said, strict=True) if done)
    notes = [*found.notes, *note_on("Taken as done, as the file marks them", names)]
    if series.weight <= GUESSED + 1 and not source.first_task:
        notes.insert(0, "Nothing in the file says that these are its steps, so look them over.")
    return found._replace(tasks=tasks, notes=notes, read_from=series.name)


def _chosen(source: Source) -> Series | None:
    if not source.first_task:
        return next(iter(series_in(source.outline)), None)
    if series := series_at(source.outline, source.first_task - 1):
        return series
    raise BadInput(
        f"{source.path}:{source.first_task}: no heading or plain list item begins here. "
        "Give --first-task the line of one, or take the checkboxes with --from checklist."
    )


def _says_done(
    outline: Outline, task: ImportedTask, start: Start, ticked: set[tuple[str, str] | None]
) -> bool:
    """By a mark in its heading, a status line, or a ticked box elsewhere that names it."""
    heading = start.heading
    opening = outline.lines[heading.line + 1 : min(heading.end, heading.line + 6)]
    has_open_box = any(re.match(r"\s*[-*+] \[ ?\]", line) for line in task.text.split("\n"))
    if has_open_box or _UNFINISHED.search(heading.text):
        return False
    return bool(
        _MARKED_DONE.search(heading.text[:300])
        or any(_STATUS_DONE.fullmatch(line[:200]) for line in opening)
        or label_of(heading.text) in ticked
    )


def _within_one(series: Series, sections: Sequence[Heading]) -> bool:
    last = series.starts[-1].heading.line
    return any(section.line < series.line and last < section.end for section in sections)


def other_readings(source: Source, found: Found) -> Iterator[str]:
    """A note for each other way to read the file, with the flag that chooses it."""
    outline = source.outline
    taken = {task.line - 1 for task in found.tasks}
    everything = series_in(outline)
    least = min(LIKELY, everything[0].weight) if everything else 0
    others = [x for x in everything if x.weight >= least and x.line not in taken and x.starts[1:]]
    # A list within one task is no reading of the whole file.
    spans = [start.heading for best in everything[:1] for start in best.starts]
    others = [x for x in others[:50] if x is everything[0] or not _within_one(x, spans)]
    for series in others[:_MOST_READINGS]:
        count = counted(len(series.starts), "task")
        yield f"Another reading: --first-task {series.line + 1} makes {count} of {series.name}."
    boxes = outermost(outline)
    if boxes and taken.isdisjoint(box.line for box in boxes):
        count = counted(len(boxes), "task")
        yield f"Another reading: --from checklist makes {count} of the checkboxes."
