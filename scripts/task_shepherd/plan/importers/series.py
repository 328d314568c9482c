"""Finds the runs of headings or list items that could be a plan's tasks, the likeliest first."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from task_shepherd.plan.importers.markdown import LIST_ITEM, Heading, Outline
from task_shepherd.plan.importers.topics import (
    names_background,
    names_checking,
    names_later,
    names_tests,
    work_weight,
)

# A line that stands for a heading, such as a bold line or a list item, is below every real one.
_LINE_LEVEL = 7
_DRESS = r"(?:\[[ xX]\]|[\W_]){0,8}?"
_GAP = r"(?![0-9A-Za-z])[\s*_:.)\]、\uff1a\u2013\u2014-]*(?P<title>.*)"
_LABELLED = re.compile(
    rf"{_DRESS}(?:\d+(?:\.\d+)*\.? +\**)?(?i:major |main )?"
    r"(?P<word>(?i:phase|step|milestone|stage|part|task|sprint"
    r"|session|iteration|wave|commit|pr|slice|fix|change|day|week|batch|chunk|story|workstream"
    r"|etapa|fase|paso|passo|hito|étape|schritt|этап|шаг|фаза|bước|giai đoạn)(?![A-Za-z])"
    r"|阶段|步骤|里程碑|ステップ|フェーズ|단계|第|M(?=\d)) ?[#-]?"
    r"(?P<id>\d+[A-Za-z]?(?:[.-]\d+[a-z]?)*+|[IVX]{1,4}|[A-Z]\d*|[一二三四五六七八九十]+"
    rf"|(?i:one|two|three|four|five|six|seven|eight|nine|ten))(?:步|阶段)?{_GAP}"
)
_COUNTED = re.compile(rf"{_DRESS}(?P<id>\d+)(?P<word>단계){_GAP}")
_NUMBERED = re.compile(
    rf"{_DRESS}(?P<id>[A-Z]?\d{{1,3}}[a-z]?(?:\.\d+)*+(?![-%])|[A-Z](?=[.)] )"
    rf"|[一二三四五六七八九十]+(?=、)){_GAP}"
)

_TITLE_COLUMN = re.compile(r"task|step|title|name|what|description", re.IGNORECASE)

# How surely a series is the plan.
NAMED, ANNOUNCED, LIKELY, GUESSED = 8, 6, 4, 1


class Start(NamedTuple):
    """Where a task begins."""

    heading: Heading
    id: str
    title: str


class Series(NamedTuple):
    starts: Sequence[Start]
    # What its members are, in words for the user.
    name: str
    weight: int

    @property
    def line(self) -> int:
        return self.starts[0].heading.line


def label_of(text: str) -> tuple[str, str] | None:
    """`phase` and `2` for a text that begins with "Phase 2"."""
    match = _labelled(text)
    return (match["word"].lower(), match["id"]) if match else None


def _labelled(text: str) -> re.Match[str] | None:
    return _LABELLED.match(text[:1000]) or _COUNTED.match(text[:1000])


def series_in(outline: Outline) -> list[Series]:
    finder = _Finder(outline)
    found = [*finder.labelled(), *finder.subheadings(), *finder.lists(), *finder.rows_and_bullets()]
    found.sort(key=lambda each: (-each.weight, each.starts[0].heading.level, -len(each.starts)))
    by_line: dict[int, Series] = {}
    for series in found:
        by_line.setdefault(series.line, series)
    return list(by_line.values())


def series_at(outline: Outline, line: int) -> Series | None:
    """The series that begins on that line; else the heading or item there and those like it."""
    if known := next((each for each in series_in(outline) if each.line == line), None):
        return known
    finder = _Finder(outline)
    first = finder.headings.get(line) or next((x for x in finder.lines if x.line == line), None)
    if not first:
        return None
    pool = outline.headings if first.level < _LINE_LEVEL else finder.lines
    like = [
        x for x in pool if x.line >= line and (x.parent, x.level) == (first.parent, first.level)
    ]
    like = [x for x in like if x is first or not (names_tests(x.text) or names_later(x.text))]
    kind = "headings" if first.level < _LINE_LEVEL else "items"
    return Series(_starts(like), f"the {kind}{finder.place(first)}", NAMED)


class _Finder:
    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._title = outline.title
        self.headings = outline.heading_at
        self.lines = list(self._lines_like_headings())

    def labelled(self) -> Iterator[Series]:
        """`Phase 1`, `Phase 2`: as headings, or else as bold lines or list items."""
        groups = defaultdict[tuple[str, int, int], list[Heading]](list)
        for each in (*self._outline.headings, *self.lines):
            if each != self._title and (label := label_of(each.text)) and not self._aside(each):
                is_item = LIST_ITEM.match(self._outline.lines[each.line])
                groups[label[0], each.level, each.parent if is_item else -2].append(each)
        for (word, level, _), members in groups.items():
            is_list = LIST_ITEM.match(self._outline.lines[members[0].line])
            kind = "headings" if level < _LINE_LEVEL else "lines"
            listed = LIKELY if self._announced(members[0]) else GUESSED + 1
            weight = NAMED if level < _LINE_LEVEL else listed if is_list else ANNOUNCED
            name = f"the '{word.capitalize()}' {kind}"
            if len(members) > 1 or level < _LINE_LEVEL:
                weight = weight if len(members) > 1 else 0
                yield Series(_without_repeats(_starts(members)), name, weight)

    def subheadings(self) -> Iterator[Series]:
        """Numbered headings, and any under a heading that announces the work."""
        for members in _by_parent([x for x in self._outline.headings if x != self._title]):
            if self._aside(members[0]):
                continue
            announced, top = self._announced(members[0]), self._is_top(members[0])
            numbered = [x for x in members if _NUMBERED.match(x.text) or _labelled(x.text)]
            place = self.place(members[0])
            if len(numbered) > 1:
                # A document may number its chapters: 1. Goal, 2. Scope.
                chapters = sum(names_background(x.text) for x in numbered) * 4 >= len(numbered)
                chapters |= top and any(work_weight(x.text) == 2 for x in numbered)
                weight = LIKELY + 1 + announced if announced else LIKELY if top else GUESSED
                if announced or not (chapters or self._in_background(members[0])):
                    yield Series(_starts(numbered), f"the numbered headings{place}", weight)
            elif announced:
                work = [x for x in members if not (names_background(x.text) or _closes(x))]
                if len(work) > 1:
                    yield Series(_starts(work), f"the headings{place}", LIKELY - 2 + 2 * announced)

    def lists(self) -> Iterator[Series]:
        """Numbered lists under a heading that announces the work, or under none."""
        lines = self._outline.lines
        numbered = [x for x in self.lines if re.match(r"[* ]{0,2}\d+[.)]", lines[x.line])]
        for members in _by_parent(numbered):
            announced, top = self._announced(members[0]), self._is_top(members[0])
            if len(members) > 1 and (announced or top) and not self._aside(members[0]):
                name = f"the numbered list{self.place(members[0])}"
                yield Series(
                    _starts(members), name, (GUESSED + 1, LIKELY - 1, LIKELY + 1)[announced]
                )

    def rows_and_bullets(self) -> Iterator[Series]:
        """Numbered rows and plain bullets are tasks only under a heading that announces steps."""
        lines = self._outline.lines
        for mark, kind in ((r"\|", "table"), (r" ?[-*+] ", "list")):
            for members in _by_parent([x for x in self.lines if re.match(mark, lines[x.line])]):
                if members[1:] and self._announced(members[0]) == 2 and not self._aside(members[0]):
                    name = f"the {kind}{self.place(members[0])}"
                    yield Series(_starts(members), name, LIKELY - (1 if kind == "table" else 2))

    def place(self, member: Heading) -> str:
        return "" if self._is_top(member) else f" under '{self.headings[member.parent].text[:60]}'"

    def _is_top(self, member: Heading) -> bool:
        return member.parent < 0 or self.headings[member.parent] == self._title

    def _above(self, member: Heading) -> Iterator[Heading]:
        while not self._is_top(member):
            member = self.headings[member.parent]
            yield member

    def _announced(self, member: Heading) -> int:
        parent = next(self._above(member), None)
        is_task = parent and _labelled(parent.text)
        return work_weight(parent.text) if parent and not is_task else 0

    def _aside(self, member: Heading) -> bool:
        return any(names_tests(x.text) or names_later(x.text) for x in self._above(member))

    def _in_background(self, member: Heading) -> bool:
        return any(names_background(x.text) for x in self._above(member))

    def _lines_like_headings(self) -> Iterator[Heading]:
        outline, parent, column = self._outline, -1, 1
        boxes = {box.line for box in outline.boxes}
        for number, line in outline.prose(range(len(outline.lines))):
            item = LIST_ITEM.match(line)
            if number in self.headings:
                parent = number
            elif number in outline.comments or number in boxes:
                continue
            elif line.startswith("|"):
                cells = [cell.strip(" *") for cell in line.strip().strip("|").split("|")]
                if not re.fullmatch(r"(?:\w+ |[A-Z])?\d+(?:\.\d+)*[a-z]?", cells[0]):
                    named = (n for n, x in enumerate(cells) if n and _TITLE_COLUMN.fullmatch(x))
                    column = column if "--" in line else next(named, 1)
                elif column < len(cells):
                    text = f"{cells[0]}. {cells[column]}"
                    yield Heading(number, _LINE_LEVEL, text, parent, number + 1)
            elif item or line.startswith("**") or (line[:1].isalpha() and _labelled(line)):
                text = line.lstrip("-+ ") if not line.startswith("* ") else line[2:]
                yield Heading(number, _LINE_LEVEL, text.strip(), parent, number + 1)


def _closes(heading: Heading) -> bool:
    """A bare `Tests` among the changes is one of them."""
    return names_checking(heading.text)


def _by_parent(members: Sequence[Heading]) -> Iterator[list[Heading]]:
    groups = defaultdict[int, list[Heading]](list)
    for member in members:
        groups[member.parent].append(member)
    return iter(groups.values())


def _starts(members: Sequence[Heading]) -> list[Start]:
    matches = [_labelled(each.text) or _NUMBERED.match(each.text[:1000]) for each in members]
    return [
        Start(each, match["id"], match["title"] or each.text)
        if match
        else Start(each, str(number), each.text)
        for number, (each, match) in enumerate(zip(members, matches, strict=True), 1)
    ]


def _without_repeats(starts: Sequence[Start]) -> list[Start]:
    """A summary names the phases a second time. The longer section of the two is the task."""
    longest: dict[tuple[str, str], Start] = {}
    for start in sorted(starts, key=lambda each: each.heading.line - each.heading.end):
        longest.setdefault((start.id, re.sub(r"\W", "", start.title.lower())[:8]), start)
    return sorted(longest.values())


def by_line(starts: Sequence[Start]) -> Mapping[int, Start]:
    return {start.heading.line: start for start in starts}
