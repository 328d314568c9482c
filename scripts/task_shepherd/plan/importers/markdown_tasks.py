"""Finding the tasks of a Markdown file, whether they are checkboxes or headings."""

import re
from collections.abc import Iterator, Mapping, Sequence
from textwrap import dedent
from typing import NamedTuple

from task_shepherd.plan.importers.criteria import criteria_lines, items_of, work_boxes
from task_shepherd.plan.importers.markdown import Box, Heading, Outline
from task_shepherd.plan.importers.prose import criteria_in, needs_in
from task_shepherd.plan.importers.sections import Share, divide, read_shared
from task_shepherd.plan.importers.series import Start, by_line
from task_shepherd.plan.importers.values import Found, ImportedTask, note_on, paragraphs


def id_pattern(name: str, end: str = r"[.:)]?") -> re.Pattern[str]:
    """Matches an id at the start of a checkbox's text, in whatever dress."""
    dress = r"(?:\[P\] |[*_`~\[]|(?i:task) ){0,6}"
    return re.compile(rf"{dress}(?P<id>(?>{name}))(?!\.\d)[*_`\]]{{0,3}}{end}(?![0-9A-Za-z%])")


# For checkboxes that are not expected to have ids.
NO_ID = re.compile(r"(?!)")
_OTHER_ID = id_pattern(r"\d+[a-z]?(?=[.:)])|[A-Z]{1,8}(?:-\d\d|\d{3})\d*")
_DOTTED = id_pattern(r"[A-Z]?\d*[a-z]?(?:\.\d+[a-z]?)+")


class _Start(NamedTuple):
    id: str
    box: Box
    title: str
    subtasks: list[Box]


def numbered(outline: Outline, pattern: re.Pattern[str]) -> list[str]:
    return [match["id"] for box in outline.boxes if (match := pattern.match(box.text))]


def read_checklist(
    outline: Outline, pattern: re.Pattern[str], boxes: Sequence[Box] | None = None
) -> Found:
    """A task is a checkbox whose text begins with `pattern`; without any, each outermost one."""
    has_ids = bool(numbered(outline, pattern))
    if boxes is None:
        boxes = outline.boxes if has_ids else work_boxes(outline) or outline.boxes
    if not boxes:
        return Found([])
    sorter = _sorted(outline, pattern, boxes)
    division = divide(outline, outline.headings, sorter.owners)
    # A checkbox that is a task or a subtask stays one, whatever it stands under.
    listed = criteria_lines(outline)
    listed = listed if listed.isdisjoint(sorter.owners) else set()
    pairs = list(zip(sorter.starts, division.shares, strict=True))
    tasks = [_checkbox_task(outline, start, share, listed) for start, share in pairs]
    finished = {n for start, share in pairs if start.box.done for n in share.lines}
    unrun = (
        b.line + 1
        for b in outline.boxes
        if not b.done and b.line in finished and b.line not in sorter.owners
    )
    notes = [
        *sorter.notes(),
        *note_on("Open checkboxes that follow a finished task will not be run, on lines", unrun),
        *division.shared.notes,
    ]
    read_from = "the checkboxes with ids" if has_ids else "the outermost checkboxes"
    return division.shared._replace(tasks=tasks, notes=notes, read_from=read_from)


def outermost(outline: Outline) -> list[Box]:
    """The checkboxes that are tasks if the file is read as a plain checklist."""
    return [start.box for start in _sorted(outline, NO_ID, outline.boxes).starts]


def read_whole(outline: Outline) -> Found:
    """A file that describes one piece of work, and lists no steps."""
    if not outline.headings:
        return Found([])
    title = outline.headings[0].text
    task = ImportedTask(
        "1", title, f"Carry out the plan: {title}", line=outline.headings[0].line + 1
    )
    advice = "The file lists no steps. If it has some, give the first one's line with --first-task."
    found = read_shared(outline, [task])
    return found._replace(notes=[advice, *found.notes], read_from="the file as a whole")


def _sorted(outline: Outline, pattern: re.Pattern[str], boxes: Sequence[Box]) -> "_Sorter":
    sorter = _Sorter(outline._replace(boxes=boxes), pattern)
    for box in boxes:
        sorter.place(box)
    return sorter


class _Sorter:
    """Tells tasks from subtasks: by number where there is one, and else by indentation."""

    def __init__(self, outline: Outline, pattern: re.Pattern[str]) -> None:
        self.starts: list[_Start] = []
        self.owners: dict[int, int] = {}
        self._pattern = pattern
        self._has_ids = bool(numbered(outline, pattern))
        self._headings = sorted((heading.line for heading in outline.headings), reverse=True)
        self._by_id: dict[str, int] = {}
        self._open: int | None = None
        self._strays: list[int] = []
        self._orphans: list[str] = []

    def place(self, box: Box) -> None:
        while self._headings and self._headings[-1] <= box.line:
            self._headings.pop()
            self._open = None
        dotted = _DOTTED.match(box.text)
        if own := self._pattern.match(box.text):
            self._begin(box, own)
        elif dotted and (parent := self._parent(dotted["id"])) is not None:
            self._join(box, parent)
        elif self._open is not None and box.indent > self.starts[self._open].box.indent:
            self._join(box, self._open)
        elif dotted and self._has_ids:
            self._orphans.append(dotted["id"])
            self._begin(box, dotted)
        elif self._has_ids:
            self._strays.append(box.line + 1)
        else:
            self._begin(box, dotted or _OTHER_ID.match(box.text))

    def notes(self) -> Iterator[str]:
        odd = (start.id for start in self.starts if start.box.mark and not start.box.done)
        parallel = any(re.search(r"\[P\]|\(P\)", start.box.text) for start in self.starts)
        yield from note_on("Neither ticked nor empty, so taken as not done", odd)
        yield from note_on("Subtasks without a parent became tasks", self._orphans)
        yield from note_on("Checkboxes without an id are not tasks, on lines", self._strays)
        if not self._has_ids and self._pattern is not NO_ID:
            yield "The file lacks this format's task ids, so each outermost checkbox is a task."
        if parallel:
            yield "Tasks marked as parallel run in turn until you give them `needs` and `write`."

    def _parent(self, name: str) -> int | None:
        parts = name.split(".")[:8]
        above = (".".join(parts[:length]) for length in range(len(parts) - 1, 0, -1))
        return next((self._by_id[each] for each in above if each in self._by_id), None)

    def _begin(self, box: Box, match: re.Match[str] | None) -> None:
        name = match["id"] if match else str(len(self.starts) + 1)
        self._open = self.owners[box.line] = len(self.starts)
        if match:
            self._by_id[name] = self._open
        self.starts.append(_Start(name, box, box.text[match.end() if match else 0 :], []))

    def _join(self, box: Box, task: int) -> None:
        self._open = self.owners[box.line] = task
        self.starts[task].subtasks.append(box)


def _checkbox_task(outline: Outline, start: _Start, share: Share, listed: set[int]) -> ImportedTask:
    own, criteria = _apart(outline, share, listed)
    details = dedent(outline.text_of(own))
    optional = "This task is optional." if start.box.optional else ""
    has_starred = any(box.optional for box in start.subtasks)
    starred = "A subtask marked * is optional." if has_starred else ""
    return ImportedTask(
        id=start.id,
        title=re.sub(r"^[\s:.\-\u2013\u2014]*(?:(?:\[\w{1,12}\]|\(P\))\s+)*", "", start.title),
        text=paragraphs(start.box.text, details, optional, starred, share.group),
        done=start.box.done,
        needs=needs_in(outline, share.lines),
        criteria=criteria,
        subtasks=[box.done for box in start.subtasks],
        line=start.box.line + 1,
    )


def _apart(outline: Outline, share: Share, listed: set[int]) -> tuple[list[int], list[str]]:
    """The lines of a task's text below its first, and its criteria."""
    first, *others = share.lines
    if first in listed:
        return others, criteria_in(outline, share.lines)
    own = [number for number in others if number not in listed]
    stated = items_of(outline, [number for number in others if number in listed])
    return own, [*criteria_in(outline, [first, *own]), *stated]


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
    matches = task_headings(outline, pattern)
    headings = [heading for heading in outline.headings if heading.line in matches]
    if not headings:
        return Found([])
    starts = [Start(x, matches[x.line]["id"], matches[x.line]["title"]) for x in headings]
    found = read_starts(outline, starts)
    doubtful = (
        task.id
        for task, heading in zip(found.tasks, headings, strict=True)
        if not task.done and _SAYS_DONE.search(heading.text)
    )
    notes = note_on("Done by their headings but not by their boxes, so still to run", doubtful)
    return found._replace(notes=[*notes, *found.notes], read_from="the task headings")


def read_starts(outline: Outline, starts: Sequence[Start]) -> Found:
    """Each task has the text from its start to the next, or to the end of its section."""
    lines = by_line(starts)
    owners = {line: index for index, line in enumerate(lines)}
    division = divide(outline, list(_outside_tasks(outline, lines)), owners)
    boxes = {box.line: box for box in outline.boxes if box.line not in lines}
    listed = criteria_lines(outline)
    pairs = zip(starts, division.shares, strict=True)
    tasks = [_headed_task(outline, start, share, boxes, listed) for start, share in pairs]
    return division.shared._replace(tasks=tasks)


def _outside_tasks(outline: Outline, tasks: Mapping[int, object]) -> Iterator[Heading]:
    level = 7
    for heading in outline.headings:
        if heading.line in tasks:
            level = heading.level
        elif heading.level <= level and (level == 7 or not _STEP.match(heading.text)):
            level = 7
            yield heading


def _headed_task(
    outline: Outline, start: Start, share: Share, boxes: Mapping[int, Box], listed: set[int]
) -> ImportedTask:
    heading = start.heading
    ticks = [boxes[line].done for line in share.lines if line in boxes]
    all_ticks = [*ticks, *(mark != " " for mark in _HEADING_BOX.findall(heading.text))]
    steps = [False for _, line in outline.prose(share.lines[1:]) if _STEP.match(line)]
    title = _TAGS.sub("", _HEADING_BOX.sub("", start.title))
    own, criteria = _apart(outline, share, listed)
    # A list item's first line is its text, which a title would cut short.
    is_line = not outline.lines[heading.line].lstrip().startswith("#") or len(title) > 100
    body = outline.text_of([heading.line, *own] if is_line else own)
    return ImportedTask(
        id=start.id,
        title=title,
        text=paragraphs(body or title, share.group),
        done=bool(all_ticks) and all(all_ticks),
        needs=needs_in(outline, share.lines),
        criteria=criteria,
        subtasks=ticks or steps,
        line=heading.line + 1,
    )
