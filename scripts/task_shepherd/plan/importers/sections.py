"""Shares a Markdown file's lines out: to a task, to a group of tasks, or to the whole plan."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from task_shepherd.plan.importers.background import BACKGROUND_FILE, MOST_SHARED
from task_shepherd.plan.importers.criteria import items_of
from task_shepherd.plan.importers.markdown import Heading, Outline
from task_shepherd.plan.importers.topics import names_checking, names_tests
from task_shepherd.plan.importers.values import Found, ImportedTask, note_on, paragraphs

# Closing sections that apply to every task. They join the context.
_SHARED = re.compile(
    r"\b(?:notes?|constraints?|conventions?|guidelines?|rules|context|non-goals|out of scope"
    r"|notas)\b|注意|备注|備考|说明|примечани",
    re.IGNORECASE,
)


class Share(NamedTuple):
    lines: Sequence[int]
    # The headings above the task, and what they say to all their tasks.
    group: str


class Division(NamedTuple):
    # All that belongs to no task.
    shared: Found
    shares: Sequence[Share]


@dataclass(eq=False)
class _Section:
    heading: Heading
    above: Sequence["_Section"]
    lines: list[int] = field(default_factory=list)
    # The tasks that begin under it, at any depth.
    tasks: list[int] = field(default_factory=list)
    # The task that began last before it, or -1.
    after: int = -1


def divide(outline: Outline, headings: Sequence[Heading], owners: Mapping[int, int]) -> Division:
    """`owners` gives the task, counted from 0, for each line on which one begins or goes on."""
    sections, lines, homes = _walk(outline, headings, owners)
    groups = {s for s in sections if 0 < len(s.tasks) < len(lines)}
    opening, closing = _place_rest(sections, groups, max(owners, default=-1), lines)
    long = [s for s in sections if s in groups and len(outline.text_of(s.lines)) > MOST_SHARED]
    about = {home: _group_text(outline, home, groups, long) for home in dict.fromkeys(homes)}
    return Division(
        _shared(outline, opening, closing, long),
        [Share(sorted(own), about[home]) for own, home in zip(lines, homes, strict=True)],
    )


def read_shared(outline: Outline, tasks: Sequence[ImportedTask]) -> Found:
    """For tasks that are listed elsewhere, so that all the text is shared."""
    sections, _, _ = _walk(outline, outline.headings, {})
    return _shared(outline, sections, [], [])._replace(tasks=tasks)


def _shared(
    outline: Outline, opening: list[_Section], closing: list[_Section], long: list[_Section]
) -> Found:
    """Criteria ahead of the tasks stay in the context too, since they describe the work."""
    before = {s: name for s in opening if (name := _topic(outline, s, names_checking))}
    after = {s: name for s in closing if (name := _topic(outline, s, names_tests))}
    testing = {**before, **after}
    lines = [n for s in testing for n in (s.heading.line, *s.lines)]
    criteria = items_of(outline, lines)
    others = [s for s in closing if s not in after]
    if sum(map(len, criteria)) > 2 * MOST_SHARED:
        criteria = [*_open_boxes(outline, testing), *_pointers(testing.values())]
        long = [*long, *after]
    context = [*opening, *(s for s in others if _is_shared(s))]
    rest = sorted([*long, *(s for s in others if not _is_shared(s))], key=lambda s: s.heading.line)
    names = (f"'{name}'" for name in testing.values() if criteria)
    return Found(
        [],
        goal=outline.title.text if outline.title else "",
        context=paragraphs(*(_text(outline, s) for s in context)),
        rest=paragraphs(*(_text(outline, s) for s in rest)),
        criteria=criteria,
        notes=[
            *outline.notes,
            *note_on("Read as criteria for the last task to run, and not as tasks", names),
            *_boxes_left(outline, [s for s in (*opening, *others) if s not in testing]),
        ],
    )


def _topic(outline: Outline, section: _Section, names: Callable[[str], bool]) -> str:
    """The heading that it has or stands under and that `names` accepts, unless tasks do too."""
    path = (s.heading for s in (*section.above, section) if not s.tasks)
    return next((x.text for x in path if x != outline.title and names(x.text)), "")


def _open_boxes(outline: Outline, sections: Iterable[_Section]) -> list[str]:
    lines = {number for section in sections for number in section.lines}
    return [box.text for box in outline.boxes if box.line in lines and not box.done]


def _pointers(names: Iterable[str]) -> list[str]:
    return [f"All that '{x}' in {BACKGROUND_FILE} asks for holds." for x in dict.fromkeys(names)]


def _boxes_left(outline: Outline, sections: Sequence[_Section]) -> list[str]:
    still_open = {box.line for box in outline.boxes if not box.done}
    counts = ((s.heading.text, len(still_open.intersection(s.lines))) for s in sections)
    places = (
        f"{count} under '{name}'" if name else f"{count} at the top"
        for name, count in counts
        if count
    )
    return note_on("Open checkboxes that are no tasks, kept in the shared text", places)


def _walk(
    outline: Outline, headings: Sequence[Heading], owners: Mapping[int, int]
) -> tuple[list[_Section], list[list[int]], list[_Section]]:
    """The sections, each task's lines, and the section that each task begins in."""
    by_line = {heading.line: heading for heading in headings if heading.line not in owners}
    sections = [_Section(Heading(-1, 0, ""), ())]
    lines: list[list[int]] = []
    homes: list[_Section] = []
    taker = sections[0].lines
    for number in range(len(outline.lines)):
        path = (*sections[-1].above, sections[-1])
        if heading := by_line.get(number):
            above = [section for section in path if section.heading.level < heading.level]
            sections.append(_Section(heading, above, after=len(lines) - 1))
            taker = sections[-1].lines
            continue
        if owners.get(number) == len(lines):
            for section in path:
                section.tasks.append(len(lines))
            lines.append([])
            homes.append(sections[-1])
        taker = lines[owners[number]] if number in owners else taker
        if number not in outline.comments:
            taker.append(number)
    return sections, lines, homes


def _place_rest(
    sections: Sequence[_Section], groups: set[_Section], end: int, lines: Sequence[list[int]]
) -> tuple[list[_Section], list[_Section]]:
    """The opening and closing sections. One between tasks joins its group or the task before."""
    opening, closing = [], []
    for section in (section for section in sections if section not in groups):
        group = next((s for s in reversed(section.above) if s in groups), None)
        whole = [section.heading.line, *section.lines]
        if section.heading.line > end:
            closing.append(section)
        elif group and group.tasks[0] > section.after:
            group.lines += whole
        elif section.after >= 0:
            lines[section.after] += whole
        else:
            opening.append(section)
    return opening, closing


def _is_shared(section: _Section) -> bool:
    outermost = next(s for s in (*section.above, section) if not s.tasks)
    return bool(_SHARED.search(outermost.heading.text))


def _text(outline: Outline, section: _Section) -> str:
    body, heading = outline.text_of(section.lines), section.heading
    if heading == outline.title or heading.line < 0 or (section.tasks and not body):
        return body
    return paragraphs(f"{'#' * heading.level} {heading.text}", body)


def _group_text(
    outline: Outline, home: _Section, groups: set[_Section], long: Sequence[_Section]
) -> str:
    path = [section for section in (*home.above, home) if section in groups]
    names = " > ".join(section.heading.text for section in path)
    texts = (
        f"Read '{s.heading.text}' in {BACKGROUND_FILE}." if s in long else outline.text_of(s.lines)
        for s in path
    )
    return paragraphs(names and f"Part of: {names}", *texts)
