"""GSD's `PLAN.md`: `<task>` elements, whose text is Markdown and so no valid XML."""

import re
from collections.abc import Iterator
from html import unescape
from textwrap import dedent
from typing import NamedTuple

from task_shepherd.errors import BadInput
from task_shepherd.plan.importers.criteria import items_of
from task_shepherd.plan.importers.markdown import outline_of
from task_shepherd.plan.importers.source import Source, labelled, record, text, texts
from task_shepherd.plan.importers.values import Found, ImportedTask, SegmentKeys, paragraphs

_OPENING = re.compile(r"(?:^[ \t]*|(?<=>))<([a-z][\w-]*)(\s[^<>]*)?>", re.MULTILINE)
_TASK = re.compile(r"^[ \t]*<(?:task|feature)[ >]", re.MULTILINE)
_CRITERIA = ("verify", "done", "acceptance_criteria", "verification", "success_criteria")
_FOR_THE_USER = ("what-built", "how-to-verify", "decision", "options", "action", "instructions")


class _Element(NamedTuple):
    # Empty for the text between elements.
    tag: str
    attributes: str
    body: str


def is_gsd(source: Source) -> bool:
    if source.is_data or not _TASK.search(source.text):
        return False
    lines = source.outline.prose(range(len(source.outline.lines)))
    return any(line.lstrip().startswith(("<tasks>", "<task ", "<objective>")) for _, line in lines)


def read_gsd(source: Source) -> Found:
    body = "\n".join(source.outline.lines[source.front_text.count("\n") :])
    parts = [
        inner
        for outer in _elements(body)
        for inner in (_elements(outer.body) if outer.tag == "tasks" else [outer])
    ]
    if any(not part.tag and _TASK.search(part.body) for part in parts):
        raise BadInput(f"{source.path}: a <task> is never closed. Add its </task>.")
    listed = [part for part in parts if part.tag in ("task", "feature")]
    rest = [part for part in parts if part.tag not in ("task", "feature", "execution_context")]
    objective = next((part.body for part in rest if part.tag == "objective"), "")
    goal, _, purpose = objective.partition("\n\n")
    shared = (_labelled(part) for part in rest if part.tag not in ("objective", *_CRITERIA))
    must = record(source.front.get("must_haves"))
    notes = []
    if any(part.tag == "execution_context" for part in parts):
        notes.append("<execution_context>, which sends agents to GSD's workflow, was dropped.")
    if earlier := texts(source.front.get("depends_on")):
        notes.append(f"Finish the plans that this one depends on first: {', '.join(earlier)}.")
    return Found(
        [_task(part, number) for number, part in enumerate(listed, 1)],
        goal,
        paragraphs(purpose, *shared),
        notes=notes,
        rest=paragraphs(*(labelled(f"Required {k}", v) for k, v in must.items() if k != "truths")),
        criteria=[*texts(must.get("truths")), *_criteria(rest)],
        read_from="the <task> elements",
    )


def _elements(body: str) -> Iterator[_Element]:
    """The outermost ones. A tag that is never closed is text."""
    done, unclosed = 0, set()
    for opening in _OPENING.finditer(body):
        tag = opening[1]
        if opening.start() < done or tag in unclosed:
            continue
        end = body.find(f"</{tag}>", opening.end())
        if end < 0:
            unclosed.add(tag)
        elif not (tag == "task" and _TASK.search(body, opening.end(), end)):
            yield _Element("", "", body[done : opening.start()].strip())
            inside = body[opening.end() : end]
            yield _Element(tag, opening[2] or "", dedent(inside).strip())
            done = end + len(tag) + 3
    yield _Element("", "", body[done:].strip())


def _labelled(part: _Element) -> str:
    body = _unescaped(part.body)
    return labelled(re.sub("[-_]", " ", part.tag).capitalize(), body) if part.tag else body


def _unescaped(body: str) -> str:
    return re.sub(r"&(?:amp|lt|gt|quot);", lambda entity: unescape(entity[0]), body)


def _criteria(parts: list[_Element]) -> Iterator[str]:
    for part in (part for part in parts if part.tag in _CRITERIA):
        for inner in _elements(part.body):
            outline = outline_of(_unescaped(inner.body))
            yield from items_of(outline, range(len(outline.lines)))


def _task(element: _Element, number: int) -> ImportedTask:
    parts = list(_elements(element.body))
    named = {part.tag: part.body for part in reversed(parts)}
    name = named.get("name") or named.get("what-built") or named.get("decision") or ""
    settings: SegmentKeys = {}
    if "checkpoint" in element.attributes:
        asked = (_labelled(part) for part in parts if part.tag in _FOR_THE_USER)
        settings["gate"] = paragraphs("The plan stops here for you.", *asked, "Go on?")
    return ImportedTask(
        id=str(number),
        title=re.sub(r"^Task \d+\W+", "", _unescaped(text(name))),
        text=paragraphs(*(_labelled(p) for p in parts if p.tag not in ("name", *_CRITERIA)))
        or name,
        done=bool(re.search(r'status="(?:done|completed?)"', element.attributes)),
        criteria=list(_criteria(parts)),
        settings=settings,
    )
