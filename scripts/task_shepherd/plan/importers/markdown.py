"""The headings and checkboxes of a Markdown file, less those in fenced examples and comments."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from task_shepherd.text import plain

_FENCE = re.compile(r"\s*(`{3,}|~{3,})([^`]*)")
_BOX = re.compile(
    r"(?P<indent>\s*)(?:[-*+]|\d+[.)]|#{2,6})\s*+"
    r"\[ *+(?P<mark>[xX]|[^\w\s\]]\ufe0f?|) *+\](?!\()(?P<optional>\\?\*(?=\s|\d))?\s*(?P<text>.*)"
)
_TICKS = ("x", "X", "✓", "✔", "✅", "☑")


class Heading(NamedTuple):
    line: int
    level: int
    text: str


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
    comments: set[int]
    notes: Sequence[str]

    def prose(self, numbers: Sequence[int]) -> Iterator[tuple[int, str]]:
        return ((number, self.lines[number]) for number in numbers if number not in self.fenced)

    def text_of(self, numbers: Sequence[int]) -> str:
        """Those lines without the rules that part sections."""
        kept = (
            self.lines[number].rstrip()
            for number in numbers
            if number in self.fenced or not re.fullmatch(r"[-*_]{3,}\s*", self.lines[number])
        )
        return "\n".join(kept).strip("\n")


def outline_of(text: str) -> Outline:
    from markdown_it import MarkdownIt

    lines = plain(text.replace("\r", "\n").replace("\xa0", " ")).split("\n")
    # People's indentation is too loose for lists, and their `---` is a rule, not an underline.
    parser = MarkdownIt("zero", {"html": True}).enable(["fence", "heading", "html_block"])
    tokens = parser.disable(["inline", "text_join"]).parse("\n".join(_simplified(lines)) + "\n")
    headings, notes = [], []
    hidden: dict[str, set[int]] = {"fence": set(), "html_block": set()}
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
    return Outline(lines, headings, boxes, hidden["fence"], hidden["html_block"], notes)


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
