"""The dependencies, order and commands that a file states in words."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from task_shepherd.plan.importers.markdown import Outline
from task_shepherd.plan.importers.values import Found

_ID = r"[A-Z]?\d+[a-z]?(?:\.\d+[a-z]?)*+"
RUNNERS = (
    r"npm|npx|pnpm|yarn|bunx?|deno|node|python3?|pytest|uv|poetry|tox|ruff|mypy|cargo|go|make|just"
    r"|mvn|gradle|dotnet|swift|flutter|bundle|rake|rspec|mix|composer|php|docker|openspec|tsc|bash"
)
_SPECKIT_ID = r"T\d{1,6}[a-z]?\b"
_MOST_SENTENCES = 200
_RANGE = rf"{_ID}(?: ?[-\u2013] ?{_ID})?+(?![\w%])"
_NEEDS = re.compile(
    r"(?:^[\s*_>-]{0,20}|[(\[;\u2014] ?|[.,-] |(?=depends on (?:T\d|task)))[*_]{0,2}"
    r"(?i:depends(?: on)?|dependenc(?:y|ies)|blocked by|after(?= T\d)|requires(?= T\d))[*_: ]++"
    rf"((?:(?i:tasks? )?{_RANGE}(?:,? and |, ?| ?[&+/] ?)?)++)"
)
_COMMAND = re.compile(
    rf"`(?:(?:{RUNNERS}) [^`]+|pytest|tox|make|tsc)`|\b[Rr]un:? `[^`]+`"
    r"|\b(?:npm (?:run \w|test)|(?:cargo|go|pnpm|yarn|dotnet|mvn) test)"
)
# Kiro's `_Requirements: 1.1, 2.3_`, whose label may be translated.
_REQUIREMENTS = re.compile(r"_(?!Depends)[^_:\uff1a]{1,30}[:\uff1a] ?\d[^_]*_")
_RUN = re.compile(r"[*_]{0,2}Run\b[^:`]{0,40}:[*_]{0,2}(.*)")
_MARKER = re.compile(r"^\s*(?:[-*+] +)?(?:\[.\]\*? +)?")


def needs_in(outline: Outline, numbers: Sequence[int]) -> list[str]:
    """Ids, and ranges such as T001-T003."""
    lists = (found for _, line in outline.prose(numbers) for found in _NEEDS.findall(line))
    return [name.replace(" ", "") for each in lists for name in re.findall(_RANGE, each)]


def criteria_in(outline: Outline, numbers: Sequence[int]) -> list[str]:
    """The lines that give a command or cite requirements, each with what it expects."""
    criteria: list[str] = []
    for number, whole in outline.prose(numbers):
        line = _MARKER.sub("", whole).strip()
        if run := _RUN.match(line):
            command = run[1].strip() or "\n".join(_fenced_after(outline, number))
            criteria += [f"Run: {command}"] if command else []
        elif re.match(r"[*_]{0,2}Expected\b", line):
            before = criteria.pop() if criteria else ""
            criteria.append(f"{before}\n{line}".strip())
        elif _REQUIREMENTS.fullmatch(line) or _COMMAND.search(line):
            criteria.append(line.strip("_"))
    return list(dict.fromkeys(criteria))


def _fenced_after(outline: Outline, number: int) -> Iterator[str]:
    opener = number + 1 if number + 1 in outline.fenced else number + 2
    inside = opener + 1
    while opener in outline.fenced and inside + 1 in outline.fenced:
        if outline.lines[inside].lstrip().startswith(("```", "~~~")):
            return
        yield outline.lines[inside].strip()
        inside += 1


_SPAN = re.compile(rf"({_SPECKIT_ID})(?: ?[-\u2013] ?({_SPECKIT_ID}))?")
_LIST = rf"{_SPECKIT_ID}(?:(?:,? and | ?[-\u2013,/&+] ?){_SPECKIT_ID}){{0,100}}+"
# `Tests (T004-T007) before implementation (T008)` names its sides in brackets.
_SENTENCE = re.compile(
    rf"\b(?P<left>{_LIST})\)?(?: \([^()]{{0,80}}\))? "
    r"(?:blocks?|(?:must (?:complete|finish) )?before|(?P<reversed>depends? on|requires?)) "
    rf"(?=(?:[\w -]{{1,40}}\()?(?P<right>{_LIST}))"
)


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
