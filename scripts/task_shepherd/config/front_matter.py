"""YAML front matter in Markdown: reading it, and setting a key with the rest left as it is."""

import re

from task_shepherd.errors import BadInput
from task_shepherd.plan.problems import Route
from task_shepherd.plan.yaml_io import parse_yaml, read_yaml, write_yaml

_OPENING = re.compile(r"\ufeff?\s*^\ufeff?---[ \t]*\r?$\n?", re.MULTILINE)
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*\r?$\n?", re.MULTILINE)


def split(text: str, source: str) -> tuple[dict[str, object], str]:
    """The keys, and the Markdown after them."""
    span = _span(text, source)
    if span is None:
        return {}, text
    start, end, after = span
    data = read_yaml(text[start:end], source, first_line=text.count("\n", 0, start) + 1)
    if not isinstance(data, dict | None):
        raise BadInput(f"{source}:2: the front matter must be lines of `key: value`. Mend it.")
    return data or {}, text[after:]


def line_of(text: str, key: str) -> int:
    found = re.search(_entry(key), text, re.MULTILINE)
    return text.count("\n", 0, found.start()) + 1 if found else 1


def line_at(text: str, source: str, route: Route) -> int:
    """The line of a nested key, or of the nearest that leads to it."""
    start, end, _ = _span(text, source) or (0, 0, 0)
    root, _ = parse_yaml("\n" * text.count("\n", 0, start) + text[start:end], source)
    return root.nearest(route).line if root else 1


def with_key(text: str, source: str, key: str, value: object) -> str:
    """Comments, order, line ends and a BOM all stay."""
    newline = "\r\n" if "\r\n" in text else "\n"
    entry = write_yaml({key: value}).rstrip("\n").replace("\n", newline) if value else f"{key}:"
    span = _span(text, source)
    if span is None:
        mark = "\ufeff" if text.startswith("\ufeff") else ""
        return newline.join([f"{mark}---", entry, "---", text.removeprefix(mark)])
    start, end, _ = span
    old = re.compile(_entry(key), re.MULTILINE).search(text, start, end)
    if old is None:
        return text[:end] + entry + newline + text[end:]
    comment = re.search(r"[ \t]+#[^\r\n]*", old[0].partition("\n")[0])
    first, *rest = entry.split(newline)
    entry = newline.join([first + (comment[0] if comment else ""), *rest])
    return text[: old.start()] + entry + text[old.end() :]


def _entry(key: str) -> str:
    """A top-level key with the lines that continue its value."""
    return rf"""^["']?{re.escape(key)}["']?[ \t]*:[^\r\n]*(?:\r?\n(?:[ \t]+[^#\s]|- )[^\r\n]*)*"""


def _span(text: str, source: str) -> tuple[int, int, int] | None:
    if re.match(r"\ufeff?---\r(?!\n)", text):
        raise BadInput(f"{source}:1: the lines end in CR alone. Save the file with LF line ends.")
    opening = _OPENING.match(text)
    if opening is None:
        return None
    closing = _CLOSING.search(text, opening.end())
    if closing is None:
        line = text.count("\n", 0, opening.end())
        raise BadInput(f"{source}:{line}: the front matter has no end. Add a `---` line after it.")
    return opening.end(), closing.start(), closing.end()
