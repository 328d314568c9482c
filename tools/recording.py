"""Terminal output as an animated SVG. It has no script, so that a forge shows it in a README."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby
from textwrap import wrap
from typing import NamedTuple

_COLUMNS, _CELL, _LINE, _MARGIN, _BAR = 100, 8.4, 19, 20, 44
# The seconds for which a full screen stands.
_SETTLE = 2
_STYLE = """\
text { font: 14px ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace; fill: #d4dae2; \
white-space: pre }
.caption { font: 600 15px system-ui, sans-serif; fill: #fff }
.typed { fill: #fff; font-weight: bold }
.good { fill: #7ee2a8 }
.asked { fill: #f5d37a }
.aside { fill: #8b95a3 }
"""
# The first that matches a line gives its colour.
_TONES = {
    "typed": r"\$ ",
    "good": r"Proven|Passed|\S+ is done|.*complete[:,] passed|ship \(done\)",
    "asked": r"\[\w+-",
    "aside": r" +# |Then arm|Stop, and|.* it needs the user",
}


class Scene(NamedTuple):
    caption: str
    # Commands begin with "$ ".
    text: str


def animation(scenes: Sequence[Scene]) -> str:
    """Each scene in turn, for ever. Where motion is turned off, the last one stands."""
    screens = [list(_rows(each.text)) for each in scenes]
    parts = [_parts(rows) for rows in screens]
    total = sum(_SETTLE + sum(seconds for _, seconds in each) for each in parts)
    frames, groups, now = [], [], 0.0
    for number, (scene, screen) in enumerate(zip(scenes, parts, strict=True), 1):
        end = now + _SETTLE + sum(seconds for _, seconds in screen)
        title = [
            f'<text class="caption" x="{_MARGIN}" y="27">{escape(scene.caption)}</text>',
            f'<text class="aside" x="{_COLUMNS * _CELL:.0f}" y="27">{number}/{len(scenes)}</text>',
        ]
        hidden = "" if number == len(scenes) else ' opacity="0"'
        for at, (lines, seconds) in enumerate([(title, 0), *screen]):
            name = f"s{number}p{at}"
            frames.append(_keyframes(name, now / total, end / total, total))
            groups += [f'<g id="{name}"{hidden}>', *lines, "</g>"]
            now += seconds
        now = end
    width = round(_COLUMNS * _CELL) + 2 * _MARGIN + 10
    height = _BAR + (max(map(len, screens)) + 1) * _LINE + 8
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img">',
        "<title>A reviewed task in a terminal, from its first command to its push</title>",
        f"<style>\n{_STYLE}@media (prefers-reduced-motion: no-preference) {{",
        *frames,
        "}\n</style>",
        f'<rect width="{width}" height="{height}" rx="8" fill="#161b22"/>',
        f'<path d="M0 {_BAR - 2}H{width}" stroke="#30363d"/>',
        *groups,
        "</svg>\n",
    ])  # fmt: skip


def _rows(text: str) -> Iterator[tuple[str, str]]:
    """Each row of the screen, with its tone."""
    for line in text.splitlines():
        tone = next((name for name, start in _TONES.items() if re.match(start, line)), "")
        yield from ((tone, row) for row in wrap(line, _COLUMNS, break_on_hyphens=False) or [""])


def _parts(rows: Sequence[tuple[str, str]]) -> list[tuple[list[str], float]]:
    """Each command and each output, with the seconds that it takes to read."""
    runs = groupby(enumerate(rows), key=lambda row: row[1][0] == "typed")
    parts = ([_text(at, *row) for at, row in run] for _, run in runs)
    return [(lines, 0.75 + len(lines) / 4) for lines in parts]


def _text(row: int, tone: str, text: str) -> str:
    y = _BAR + (row + 1) * _LINE
    return f'<text class="{tone}" x="{_MARGIN}" y="{y}">{escape(text, quote=False)}</text>'


def _keyframes(name: str, start: float, end: float, seconds: float) -> str:
    steps = f"0% {{ opacity: 0 }} {start:.2%} {{ opacity: 1 }} {end:.2%} {{ opacity: 0 }}"
    rule = f"#{name} {{ animation: {name} {seconds}s step-end infinite }}"
    return f"{rule} @keyframes {name} {{ {steps} }}"
