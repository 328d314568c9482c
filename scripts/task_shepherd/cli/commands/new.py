import re
import shlex
from collections.abc import Callable, Sequence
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
from task_shepherd.plan.find import project_plans
from task_shepherd.plan.load import load_plan
from task_shepherd.plan.model import PLAN_FILE, Document, WorktreeSetup, plan_from
from task_shepherd.runner.commands import command as shown_command
from task_shepherd.runner.commands import program, short_command
from task_shepherd.shortcuts.after import how_it_follows, lower_plan
from task_shepherd.shortcuts.choices import Choices
from task_shepherd.shortcuts.issues import issue_tasks, planned_issues, references_in
from task_shepherd.shortcuts.new import Made, Task, given_task, new_split, new_task
from task_shepherd.shortcuts.templates.make import new_from_template
from task_shepherd.shortcuts.templates.values import parse_settings
from task_shepherd.system.files import TEXT_LIMIT
from task_shepherd.text import joined, one_line

_TASK: Final = {"task", "task_file", "issues", "labels"}
_SHARED: Final = {"checks", "base", "after", "copy", "setup", "unsupervised", "known_failures"}
_TASK_ONLY: Final = {"code_review", "clarity_review", "follow"}


class _New(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """click has no option with any number of values, which `--issue 12 15 18` needs."""
        spread: list[str] = []
        for word in args:
            if spread[-2:-1] == ["--issue"] and re.fullmatch(r"#?[0-9][0-9,#]*|https?://.*", word):
                spread.append("--issue")
            spread.append(word)
        return super().parse_args(ctx, spread)


@click.command("new", cls=_New)
@click.argument("name", required=False)
@click.option(
    "--task", metavar="TEXT", help="Make a reviewed task of this, or fill a template's {task}."
)
@click.option("--task-file", metavar="FILE", help="The task, or more of it; - is standard input.")
@click.option(
    "--issue",
    "issues",
    metavar="N...",
    multiple=True,
    help="Make a task of each of these issues on the forge. NAME may then be left out.",
)
@click.option(
    "--label",
    "labels",
    metavar="LABEL",
    multiple=True,
    help="The same for every open issue with this label. Repeat it to require several.",
)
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
@click.option("--after", metavar="PLAN", help="Start from that plan's work, and follow it.")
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
    name: str | None,
    task: str | None,
    task_file: str | None,
    issues: Sequence[str],
    labels: Sequence[str],
    split: str | None,
    template: str | None,
    settings: Sequence[str],
    checks: Sequence[str],
    base: str,
    after: str | None,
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
    lower, lower_base = ("", "") if after is None else lower_plan(after)
    worktree = WorktreeSetup(base, list(copy), list(setup), after=lower)
    choices = Choices(
        checks, worktree, unsupervised, code_review, clarity_review, not no_prove, known_failures
    )
    more = "" if task_file is None else read_input(task_file, TEXT_LIMIT)
    text, references = joined("\n\n", task, more), references_in(issues)

    def make(name: str, told: Task) -> Made:
        if split is not None:
            return new_split(name, split, choices)
        if told.text and template is None:
            return new_task(name, told, follow, choices)
        values = parse_settings(settings)
        return new_from_template(name, template or "starter", told, values, choices)

    if references or labels:
        tasks = issue_tasks(text, references, labels, base or lower_base)
        if labels or len(references) > 1:
            _one_for_each(tasks, name or "issue", make).print(as_json)
            return
        made = make(f"issue-{tasks[0].issue}" if name is None else name, tasks[0])
    elif name is None:
        raise click.UsageError("Missing argument 'NAME'.")
    else:
        made = make(name, given_task(text) if given & _TASK else Task())
    _written(made.path, made.remarks).print(as_json)


def _one_for_each(tasks: Sequence[Task], stem: str, make: Callable[[str, Task], Made]) -> Output:
    """An issue that has a plan is passed over, so that the same command serves every evening."""
    planned, names = planned_issues(), {each.name for each in project_plans()}
    plans, existing, lines, remarks = [], [], [], []
    for told in tasks:
        name = f"{stem}-{told.issue}"
        if there := planned.get(told.issue or 0) or (name in names and name):
            existing.append({"issue": told.issue, "name": there})
            lines.append(f"#{told.issue} has the plan {there} already.")
            continue
        made = make(name, told)
        about = _about(made.path, made.remarks)
        plans.append({**about, "issue": told.issue})
        lines.append(f"Wrote {name}: {one_line(told.title)}")
        remarks += about["remarks"]
    lines += dict.fromkeys(remarks)
    run = shlex.join([*program("run"), "run", "--all"])
    lines.append(f"Begin with: {run}" if tasks else "No open issue has that label.")
    return Output("\n".join(lines), {"plans": plans, "existing": existing})


def _consistent_options() -> set[str]:
    """The names of the options that were given. It raises if they do not go together."""
    context = click.get_current_context()
    source = click.core.ParameterSource.COMMANDLINE
    flags = {each.name or "": each.opts[0] for each in context.command.params}
    given = {name for name in flags if context.get_parameter_source(name) == source}
    given -= {"name", "as_json", "no_prove"}
    if given >= {"base", "after"}:
        unfit, why = {"base"}, "does not go with --after"
    elif "template" in given:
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


def _about(path: Path, remarks: list[str]) -> Document:
    plan = plan_from(load_plan(path).document)
    return {
        "name": path.name,
        "plan": str(path),
        "segments": list(plan.segments),
        "checks": [check.run for check in plan.checks],
        "remarks": [*remarks, *how_it_follows(plan)],
        "next": shown_command("next", PlanDir.at(path)),
    }


def _written(path: Path, remarks: list[str]) -> Output:
    about = _about(path, remarks)
    wrote = f"Wrote {path / PLAN_FILE}: {', '.join(about['segments'])}."
    begin = f"Begin with: {short_command('next', PlanDir.at(path))}"
    return Output("\n".join([wrote, *about["remarks"], begin]), about)
