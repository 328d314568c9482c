"""The headings and checkboxes of a Markdown file, less those in fenced examples and comments."""

import re
from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from task_shepherd.text import plain

_FENCE = re.compile(r"\s*(`{3,}|~{3,})([^`]*)")
_BOX = re.compile(
    r"(?P<indent>\s*)(?:[-*+]|\d+[.)]|#{2,6})\s*+"
    r"\[ *+(?P<mark>[xX]|[^\w\s\]]\ufe0f?|) *+\](?!\()(?P<optional>\\?\*(?=\s|\d))?\s*(?P<text>.*)"
)
LIST_ITEM = re.compile(r" ?(?:[-*+]|\d{1,9}[.)])[ \t]+")
FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(?=(?:#.*\n|\n)*+[\w-]+:)(?s:.*?)\n---[ \t]*(?:\n|\Z)")
_TICKS = ("x", "X", "✓", "✔", "✅", "☑")


class Heading(NamedTuple):
    line: int
    level: int
    text: str
    # The line of the heading that it stands under, or -1, and the line after its section.
    parent: int = -1
    end: int = 0


class Box(NamedTuple):
    line: int
    indent: int
    mark: str
    optional: bool
    text: str

    @property
    def done(self) -> bool:
        return self.mark.startswith(_TICKS)


class Outline(NamedTuple):
    """Lines count from 0."""

    lines: Sequence[str]
    headings: Sequence[Heading]
    boxes: Sequence[Box]
    fenced: set[int]
    # Front matter counts as one.
    comments: set[int]
    notes: Sequence[str]
    title: Heading | None
    heading_at: Mapping[int, Heading]

    def boxes_under(self, name: str) -> list[Box]:
        """Those of the first section whose heading is that word, and has any."""
        pattern = re.compile(rf"[\W\d]*{name}\b", re.IGNORECASE)
        lines = [box.line for box in self.boxes]
        for heading in self.headings:
            first, last = bisect(lines, heading.line), bisect(lines, heading.end - 1)
            if first < last and heading != self.title and pattern.match(heading.text):
                return list(self.boxes[first:last])
        return []

    def prose(self, numbers: Sequence[int]) -> Iterator[tuple[int, str]]:
        return ((number, self.lines[number]) for number in numbers if number not in self.fenced)

    def text_of(self, numbers: Sequence[int]) -> str:
        """Those lines without the rules that part sections."""
        kept = (
            self.lines[number].rstrip()
            for number in numbers
            if number in self.fenced or not re.fullmatch(r"[-*_=]{3,}\s*", self.lines[number])
        )
        return "\n".join(kept).strip("\n")


def outline_of(text: str) -> Outline:
    from markdown_it import MarkdownIt

    lines = plain(text.replace("\r", "\n").replace("\xa0", " ")).split("\n")
    front = FRONT_MATTER.match("\n".join(lines))
    skipped = front[0].rstrip().count("\n") + 1 if front else 0
    lines = _unwrapped(_unindented(lines))
    body = [""] * skipped + _underlined_as_headings(_simplified(lines[skipped:]))
    # People's indentation is too loose for lists, and their `---` is a rule, not an underline.
    parser = MarkdownIt("zero", {"html": True}).enable(["fence", "heading", "html_block"])
    tokens = parser.disable(["inline", "text_join"]).parse("\n".join(body) + "\n")
    headings, notes = [], []
    hidden: dict[str, set[int]] = {"fence": set(), "html_block": set(range(skipped))}
    for index, token in enumerate(tokens):
        start, end = token.map or (0, 0)
        if token.type == "heading_open" and not lines[start].startswith(("  ", "\t")):
            headings.append(Heading(start, len(token.markup), tokens[index + 1].content))
        elif token.type == "fence" and token.content.count("\n") == end - start - 1:
            notes.append(f"The code fence on line {start + 1} is never closed; read as text.")
        elif token.type in hidden:
            hidden[token.type].update(range(start, end))
    unseen = hidden["fence"] | hidden["html_block"]
    boxes = [box for box in _boxes(lines) if box.line not in unseen]
    headings = _nested(headings, len(lines))
    return Outline(
        lines,
        headings,
        boxes,
        hidden["fence"],
        hidden["html_block"],
        notes,
        _title(headings),
        {heading.line: heading for heading in headings},
    )


def _nested(headings: Sequence[Heading], length: int) -> list[Heading]:
    nested: list[Heading] = []
    above: list[int] = []
    for heading in headings:
        while above and nested[above[-1]].level >= heading.level:
            closed = above.pop()
            nested[closed] = nested[closed]._replace(end=heading.line)
        nested.append(heading._replace(parent=nested[above[-1]].line if above else -1, end=length))
        above.append(len(nested) - 1)
    return nested


def _title(headings: Sequence[Heading]) -> Heading | None:
    """The first heading, if it has the top level and is not the first of `# Step 1`, `# Step 2`."""
    if not headings or headings[0].level != 1:
        return None
    counted = (re.match(r"\W*([^\W\d]*) ?\d", x.text) for x in headings if x.level == 1)
    first, *others = (match and match[1] for match in counted)
    return None if first is not None and first in others else headings[0]


def _unindented(lines: list[str]) -> list[str]:
    """Without the frame or margin of a plan copied from a terminal, whose first line has none."""
    if 2 * sum(line.lstrip().startswith("│") and line.endswith("│") for line in lines) > len(lines):
        lines = [re.sub(r"^ *[│╭╰]─*[╮╯]?", "", line).removesuffix("│").rstrip() for line in lines]
    filled = [line for line in lines if line.strip()]
    flush = [line for line in filled if not line.startswith(" ")]
    is_markup = any(map(LIST_ITEM.match, flush)) or any(x.startswith("#") for x in flush[1:])
    if len(filled) < 3 or len(flush) > max(1, len(filled) // 50) or is_markup:
        return lines
    margins = sorted(len(line) - len(line.lstrip(" ")) for line in filled[1:])
    margin = re.compile(f"^ {{1,{max(1, margins[len(margins) // 10])}}}")
    return [margin.sub("", line) for line in lines]


def _unwrapped(lines: list[str]) -> list[str]:
    """Without a Markdown fence around the whole, which a plan copied from a chat has."""
    filled = [number for number, line in enumerate(lines) if line.strip()]
    if len(filled) > 2 and re.fullmatch(r"`{3,}(?:md|markdown)\s*", lines[filled[0]]):
        ends = (filled[0], filled[-1]) if re.fullmatch(r"`{3,}\s*", lines[filled[-1]]) else ()
        return ["" if number in ends else line for number, line in enumerate(lines)]
    return lines


def _underlined_as_headings(lines: list[str]) -> list[str]:
    """Only a line of `=` underlines: see `outline_of` on `---`."""
    return [
        f"# {line}" if line[:1].isalnum() and re.fullmatch(r"={3,}\s*", below) else line
        for line, below in zip(lines, [*lines[1:], ""], strict=False)
    ]


def _simplified(lines: Sequence[str]) -> list[str]:
    """Without HTML tags, which hide what follows them, and without fences inside fences."""
    inner = set(_inner_fences(lines))
    return [
        "." if number in inner or re.match(r"\s*<(?!!--)", line) else line
        for number, line in enumerate(lines)
    ]


def _inner_fences(lines: Sequence[str]) -> Iterator[int]:
    """Writers nest fences of one length. To Markdown the inner one's end closes the outer."""
    outer, depth = "", 0
    inner: list[int] = []
    for number, line in enumerate(lines):
        fence = _FENCE.fullmatch(line)
        if not fence or not fence[1].startswith(outer):
            continue
        outer = outer or fence[1]
        depth += 1 if fence[2].strip() or not depth else -1
        inner.append(number)
        if not depth:
            yield from inner[1:-1]
            outer, inner = "", []


def _boxes(lines: Sequence[str]) -> Iterator[Box]:
    for number, line in enumerate(lines):
        if box := _BOX.match(line):
            indent = len(box["indent"].expandtabs(4))
            yield Box(number, indent, box["mark"], bool(box["optional"]), box["text"].rstrip())
