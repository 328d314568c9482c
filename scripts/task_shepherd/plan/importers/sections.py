"""Shares a Markdown file's lines out: to a task, to a group of tasks, or to the whole plan."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from task_shepherd.errors import BadInput
from task_shepherd.plan.importers.markdown import Heading, Outline
from task_shepherd.plan.importers.values import note_on, paragraphs
from task_shepherd.plan.load import MAX_PLAN_BYTES

# Closing sections that apply to every task. The others mostly list the tasks again.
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
    title: str
    context: str
    shares: Sequence[Share]
    notes: Sequence[str]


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
    title = next((s for s in sections[1:2] if s.heading.level == 1), None)
    groups = {s for s in sections if 0 < len(s.tasks) < len(lines)}
    context, closing = _place_rest(sections, groups, max(owners), lines)
    shared = [s for s in closing if _is_shared(s)]
    texts = (_text(outline, s, headed=s is not title) for s in (*context, *shared))
    left = (f"'{s.heading.text}'" for s in closing if not _is_shared(s) and s.above[-1].tasks)
    about = {home: _group_text(outline, home, groups) for home in dict.fromkeys(homes)}
    if sum(len(about[home]) for home in homes) > MAX_PLAN_BYTES:
        raise BadInput("The text that tasks share takes the plan past the limit of 5 MB. Cut it.")
    return Division(
        title.heading.text if title else "",
        paragraphs(*texts),
        [Share(sorted(own), about[home]) for own, home in zip(lines, homes, strict=True)],
        [*outline.notes, *note_on("Sections after the last task were not carried over", left)],
    )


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


def _text(outline: Outline, section: _Section, headed: bool) -> str:
    body = outline.text_of(section.lines)
    if not headed or section.heading.line < 0 or (section.tasks and not body):
        return body
    return paragraphs(outline.lines[section.heading.line], body)


def _group_text(outline: Outline, home: _Section, groups: set[_Section]) -> str:
    path = [section for section in (*home.above, home) if section in groups]
    names = " > ".join(section.heading.text for section in path)
    return paragraphs(names and f"Part of: {names}", *(outline.text_of(s.lines) for s in path))
