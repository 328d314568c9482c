"""Keeps briefs short: shared text past a limit goes to a file that the segments refer to."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from task_shepherd.plan.importers.markdown import outline_of
from task_shepherd.plan.importers.values import paragraphs
from task_shepherd.text import bullets, first_of

BACKGROUND_FILE = "background.md"
# The most characters of one shared text that each brief repeats.
MOST_SHARED = 2500
_MOST_CRITERIA = 1000
_MOST_NAMED = 15
_RULES = re.compile(r"constraint|convention|rules|non-goals|out of scope", re.IGNORECASE)


class Shared(NamedTuple):
    context: str
    # The text of the background file, or none.
    background: str


class _Section(NamedTuple):
    name: str
    text: str


def shared_text(context: str, rest: str) -> Shared:
    """Rules stay in the context first, then its other sections as far as they fit."""
    if len(context) + len(rest) <= MOST_SHARED:
        return Shared(paragraphs(context, rest), "")
    sections = _sections(context)
    room, kept = MOST_SHARED, set()
    for index, section in sorted(enumerate(sections), key=lambda s: not _RULES.search(s[1].name)):
        if len(section.text) <= room:
            room -= len(section.text)
            kept.add(index)
    moved = [each for index, each in enumerate(sections) if index not in kept] + _sections(rest)
    names = "; ".join(first_of([each.name[:60] for each in moved if each.name], _MOST_NAMED))
    pointer = f"{BACKGROUND_FILE} has the rest of the plan. Read the parts that concern your task"
    return Shared(
        paragraphs(
            *(sections[index].text for index in sorted(kept)),
            f"{pointer}: {names}." if names else f"{pointer}.",
        ),
        paragraphs(*(each.text for each in moved)) + "\n",
    )


def with_criteria(shared: Shared, criteria: Sequence[str]) -> Shared:
    """Show every task what the whole plan must meet, since any of them could break it."""
    if not criteria:
        return shared
    lead = "Only the last task is judged by the whole plan's criteria, but work towards them"
    listed = bullets(criteria)
    if len(listed) <= _MOST_CRITERIA:
        return shared._replace(context=paragraphs(shared.context, f"{lead}:\n{listed}"))
    return Shared(
        paragraphs(shared.context, f"{lead}. They are at the end of {BACKGROUND_FILE}."),
        paragraphs(shared.background, "## The whole plan's criteria", listed) + "\n",
    )


def _sections(text: str) -> list[_Section]:
    outline = outline_of(text)
    names = {heading.line: heading.text for heading in outline.headings if heading.parent < 0}
    cuts = sorted({0, *names, len(outline.lines)})
    found = (_Section(names.get(a, ""), "\n".join(outline.lines[a:b])) for a, b in pairwise(cuts))
    return [section for section in found if section.text.strip()]
