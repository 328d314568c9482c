"""Mistakes that stop a YAML parser: each is named, and mended in memory so the rest is checked."""

import re
from typing import NamedTuple

from task_shepherd.plan.problems import excerpt

# A pattern for a line, its repair, and the complaint.
_PASTED = (
    (r"^```.*", "", "a Markdown code fence. Remove this line."),
    (r"^([ -]*(?:\w+:)?)\xa0", r"\1 ", "a no-break space (U+00A0). Type an ordinary space."),
    (r"^([ -]*[a-z_]+:)(?=[^\s/])", r"\1 ", "a space must follow the key's `:`."),
)


class Mistake(NamedTuple):
    line: int
    message: str
    # The whole text, with every line where it was.
    mended: str


def find_mistake(text: str, starts_at: int, fails_at: int) -> Mistake | None:
    """The known mistake behind a parser's error, given as offsets into the text."""
    if text[starts_at : starts_at + 1] == "*":
        return _unquoted_glob(text, starts_at)
    return _tab(text, fails_at) or _pasted(text, fails_at)


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def quote_glob(glob: str) -> str:
    return f'{excerpt(glob)} starts with `*`, which YAML reads as an alias. Quote it: "{glob}".'


def _unquoted_glob(text: str, offset: int) -> Mistake:
    glob = re.split(r"[\s,\]}]", text[offset : offset + 200])[0]
    return Mistake(line_at(text, offset), quote_glob(glob), f"{text[:offset]}_{text[offset + 1 :]}")


def _tab(text: str, offset: int) -> Mistake | None:
    start = text.rfind("\n", 0, offset) + 1
    before, rest = text[:start], text[start:].lstrip(" \t")
    if "\t" not in text[start : len(text) - len(rest)]:
        return None
    mended = before + " " * _likely_indent(before, rest) + rest
    return Mistake(line_at(text, offset), "indented with a tab. YAML needs spaces.", mended)


def _pasted(text: str, offset: int) -> Mistake | None:
    """The parser may notice these only on the next line."""
    start = text.rfind("\n", 0, max(text.rfind("\n", 0, offset), 0)) + 1
    end = (text + "\n").find("\n", offset)
    for pattern, repair, message in _PASTED:
        if found := re.compile(pattern, re.MULTILINE).search(text, start, end):
            mended = text[: found.start()] + found.expand(repair) + text[found.end() :]
            return Mistake(line_at(text, found.start()), message, mended)
    return None


def _likely_indent(before: str, rest: str) -> int:
    lines = [line for line in before[-5000:].split("\n") if line.strip()[:1] not in ("", "#")]
    above = lines[-1] if lines else ""
    key_column = len(above) - len(above.lstrip(" -"))
    if above.rstrip().endswith((":", "|", ">")):
        return key_column + 2
    if not rest.startswith("- "):
        return key_column
    like = "- id:" if rest.startswith("- id:") else "- "
    return next((line.index("-") for line in lines[::-1] if line.lstrip().startswith(like)), 0)
