"""From `shepherd.yaml` to a plan's document."""

from pathlib import Path
from typing import NamedTuple

from task_shepherd.errors import BadInput
from task_shepherd.plan.model import PLAN_FILE, LoadedPlan
from task_shepherd.plan.problems import Problem, Remark, listed
from task_shepherd.plan.validate import MAX_PLAN_BYTES, Validated, validated
from task_shepherd.plan.yaml_io import parse_yaml
from task_shepherd.plan.yaml_tree import YamlNode
from task_shepherd.system.files import read_text


class Reading(NamedTuple):
    """A plan file, as far as it could be read."""

    file: str
    text: str
    root: YamlNode
    plan: Validated
    remarks: list[Remark]

    @property
    def errors(self) -> list[Remark]:
        return [remark for remark in self.remarks if not remark.warning]


def load_plan(plan_dir: Path) -> LoadedPlan:
    """Raises BadInput with every error, each as `file:line: what`."""
    reading = read_plan(plan_dir)
    if reading.errors:
        raise BadInput(listed(reading.errors))
    return LoadedPlan(reading.plan.document, {**reading.plan.files, PLAN_FILE: reading.text})


def read_plan(plan_dir: Path) -> Reading:
    path = plan_dir / PLAN_FILE
    return read_plan_text(read_text(path, MAX_PLAN_BYTES), str(path), plan_dir)


def read_plan_text(text: str, file: str, plan_dir: Path | None) -> Reading:
    root, remarks = parse_yaml(text, file)
    if root is not None and root.value is None:
        root, remarks = None, [Remark(file, 1, "the plan is empty. Add `segments`.")]
    if root is None:
        return Reading(
            file, text, YamlNode(None, 1), Validated({"segments": []}, [], {}, {}), remarks
        )
    plan = validated(root.data(), plan_dir)
    remarks += [placed(problem, root, file) for problem in plan.problems]
    return Reading(file, text, root, plan, sorted(dict.fromkeys(remarks), key=lambda r: r.line))


def placed(problem: Problem, root: YamlNode, file: str) -> Remark:
    also = f" The other is on line {root.nearest(problem.also).line}." if problem.also else ""
    return Remark(file, root.nearest(problem.route).line, problem.message + also, problem.warning)
