"""Lines for a terminal. They are built as `Text`, so nothing in them is ever read as markup."""

import re
import shutil
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from task_shepherd.text import one_line, plain
from task_shepherd.views.overview import Tone

_WIDEST = 120
_NARROWEST_NAME = 12
_GUTTER = "  "
# Stands for a space at which no line may break. Unicode keeps it for such uses.
_GLUE = "\ufdd0"
# A command that ends a line of a note, as in "To get them back: git ...", or has one to itself.
_COMMAND = re.compile(
    r"(?:^[ >]*|\bTo [a-z ]+: )"
    r"((?:GIT_[A-Z_]+=|git -C |git show refs/|(?:'[^']*/shepherd'|\S*shepherd) [a-z-]+ ['/]).*)"
)
_STYLES: dict[Tone, str] = {
    "good": "green",
    "unproven": "magenta",
    "warn": "yellow",
    "bad": "red",
    "live": "bright_blue",
    "idle": "dim",
    "strong": "bold",
    "": "",
}


class Column(NamedTuple):
    title: str
    right: bool = False


class Screen:
    def __init__(self) -> None:
        self.console = Console(soft_wrap=True)
        if self.console.no_color:
            self.console = Console(soft_wrap=True, color_system=None)
        columns = shutil.get_terminal_size().columns if self.console.is_terminal else 80
        self.width = max(40, min(columns, _WIDEST))

    def print(self, lines: Iterable[Text]) -> None:
        self.console.print(Text("\n").join(lines))

    def wrap(self, text: str, tone: Tone = "", indent: int = 0) -> list[Text]:
        lines = plain(text).rstrip().expandtabs(4).splitlines()
        return [toned(each, tone) for line in lines for each in self._wrapped(" " * indent + line)]

    def item(self, text: str) -> list[Text]:
        """One of a list, with its further lines indented more than its first."""
        first, *rest = self.wrap(text, indent=4) or [Text()]
        return [first[2:], *rest]

    def _wrapped(self, line: str) -> list[str]:
        """Wrap a line, repeating its indent and quotation mark, with `a command` in one piece."""
        if cell_len(line) <= self.width:
            return [line.rstrip()]
        words = line.lstrip(" >")
        margin = line[: min(len(line) - len(words), self.width // 2)]
        if command := _COMMAND.search(line):
            lead = line[: command.start(1)]
            return [*self._wrapped(lead), f"{margin}  {command[1]}"] if lead.strip(" >") else [line]
        glued = re.sub(r"`[^`]*`", lambda code: code[0].replace(" ", _GLUE), line[len(margin) :])
        parts = Text(glued).wrap(self.console, self.width - len(margin))
        return [(margin + part.plain.replace(_GLUE, " ")).rstrip() for part in parts]

    def table(
        self, columns: Sequence[Column], rows: Sequence[Sequence[Text]], indent: int = 0
    ) -> list[Text]:
        """Lay out a table. The last column is cut first, then the first. A lone cell spans it."""
        rows = [[toned(column.title, "idle") for column in columns], *rows]
        full = [row for row in rows if len(row) > 1]
        widths = [max(each.cell_len for each in cells) for cells in zip(*full, strict=True)]
        left = self.width - indent - sum(width + len(_GUTTER) for width in widths[1:-1])
        widths[0] = min(widths[0], max(left, _NARROWEST_NAME))
        widths[-1] = max(0, left - widths[0] - len(_GUTTER))
        lines = (_aligned(row, columns, widths) if len(row) > 1 else row[0] for row in rows)
        return [cut(Text.assemble(" " * indent, line), self.width) for line in lines]


def paragraphs(*parts: Sequence[Text]) -> list[Text]:
    return [line for part in parts if part for line in (Text(), *part)][1:]


def toned(text: str, tone: Tone = "") -> Text:
    return Text(plain(text), _STYLES[tone])


def cell(text: str, tone: Tone = "") -> Text:
    return toned(one_line(text), tone)


def pasteable(command: str) -> Text:
    """A command that is never wrapped or cut, so that it can be copied whole."""
    return toned(f"    {command}", "strong")


def cut(line: Text, width: int) -> Text:
    line = line.copy()
    line.rstrip()
    line.truncate(width, overflow="ellipsis" if width > 1 else "crop")
    return line


def _aligned(row: Sequence[Text], columns: Sequence[Column], widths: Sequence[int]) -> Text:
    cells = [cut(each, width) for each, width in zip(row, widths, strict=True)]
    for each, column, width in zip(cells, columns, widths, strict=True):
        each.align("right" if column.right else "left", width)
    return Text(_GUTTER).join(cells)
