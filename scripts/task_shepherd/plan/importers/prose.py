"""Dependencies and commands that a task states in words."""

import re
from collections.abc import Iterator, Sequence

from task_shepherd.plan.importers.markdown import Outline

_ID = r"[A-Z]?\d+[a-z]?(?:\.\d+[a-z]?)*+"
_RANGE = rf"{_ID}(?: ?[-\u2013] ?{_ID})?+(?![\w%])"
_NEEDS = re.compile(
    r"(?:^[\s*_>-]{0,20}|[(\[;\u2014] ?|[.,-] |(?=depends on (?:T\d|task)))[*_]{0,2}"
    r"(?i:depends(?: on)?|dependenc(?:y|ies)|blocked by|after(?= T\d)|requires(?= T\d))[*_: ]++"
    rf"((?:(?i:tasks? )?{_RANGE}(?:,? and |, ?| ?[&+/] ?)?)++)"
)
_RUNNERS = (
    r"npm|npx|pnpm|yarn|bunx?|deno|node|python3?|pytest|uv|poetry|tox|ruff|mypy|cargo|go|make|just"
    r"|mvn|gradle|dotnet|swift|flutter|bundle|rake|rspec|mix|composer|php|docker|openspec|tsc|bash"
)
_COMMAND = re.compile(
    rf"`(?:(?:{_RUNNERS}) [^`]+|pytest|tox|make|tsc)`|\b[Rr]un:? `[^`]+`"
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
