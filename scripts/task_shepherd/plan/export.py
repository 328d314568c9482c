"""A plan as `.coord/plan.yml`, version 2, and a task packet for each segment."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple, NotRequired, TypedDict

from task_shepherd.plan.importers.coord import passes
from task_shepherd.plan.importers.values import note_on, paragraphs
from task_shepherd.plan.model import (
    EXECUTOR,
    REVIEWER,
    Budget,
    Check,
    OnError,
    Plan,
    Role,
    Segment,
)
from task_shepherd.plan.yaml_io import write_yaml

COORD_FILE = ".coord/plan.yml"
_SLUG_LENGTH = 30
_KIND_ROLES: dict[str, Role] = {"implement": EXECUTOR, "review": REVIEWER, "clarity": REVIEWER}
_KIND_GOALS = {
    "implement": "Implement the plan's goal.",
    "review": "Review the work for bugs, security, compliance and scope.",
    "clarity": "Review the work for clarity.",
    "verify": "Verify the finished work.",
    "ship": "Push the work and open a pull request.",
    "follow": "Follow the pull request until it is merged or closed.",
    "tracker": "Update the issue tracker.",
    "cleanup": "Remove the worktree, unless it holds unsaved work.",
    "split": "Split the plan's goal into tasks.",
}
_CONFIRM = "Before you change anything, restate this scope. If the task conflicts with it, stop."
_RETURN = "status, summary, files_changed, tests_run, evidence_refs, risks, blockers"
_VERDICT = "End with one verdict and its evidence: PASS, FAIL or NEEDS_HUMAN."


class _CoordTask(TypedDict):
    id: str
    role: Role
    slug: str
    task_packet: str
    description: str
    depends_on: list[str]
    files_in_scope: list[str]
    files_out_of_scope: list[str]
    success_criteria: list[str]
    # Not part of the format: it tells an import which criteria were checks.
    checks: NotRequired[list[dict[str, object]]]


class Exported(NamedTuple):
    # Text by path from the project's root.
    files: dict[str, str]
    notes: Sequence[str]


def to_coord(plan: Plan, created_at: str, done: Collection[str] = ()) -> Exported:
    tasks = [_task(plan, each, number) for number, each in enumerate(plan.segments.values(), 1)]
    policy = {"policy_ref": plan.policy_ref, "checkpoint_ref": plan.checkpoint_ref}
    document = {
        "schema_version": 2,
        "round": 1,
        "goal": plan.goal or tasks[0]["description"].partition("\n")[0],
        **(policy if plan.policy_ref else {}),
        **({"prove": True} if plan.prove else {}),
        "created_at": created_at,
        "tasks": tasks,
    }
    packets = {task["task_packet"]: _packet(plan, task) for task in tasks}
    return Exported({COORD_FILE: write_yaml(document), **packets}, list(_losses(plan, done)))


def _task(plan: Plan, segment: Segment, number: int) -> _CoordTask:
    slug = _slug(segment.title) or _slug(segment.id) or "task"
    role = _KIND_ROLES.get(segment.kind, segment.role)
    writes = not segment.read_only and role != REVIEWER
    checks = [*(plan.checks_for(segment) if writes else ()), *segment.checks]
    # A reviewer writes nothing, so its scope is what it looks at.
    scope = segment.read if role == REVIEWER else segment.write
    task: _CoordTask = {
        "id": segment.id,
        "role": role,
        "slug": slug,
        "task_packet": f".ai/task_{number:03}_{slug}.md",
        "description": paragraphs(_KIND_GOALS.get(segment.kind, ""), segment.instructions),
        "depends_on": list(segment.needs),
        "files_in_scope": ["**/*"] if scope is None else list(scope),
        "files_out_of_scope": list(dict.fromkeys([*plan.protect, *segment.protect])),
        "success_criteria": [*(passes(check.run) for check in checks), *segment.criteria],
    }
    if checks:
        task["checks"] = list(map(_check_entry, checks))
    return task


def _check_entry(check: Check) -> dict[str, object]:
    return {k: v for k, v in check._asdict().items() if v != Check._field_defaults.get(k)}


def _slug(text: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", text.lower()))[:_SLUG_LENGTH].strip("-")


def _packet(plan: Plan, task: _CoordTask) -> str:
    segment, reviews = plan.segments[task["id"]], task["role"] == REVIEWER
    sections = {
        "Context": paragraphs(plan.goal, plan.context, f"Task {segment.id} of {COORD_FILE}."),
        "Role": task["role"],
        "Goal": task["description"],
        "Depends on": _items(segment.needs, "Nothing."),
        "Ask the user first": segment.gate,
        "May read": _items(segment.read, "The whole project."),
        "May write": _items([] if reviews else task["files_in_scope"], "Nothing."),
        "Must not touch": _items(task["files_out_of_scope"], "Any other file."),
        "Scope confirmation": _CONFIRM,
        "External actions": _items(segment.external, "None."),
        "Acceptance": _items(task["success_criteria"], "None is stated."),
        "Return": paragraphs(_RETURN, _VERDICT if reviews else ""),
    }
    body = (f"## {name}\n\n{text}" for name, text in sections.items() if text)
    return paragraphs(f"# Task {segment.id}: {segment.title or task['slug']}", *body) + "\n"


def _items(items: Sequence[str], otherwise: str) -> str:
    return "\n".join("- " + item.replace("\n", "\n  ") for item in items) or otherwise


def _losses(plan: Plan, done: Collection[str]) -> Iterator[str]:
    segments = plan.segments.values()
    lost = {
        "The format has no status, so these are open again": [s for s in segments if s.id in done],
        "These kinds of segment became plain tasks": [s for s in segments if s.kind != "work"],
        "A gate is only a line in the packet": [s for s in segments if s.gate],
        "`references` was left out": [s for s in segments if s.references],
        "`on_error` was left out": [s for s in segments if s.on_error != OnError()],
    }
    for what, concerned in lost.items():
        yield from note_on(what, (segment.id for segment in concerned))
    if plan.budget != Budget():
        yield "`budget` was left out: in version 2 only the policy sets limits."
