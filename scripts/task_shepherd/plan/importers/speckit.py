"""Spec Kit's `tasks.md`: checkboxes or headings with ids such as T001, under phases."""

import re

from task_shepherd.plan.importers.checklist import id_pattern, numbered, read_checklist
from task_shepherd.plan.importers.headed import read_headed, task_headings
from task_shepherd.plan.importers.markdown import Outline
from task_shepherd.plan.importers.source import Source
from task_shepherd.plan.importers.stated_order import with_stated_order
from task_shepherd.plan.importers.values import Found

# Also T023.5, T012a, T012-B, T-FIX-1 and the range T009-T017.
TASK = id_pattern(
    r"T(?:-[A-Z]{0,8}-?)?\d+[A-Za-z]{0,3}\d*"
    r"(?:[-._~\u2013](?:T?\d+[A-Za-z]?|[A-Za-z]\d*|[A-Z]+\d*)(?![0-9A-Za-z]))*"
)
_HEADING = re.compile(
    rf"(?:\[[xX]\]|\W){{0,8}}?{TASK.pattern}[\s*:.\uff1a\u2013\u2014-]*(?P<title>.*)"
)


def recognises(source: Source) -> bool:
    if source.is_data:
        return False
    outline = source.outline
    titles = [heading.text for heading in outline.headings]
    in_phases = any(title.startswith("Phase") for title in titles)
    has_numbers = any(box.text.lstrip("*")[:1].isdigit() for box in outline.boxes)
    has_ids = numbered(outline, TASK) or _by_headings(outline)
    return bool(has_ids or (outline.boxes and in_phases and not has_numbers))


def read(source: Source) -> Found:
    outline = source.outline
    by_headings = _by_headings(outline)
    found = read_headed(outline, _HEADING) if by_headings else read_checklist(outline, TASK)
    return with_stated_order(found, outline)._replace(goal=found.goal.removeprefix("Tasks: "))


def _by_headings(outline: Outline) -> bool:
    """One heading is not enough: that may be a title that names a ticket."""
    return len(task_headings(outline, _HEADING)) > max(1, len(numbered(outline, TASK)))
