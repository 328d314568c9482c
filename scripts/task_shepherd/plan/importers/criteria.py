"""Finding the passages of a Markdown file that list criteria, and parting them into items."""

import re
from collections.abc import Iterator, Sequence
from textwrap import dedent

from task_shepherd.plan.importers.markdown import LIST_ITEM, Box, Outline
from task_shepherd.plan.importers.topics import names_checking, names_criteria, names_later

_LABEL = re.compile(r"[*_]{2}[^*_]{2,50}[*_]{2}:?|\w[\w ]{1,50}:")
_NUMBERED = re.compile(r"\W*\d")


def criteria_lines(outline: Outline) -> set[int]:
    """The lines of each section or labelled list of criteria, with its heading or label."""
    lines: set[int] = set()
    for heading in outline.headings:
        # `3. Verification` is one of the numbered parts of the work.
        names = names_criteria if _NUMBERED.match(heading.text) else names_checking
        if heading != outline.title and names(heading.text):
            lines.update(range(heading.line, heading.end))
    for number, line in outline.prose(range(len(outline.lines))):
        if number not in lines and _is_label(line) and (listed := _list_after(outline, number)):
            lines.update(range(number, listed[-1] + 1))
    return lines


def work_boxes(outline: Outline) -> list[Box]:
    """The checkboxes that are neither criteria nor put off until later."""
    aside = criteria_lines(outline)
    for heading in outline.headings:
        if heading != outline.title and names_later(heading.text):
            aside.update(range(heading.line, heading.end))
    return [box for box in outline.boxes if box.line not in aside]


def _is_label(line: str) -> bool:
    return bool(_LABEL.fullmatch(line.rstrip())) and names_checking(line)


def _list_after(outline: Outline, label: int) -> list[int]:
    listed: list[int] = []
    for number in range(label + 1, len(outline.lines)):
        line = outline.lines[number]
        if LIST_ITEM.match(line) or (listed and line.startswith((" ", "\t"))):
            listed.append(number)
        elif line.strip():
            break
    return listed


def items_of(outline: Outline, numbers: Sequence[int]) -> list[str]:
    """Each list item or paragraph, with the lines and code that belong to it."""
    return [text for text in map(_item_text, _items(outline, numbers)) if text]


def _items(outline: Outline, numbers: Sequence[int]) -> Iterator[list[str]]:
    headings = outline.heading_at
    item: list[str] = []
    for number in numbers:
        line = outline.lines[number].rstrip()
        if number in outline.comments:
            continue
        if number in outline.fenced or not line or line.startswith(("  ", "\t")):
            item.append(line)
        elif number in headings or _is_label(line) or re.fullmatch(r"[-*_]{3,}", line):
            yield item
            name = headings[number].text if number in headings else ""
            item = [f"{name}:", ""] if name and not names_checking(name) else []
        elif _begins_item(line, item):
            yield item
            item = [line]
        else:
            item.append(line)
    yield item


def _begins_item(line: str, item: Sequence[str]) -> bool:
    """Not if it goes on with a paragraph, or is the first thing that a lead-in announces."""
    if item and not LIST_ITEM.match(item[0]) and "".join(item[-2:]).rstrip("*").endswith(":"):
        return False
    return bool(LIST_ITEM.match(line)) or not item or not item[-1]


def _item_text(lines: Sequence[str]) -> str:
    text = dedent("\n".join(lines)).strip()
    marker = LIST_ITEM.match(text)
    return re.sub(r"^(?:\[.?\] *)?(?:#\d+ )?", "", text[marker.end() :]) if marker else text
