"""Sentences such as `T009 blocks T004`, with which a Spec Kit file closes."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice

from task_shepherd.plan.importers.markdown import Outline
from task_shepherd.plan.importers.values import Found

_ID = r"T\d{1,6}[a-z]?\b"
_SPAN = re.compile(rf"({_ID})(?: ?[-\u2013] ?({_ID}))?")
_LIST = rf"{_ID}(?:(?:,? and | ?[-\u2013,/&+] ?){_ID}){{0,100}}+"
# `Tests (T004-T007) before implementation (T008)` names its sides in brackets.
_SENTENCE = re.compile(
    rf"\b(?P<left>{_LIST})\)?(?: \([^()]{{0,80}}\))? "
    r"(?:blocks?|(?:must (?:complete|finish) )?before|(?P<reversed>depends? on|requires?)) "
    rf"(?=(?:[\w -]{{1,40}}\()?(?P<right>{_LIST}))"
)
_MOST_SENTENCES = 200


def with_stated_order(found: Found, outline: Outline) -> Found:
    """The tasks run in turn, so only a sentence that goes against the file's order adds a need."""
    tasks, notes = list(found.tasks), list(found.notes)
    position = {task.id: index for index, task in enumerate(tasks)}
    for line, first, then in islice(_sentences(outline), _MOST_SENTENCES):
        earlier, later = _positions(first, position), _positions(then, position)
        last = max(earlier, default=-1)
        early = sorted(each for each in later if each < last and earlier.isdisjoint(later))
        for index in early:
            tasks[index] = tasks[index]._replace(needs=[*tasks[index].needs, tasks[last].id])
        if early:
            names = ", ".join(tasks[index].id for index in early)
            notes.append(f"{tasks[last].id} runs before {names}, as line {line + 1} says.")
    return found._replace(tasks=tasks, notes=notes)


def _sentences(outline: Outline) -> Iterator[tuple[int, str, str]]:
    for number, line in outline.prose(range(len(outline.lines))):
        for said in _SENTENCE.finditer("" if number in outline.comments else line.replace("*", "")):
            left, right = said["left"], said["right"]
            yield (number, right, left) if said["reversed"] else (number, left, right)


def _positions(names: str, position: Mapping[str, int]) -> set[int]:
    spans = ((first, last or first) for first, last in _SPAN.findall(names))
    known = ((position[a], position[b]) for a, b in spans if a in position and b in position)
    return {index for first, last in known for index in range(first, last + 1)}
