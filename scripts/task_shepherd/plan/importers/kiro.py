"""Kiro's `tasks.md`: `1.` is a task and `1.1` its subtask, however they are indented."""

import re

from task_shepherd.plan.importers import openspec
from task_shepherd.plan.importers.checklist import id_pattern, numbered, read_checklist
from task_shepherd.plan.importers.markdown import Outline
from task_shepherd.plan.importers.source import Source
from task_shepherd.plan.importers.values import Found

_NUMBER = r"\d+[A-Za-z]?"
_WITH_DOT = id_pattern(_NUMBER, end=r"\\?[.:)]")
_WITHOUT_DOT = id_pattern(_NUMBER)


def recognises(source: Source) -> bool:
    """Unlike OpenSpec's, most `1.1` lines here have a checkbox for a parent."""
    if source.is_data:
        return False
    tasks = set(numbered(source.outline, _task_pattern(source.outline)))
    parents = [name.split(".")[0] for name in numbered(source.outline, openspec.TASK)]
    if not parents:
        return bool(tasks & {"0", "1"} or numbered(source.outline, _WITH_DOT))
    return 2 * sum(parent in tasks for parent in parents) > len(parents)


def read(source: Source) -> Found:
    return read_checklist(source.outline, _task_pattern(source.outline))


def _task_pattern(outline: Outline) -> re.Pattern[str]:
    return _WITH_DOT if numbered(outline, _WITH_DOT) else _WITHOUT_DOT
