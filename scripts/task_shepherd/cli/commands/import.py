from pathlib import Path
from shlex import quote

import click

from task_shepherd.cli.options import Output, json_option, no_prove_option
from task_shepherd.plan.importers.convert import FORMATS, Converted, import_plan
from task_shepherd.plan.model import PLAN_FILE


@click.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--name", required=True, help="The new plan's name.")
@click.option(
    "--from",
    "format_name",
    type=click.Choice(list(FORMATS), case_sensitive=False),
    help="The file's format. Default: told from its content.",
)
@click.option("--check", "checks", multiple=True, metavar="CMD", help="A check for every segment.")
@click.option("--tag", default="", help="The Task Master tag to take. Default: master.")
@no_prove_option
@json_option
def command(
    file: Path,
    name: str,
    format_name: str | None,
    checks: tuple[str, ...],
    tag: str,
    no_prove: bool,
    as_json: bool,
) -> None:
    """Make a plan from another tool's task list.

    Reads .coord/plan.yml, the tasks.md of Spec Kit, Kiro and OpenSpec, Superpowers plans, Task
    Master's tasks.json and Ralph's prd.json, and lists what it could not carry over.
    """
    plan_dir, converted = import_plan(
        file, name, format_name or "", tag, checks, prove=not no_prove
    )
    about = {"plan": name, "path": str(plan_dir), "format": converted.format}
    fields = {**about, **converted.counts, "notes": converted.notes}
    Output(_summary(plan_dir, converted, bool(checks)), fields).print(as_json)


def _summary(plan_dir: Path, converted: Converted, checked: bool) -> str:
    counts = converted.counts
    subtasks = f", {counts['subtasks']} subtasks ({counts['subtasks_done']} done)"
    lines = [
        f"Imported {counts['tasks']} {converted.format} tasks ({counts['done']} done)"
        f"{subtasks if counts['subtasks'] else ''} into {plan_dir / PLAN_FILE}",
        *(f"- {note}" for note in converted.notes),
        "The source is left alone: finished tasks will not be ticked there.",
    ]
    if not checked:
        lines.append("No segment has a check: add `checks` to the plan, or import with --check.")
    return "\n".join([*lines, f"Next: shepherd next {quote(plan_dir.name)}"])
