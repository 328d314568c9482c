from collections.abc import Sequence
from pathlib import Path
from typing import Final

import click

from task_shepherd.cli.options import (
    Output,
    json_option,
    known_failures_option,
    no_prove_option,
    read_input,
)
from task_shepherd.errors import BadInput
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.load import load_plan
from task_shepherd.plan.model import PLAN_FILE, WorktreeSetup, plan_from
from task_shepherd.runner.commands import command as shown_command
from task_shepherd.runner.commands import short_command
from task_shepherd.shortcuts.choices import Choices
from task_shepherd.shortcuts.new import Task, new_split, new_task, read_task
from task_shepherd.shortcuts.templates.make import new_from_template
from task_shepherd.shortcuts.templates.values import parse_settings
from task_shepherd.system.files import TEXT_LIMIT
from task_shepherd.text import joined

_TASK: Final = {"task", "task_file", "issue"}
_SHARED: Final = {"checks", "base", "copy", "setup", "unsupervised", "known_failures"}
_TASK_ONLY: Final = {"code_review", "clarity_review", "follow"}


@click.command("new")
@click.argument("name")
@click.option(
    "--task", metavar="TEXT", help="Make a reviewed task of this, or fill a template's {task}."
)
@click.option("--task-file", metavar="FILE", help="The task, or more of it; - is standard input.")
@click.option("--issue", metavar="N", help="Take the task from this issue on the forge.")
@click.option("--split", metavar="GOAL", help="Have an agent split this goal into a graph.")
@click.option(
    "--template",
    metavar="NAME",
    help="A template's path or name: your own, starter, bug-fix, feature or parallel-refactor.",
)
@click.option(
    "--set",
    "settings",
    metavar="KEY=VALUE",
    multiple=True,
    help="Fills the template's {KEY}. Repeatable.",
)
@click.option("--check", "checks", metavar="CMD", multiple=True, help="Must pass. Repeatable.")
@click.option("--base", metavar="REF", default="", help="Default: the remote's default branch.")
@click.option("--copy", metavar="GLOB", multiple=True, help="Ignored files for the worktree.")
@click.option("--setup", metavar="CMD", multiple=True, help="Prepares the worktree.")
@click.option("--unsupervised", is_flag=True, help="The shepherd decides review findings.")
@click.option("--code-review", metavar="SKILL", default="", help="A skill, builtin or none.")
@click.option("--clarity-review", metavar="SKILL", default="", help="A skill, builtin or none.")
@click.option("--follow", is_flag=True, help="Follow the pull request until it is merged.")
@known_failures_option
@no_prove_option
@json_option
def command(
    name: str,
    task: str | None,
    task_file: str | None,
    issue: str | None,
    split: str | None,
    template: str | None,
    settings: Sequence[str],
    checks: Sequence[str],
    base: str,
    copy: Sequence[str],
    setup: Sequence[str],
    unsupervised: bool,
    code_review: str,
    clarity_review: str,
    follow: bool,
    known_failures: bool,
    no_prove: bool,
    as_json: bool,
) -> None:
    """Write a new plan: a reviewed task, a goal to split, or one from a template."""
    given = _consistent_options()
    worktree = WorktreeSetup(base, list(copy), list(setup))
    choices = Choices(
        checks, worktree, unsupervised, code_review, clarity_review, not no_prove, known_failures
    )
    told = Task()
    if given & _TASK:
        more = "" if task_file is None else read_input(task_file, TEXT_LIMIT)
        told = read_task(joined("\n\n", task, more), issue or "", base)
    if split is not None:
        made = new_split(name, split, choices)
    elif told.text and template is None:
        made = new_task(name, told, follow, choices)
    else:
        values = parse_settings(settings)
        made = new_from_template(name, template or "starter", told, values, choices)
    _written(made.path, made.remarks).print(as_json)


def _consistent_options() -> set[str]:
    """The names of the options that were given. It raises if they do not go together."""
    context = click.get_current_context()
    source = click.core.ParameterSource.COMMANDLINE
    flags = {each.name or "": each.opts[0] for each in context.command.params}
    given = {name for name in flags if context.get_parameter_source(name) == source}
    given -= {"name", "as_json", "no_prove"}
    if "template" in given:
        unfit, why = given & {"split", "follow"}, "does not go with --template"
    elif "settings" in given:
        unfit, why = {"settings"}, "needs --template"
    elif given & _TASK:
        unfit, why = given - _TASK - _SHARED - _TASK_ONLY, "does not go with a task"
    elif "split" in given:
        unfit, why = given - _SHARED - {"split"}, "does not go with --split"
    else:
        unfit, why = given, "needs --task, --task-file, --issue or --template"
    if unfit:
        raise BadInput(f"{flags[min(unfit)]} {why}. See `shepherd new --help`.")
    return given


def _written(path: Path, remarks: list[str]) -> Output:
    plan = plan_from(load_plan(path).document)
    begin = shown_command("next", PlanDir.at(path))
    checks = [check.run for check in plan.checks]
    about = {"segments": list(plan.segments), "checks": checks, "remarks": remarks, "next": begin}
    wrote = f"Wrote {path / PLAN_FILE}: {', '.join(plan.segments)}."
    text = "\n".join([wrote, *remarks, f"Begin with: {short_command('next', PlanDir.at(path))}"])
    return Output(text, {"name": path.name, "plan": str(path), **about})
