"""What `shepherd validate` finds."""

from pathlib import Path
from typing import Any, NamedTuple

from task_shepherd.plan.lint import all_remarks
from task_shepherd.plan.load import read_plan
from task_shepherd.plan.problems import Remark


class Verdict(NamedTuple):
    file: str
    segments: int
    remarks: list[Remark]

    @property
    def valid(self) -> bool:
        return all(remark.warning for remark in self.remarks)

    def summary(self) -> str:
        warnings = sum(remark.warning for remark in self.remarks)
        errors = len(self.remarks) - warnings
        also = f", {_counted(warnings, 'warning')}" if warnings else ""
        if errors:
            return f"{_counted(errors, 'error')}{also}. Mend the plan, then validate it again."
        return f"{self.file} is valid: {_counted(self.segments, 'segment')}{also}."

    def as_json(self) -> dict[str, Any]:
        lists: dict[str, list[dict[str, Any]]] = {"errors": [], "warnings": []}
        for file, line, message, warning in self.remarks:
            entry = {"file": file, "line": line, "message": message}
            lists["warnings" if warning else "errors"].append(entry)
        return {"valid": self.valid, "file": self.file, "segments": self.segments, **lists}


def verdict_on(plan_dir: Path) -> Verdict:
    reading = read_plan(plan_dir)
    return Verdict(reading.file, len(reading.plan.document["segments"]), all_remarks(reading))


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
