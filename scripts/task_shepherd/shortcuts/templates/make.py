"""The plan behind `shepherd new --template`."""

from collections.abc import Mapping

from task_shepherd.config.defaults import read_defaults
from task_shepherd.engine.catalog import KINDS
from task_shepherd.errors import BadInput
from task_shepherd.plan.create import create_plan
from task_shepherd.plan.graph import side_by_side
from task_shepherd.plan.load import validated
from task_shepherd.plan.model import Document, Plan, plan_from
from task_shepherd.shortcuts.choices import (
    CheckEntries,
    Choices,
    Draft,
    Site,
    require_user_for_skills,
    with_options,
)
from task_shepherd.shortcuts.new import Made, Task, goal_of
from task_shepherd.shortcuts.templates.source import (
    Template,
    as_plan_data,
    plan_text,
    read_template,
)
from task_shepherd.shortcuts.templates.values import CHECK, CHECK_FAILS, filled_in, wanted
from task_shepherd.system.git.checkouts import checkout_around
from task_shepherd.text import first_of, joined, one_line

_MOST_COMMANDS = 12


def new_from_template(
    name: str, reference: str, task: Task, settings: Mapping[str, str], choices: Choices
) -> Made:
    require_user_for_skills(choices)
    draft = Draft(name, choices)
    template = read_template(draft.root, reference)
    places = wanted(template)
    if unknown := sorted(settings.keys() - places.keys()):
        has = ", ".join(f"{{{each}}}" for each in sorted(places)) or "none"
        raise BadInput(f"{template.path} has no `{{{unknown[0]}}}`. Its placeholders: {has}.")
    places_checks = CHECK in places or CHECK_FAILS in places
    checks = _checks_for(template, draft) if places_checks else []
    told = {"task": task.text, "goal": goal_of(task.text)} if task.text else {}
    values = {**template.values, **told, **settings}
    values.pop(CHECK, None)
    plan = as_plan_data(filled_in(template, values, checks))
    model = _model(template, plan)
    if not template.is_bundled:
        draft.remarks[:0] = _origin(template, model)
    if not template.is_users_own(draft.root):
        plan = _without_authority(plan, draft.remarks)
        if "budget" in plan:
            plan["budget"] |= read_defaults(None, name).get("budget", {})
    if task.text:
        plan = _with_task(plan, task, is_placed="task" in places)
    if not choices.prove:
        plan.pop("prove", None)
    if not checkout_around(draft.root):
        # Without git, a plan would work in its own folder by default.
        plan.setdefault("workdir", "../../..")
    added = [] if places_checks else _added_checks(model, draft)
    plan = draft.completed(plan, _site(model), added)
    path = create_plan(name, plan_text(template, plan), template.files)
    edit = ["Edit it before you begin."] if template.is_bundled else []
    return Made(path, [*draft.remarks, *draft.lacking, *edit])


def _checks_for(template: Template, draft: Draft) -> CheckEntries:
    """What `{check}` stands for."""
    if checks := draft.checks():
        return checks
    if own := template.values.get(CHECK):
        draft.remarks.append(f"No usual test command was found, so the template's stands: {own}")
    return [own] if own else []


def _added_checks(model: Plan, draft: Draft) -> CheckEntries:
    """For a template that has no `{check}`. Its own checks give way only to a flag."""
    if model.checks and not draft.choices.checks:
        return []
    return draft.checks(propose=not any(each.checks for each in model.segments.values()))


def _model(template: Template, plan: Document) -> Plan:
    checked = validated(plan, None)
    if errors := [each for each in checked.problems if not each.warning]:
        raise template.error(errors)
    return plan_from(checked.document)


def _site(model: Plan) -> Site:
    traits = [KINDS[each.kind] for each in model.segments.values()]
    if model.worktree is not None or any(each.task for each in traits):
        return "trunk"
    may_part = side_by_side(model) or any(each.plans for each in traits)
    return "head if needed" if may_part else "in place"


def _with_task(plan: Document, task: Task, *, is_placed: bool) -> Document:
    """Where the template has no `{task}`, the task is the goal and part of the context."""
    if not is_placed:
        plan = plan | {"goal": goal_of(task.text)}
        plan["context"] = joined("\n\n", task.text, plan.get("context"))
    segments = [
        with_options(each, issue=task.issue) if each.get("kind") == "ship" else each
        for each in plan["segments"]
    ]
    said_twice = "context" if plan.get("context") == plan.get("goal") else ""
    return {key: value for key, value in plan.items() if key != said_twice} | {"segments": segments}


def _without_authority(plan: Document, remarks: list[str]) -> Document:
    """The plan less what only the user may choose. Adds to `remarks` what that was."""
    plan, dropped = dict(plan), []
    if plan.get("mode") == "unsupervised" and plan.pop("mode"):
        dropped.append("`mode: unsupervised` (give --unsupervised)")
    if plan.pop("preapprove", None):
        dropped.append("`preapprove` (add it to the plan)")
    skills = [each.get("options", {}).pop("skill", None) for each in plan["segments"]]
    if any(skills):
        dropped.append("the review skills (give --code-review or --clarity-review)")
    if dropped:
        remarks.append(f"Left out of the template, as yours to choose: {'; '.join(dropped)}.")
    return plan


def _origin(template: Template, model: Plan) -> list[str]:
    """Where the plan is from, and the commands that it will run."""
    segments = model.segments.values()
    commands = [
        model.notify,
        *(model.worktree.setup if model.worktree else ()),
        *(each.foreach.get("run", "") for each in segments if each.foreach),
        *(check.run for check in (*model.checks, *(c for s in segments for c in s.checks))),
    ]
    lines = first_of([one_line(each) for each in dict.fromkeys(commands) if each], _MOST_COMMANDS)
    runs = "\n  ".join([" It runs these commands:", *lines]) if lines else ""
    return [f"From the template {template.path}.{runs}"]
