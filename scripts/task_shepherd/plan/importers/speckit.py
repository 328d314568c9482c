"""Spec Kit's `tasks.md`: checkboxes with ids such as T001, under phases."""

from task_shepherd.plan.importers.checklist import id_pattern, numbered, read_checklist
from task_shepherd.plan.importers.source import Source
from task_shepherd.plan.importers.values import Found

# Also T023.5, T012a, T012-B, T-FIX-1 and the range T009-T017.
TASK = id_pattern(
    r"T(?:-[A-Z]{0,8}-?)?\d+[A-Za-z]{0,3}\d*"
    r"(?:[-._~\u2013](?:T?\d+[A-Za-z]?|[A-Za-z]\d*|[A-Z]+\d*)(?![0-9A-Za-z]))*"
)


def recognises(source: Source) -> bool:
    if source.is_data:
        return False
    outline = source.outline
    titles = [heading.text for heading in outline.headings]
    in_phases = any(title.startswith("Phase") for title in titles)
    has_numbers = any(box.text.lstrip("*")[:1].isdigit() for box in outline.boxes)
    return bool(numbered(outline, TASK) or (outline.boxes and in_phases and not has_numbers))


def read(source: Source) -> Found:
    found = read_checklist(source.outline, TASK)
    return found._replace(goal=found.goal.removeprefix("Tasks: "))
