"""Importing a file as a new plan of the project."""

from collections.abc import Sequence
from pathlib import Path

from task_shepherd.plan.create import create_plan
from task_shepherd.plan.find import project_root
from task_shepherd.plan.importers.convert import Converted, convert
from task_shepherd.plan.importers.source import Source
from task_shepherd.plan.importers.values import paragraphs
from task_shepherd.plan.validate import MAX_PLAN_BYTES
from task_shepherd.system.files import read_text

# What Spec Kit, Kiro and OpenSpec keep beside `tasks.md`, and the tasks refer to.
_COMPANIONS = ("requirements.md", "spec.md", "proposal.md", "design.md", "plan.md", "data-model.md")


def import_plan(
    file: Path, name: str, format_name: str, tag: str, checks: Sequence[str]
) -> tuple[Path, Converted]:
    converted = convert(Source(file, read_text(file, MAX_PLAN_BYTES), tag), format_name, checks)
    data = converted.data
    if companions := _companions(file):
        context = paragraphs(data.get("context", ""), f"Background: {', '.join(companions)}")
        data = {**data, "context": context}
    comment = "\n".join([f"Imported from {file.name} ({converted.format}).", *converted.notes])
    return create_plan(name, data, comment=comment), converted


def _companions(file: Path) -> list[str]:
    root, folder = project_root().resolve(), file.resolve().parent
    if file.name != "tasks.md" or not folder.is_relative_to(root):
        return []
    beside = (folder / name for name in _COMPANIONS)
    return [str(path.relative_to(root)) for path in beside if path.is_file()]
