"""Warnings: what is valid in a plan, but unlikely to do what its author meant."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from task_shepherd.globs import matcher
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.find import PLANS
from task_shepherd.plan.load import Reading, read_plan
from task_shepherd.plan.model import Check, Plan, Segment, plan_from
from task_shepherd.plan.problems import Remark, Route, excerpt
from task_shepherd.plan.shell_lines import scripts_run, unwatched_lines
from task_shepherd.plan.yaml_tree import YamlNode

_COMMANDS = {"checks", "run", "setup", "notify"}
_PROSE = {"instructions", "goal", "context", "title", "gate", "hint", "criteria", "external"}
_PLAN_DIR = re.compile(r"\$SHEPHERD_PLAN_DIR\b|\$\{SHEPHERD_PLAN_DIR\}")

Warnings = Iterator[tuple[int, str]]


def all_remarks(reading: Reading) -> list[Remark]:
    """Errors and warnings, in the order of the file."""
    plan, root = plan_from(reading.plan.document), reading.root
    home = PlanDir.at(Path(reading.file).parent)
    folder = os.path.relpath(home.path, home.workdir(plan.workdir))
    found = [*_cut_texts(root), *_plan_warnings(plan, folder, root)]
    for name, segment in plan.segments.items():
        found += _segment_warnings(plan, folder, segment, root, reading.plan.routes[name])
    warnings = [Remark(reading.file, line, message, warning=True) for line, message in found]
    return sorted(dict.fromkeys([*reading.remarks, *warnings]), key=lambda remark: remark.line)


def _cut_texts(root: YamlNode) -> Warnings:
    for route, node in root.cut_texts():
        keys = [step for step in route if isinstance(step, str)]
        if keys and keys[-1] in _COMMANDS | _PROSE and not any(k.startswith("x-") for k in keys):
            cut = f"YAML reads {excerpt(node.cut_off)} as a comment, leaving {excerpt(node.value)}."
            yield node.line, f"{cut} Quote the text, or set a real comment off by two spaces."


def _plan_warnings(plan: Plan, folder: str, root: YamlNode) -> Warnings:
    writers = [s for s in plan.segments.values() if s.kind in ("work", "implement")]
    yield from _check_warnings(plan, folder, plan.checks, writers, root, ())
    yield from _glob_warnings(plan.protect, root, ("protect",))


def _segment_warnings(
    plan: Plan, folder: str, segment: Segment, root: YamlNode, route: Route
) -> Warnings:
    yield from _check_warnings(plan, folder, segment.checks, [segment], root, route)
    yield from _glob_warnings(segment.write or (), root, (*route, "write"))
    yield from _glob_warnings(segment.protect, root, (*route, "protect"))


def _check_warnings(
    plan: Plan,
    folder: str,
    checks: Sequence[Check],
    segments: list[Segment],
    root: YamlNode,
    route: Route,
) -> Warnings:
    """`folder` is the plan's, from the workdir."""
    for index, check in enumerate(checks):
        node = root.nearest((*route, "checks", index, "run"))
        yield from _shell_warnings(check.run, node)
        for script in dict.fromkeys(scripts_run(_PLAN_DIR.sub(lambda _: folder, check.run))):
            if writer := next((s for s in segments if _may_write(plan, s, script)), None):
                risk = f"segment {excerpt(writer.id)} may rewrite its check script `{script}`."
                if _is_unseen(script):
                    risk += " Move it out of the plan's folder, which no glob reaches."
                yield node.line, f"{risk} Add the script to `protect`."


def _shell_warnings(command: str, node: YamlNode) -> Warnings:
    for index, sign in unwatched_lines(command):
        missed = f"a failure here is missed: `bash -e` ignores `{sign}` before the last line."
        line = node.line + 1 + index if node.literal else node.line
        yield line, f"{missed} Make it a check of its own, or end it with `|| exit 1`."
    if command.startswith("-"):
        listed = f"{excerpt(command)} is not a command: YAML reads `[ ... ]` as a list."
        yield node.line, f"{listed} Quote the check, or use `test`."


def _glob_warnings(globs: Sequence[str], root: YamlNode, route: Route) -> Warnings:
    for index, glob in enumerate(globs):
        line = root.nearest((*route, index)).line
        if re.search(r"\{.*,|, ", glob):
            yield line, f"{excerpt(glob)} is one pattern, commas and all. List each by itself."
        elif glob[0] in "\u2018\u201c":
            yield line, f"the curly quotes in {excerpt(glob)} are part of it. Use straight ones."
        elif re.search(r"\\(?:\w|\*\*)", glob):
            yield line, f"a backslash in {excerpt(glob)} is an escape. Separate folders with `/`."


def _is_unseen(path: str) -> bool:
    return path.startswith(f"{PLANS}/")


def _may_write(plan: Plan, segment: Segment, path: str) -> bool:
    if _is_unseen(path):
        return path not in (glob.lstrip("/") for glob in (*plan.protect, *segment.protect))
    if segment.read_only or matcher(plan.protect)(path) or matcher(segment.protect)(path):
        return False
    return segment.write is None or matcher(segment.write)(path)


class ValidationReport(NamedTuple):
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


def verdict_on(plan_dir: Path) -> ValidationReport:
    reading = read_plan(plan_dir)
    return ValidationReport(
        reading.file, len(reading.plan.document["segments"]), all_remarks(reading)
    )


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
