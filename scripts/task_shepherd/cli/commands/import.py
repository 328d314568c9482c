from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from shlex import quote

import click

from task_shepherd.cli.options import Output, json_option, no_prove_option, read_input
from task_shepherd.config.defaults import read_defaults, with_defaults
from task_shepherd.plan.find import project_root
from task_shepherd.plan.importers.convert import (
    FORMATS,
    Converted,
    convert,
    read_folder,
    short_title,
    write_plan,
)
from task_shepherd.plan.importers.source import Source
from task_shepherd.plan.load import MAX_PLAN_BYTES
from task_shepherd.plan.model import PLAN_FILE
from task_shepherd.text import first_of, one_line

_MOST_LISTED = 40


@click.command("import")
@click.argument("file", type=click.Path(allow_dash=True))
@click.option("--name", required=True, help="The new plan's name.")
@click.option(
    "--from",
    "format_name",
    type=click.Choice(list(FORMATS), case_sensitive=False),
    help="The file's format. Default: told from its content.",
)
@click.option(
    "--first-task",
    type=click.IntRange(min=1),
    metavar="LINE",
    help="Take the heading or list item on this line, and those like it, as the tasks.",
)
@click.option("--check", "checks", multiple=True, metavar="CMD", help="A check for every segment.")
@click.option(
    "--take-checks", is_flag=True, help="Make checks of the criteria that are plainly commands."
)
@click.option("--tag", default="", help="The Task Master tag to take. Default: master.")
@no_prove_option
@json_option
def command(
    file: str,
    name: str,
    format_name: str | None,
    first_task: int | None,
    checks: tuple[str, ...],
    take_checks: bool,
    tag: str,
    no_prove: bool,
    as_json: bool,
) -> None:
    """Make a plan from a Markdown plan or another tool's task list.

    Reads plans made of headings or checkboxes, and those of Spec Kit, Kiro, OpenSpec, Superpowers,
    Cursor, Codex, GSD, BMAD, Backlog.md, Beads, Task Master, Ralph and .coord/plan.yml. FILE may
    be - for standard input. Lists the tasks that it found, and what it changed.
    """
    source = replace(_source(file), tag=tag, first_task=first_task or 0)
    converted = convert(source, format_name or "", checks, take_checks=take_checks)
    data, remarks = with_defaults(
        converted.data, read_defaults(project_root(), name), without=["checks"] if checks else []
    )
    converted = converted._replace(data=data, notes=[*converted.notes, *remarks])
    plan_dir = write_plan(
        name, source, converted, prove=bool(checks or take_checks) and not no_prove
    )
    found = [
        {"id": task.id, "title": short_title(task), "done": task.done, "line": task.line or None}
        for task in converted.tasks
    ]
    fields = {
        "plan": name,
        "path": str(plan_dir),
        "format": converted.format,
        **converted.counts,
        "notes": converted.notes,
        "read_from": converted.read_from,
        "found": found,
        "offered_checks": converted.offered,
    }
    Output(
        "\n".join(_summary(plan_dir, converted, bool(checks or data.get("checks")))), fields
    ).print(as_json)


def _source(file: str) -> Source:
    if file != "-" and Path(file).is_dir():
        return read_folder(Path(file))
    return Source(Path("standard input" if file == "-" else file), read_input(file, MAX_PLAN_BYTES))


def _summary(plan_dir: Path, converted: Converted, checked: bool) -> Iterator[str]:
    counts, tasks = converted.counts, converted.tasks
    subtasks = f", {counts['subtasks']} subtasks ({counts['subtasks_done']} done)"
    yield (
        f"Imported {counts['tasks']} task{'s' * (len(tasks) > 1)} "
        f"({counts['done']} done){subtasks if counts['subtasks'] else ''} "
        f"into {plan_dir / PLAN_FILE}"
    )
    yield f"Read from {converted.read_from} (format: {converted.format}):"
    # In a long list, what is still to do matters most.
    shown = tasks if len(tasks) <= _MOST_LISTED else sorted(tasks, key=lambda task: task.done)
    yield from _indented([f"[{'x' if t.done else ' '}] {t.id}  {short_title(t)}" for t in shown])
    yield from (f"- {note}" for note in converted.notes)
    if own := [f"{task.id}: {check['run']}" for task in tasks for check in task.checks]:
        yield "These commands from the file will run as checks:"
        yield from (f"  {one_line(each)}" for each in own)
    if converted.offered:
        yield "These criteria are commands. Import with --take-checks to make them checks:"
        yield from _indented(
            [f"{k}: {run}" for k, runs in converted.offered.items() for run in runs]
        )
    yield "The source is left alone: finished tasks will not be ticked there."
    if not (checked or own):
        yield "No segment has a check: add `checks` to the plan, or import with --check."
    if any(note.startswith("Another reading") for note in converted.notes) or converted.offered:
        yield "To import again, choose another --name or delete this plan's folder."
    yield f"Next: shepherd next {quote(plan_dir.name)}"


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in first_of(lines, _MOST_LISTED)]
