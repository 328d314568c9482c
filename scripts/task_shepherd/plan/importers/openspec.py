"""OpenSpec's `tasks.md`: checkboxes numbered `1.1`, under numbered headings."""

from task_shepherd.plan.importers.checklist import id_pattern, read_checklist
from task_shepherd.plan.importers.source import Source
from task_shepherd.plan.importers.values import Found

# Also 8a.1, 1.2b and A.1.
TASK = id_pattern(r"(?:\d+[A-Za-z]?|[A-Z]\d*)\.\d+(?:-?[A-Za-z]\d*(?![A-Za-z]))?")


def recognises(source: Source) -> bool:
    """To OpenSpec any checkbox is a task, so it comes last among the formats."""
    return not source.is_data and bool(source.outline.boxes)


def read(source: Source) -> Found:
    return read_checklist(source.outline, TASK)
