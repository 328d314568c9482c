import sys
from pathlib import Path

import click

from task_shepherd.cli import options
from task_shepherd.cli.closing import closed
from task_shepherd.cli.steps import next_step
from task_shepherd.engine.due import Facts
from task_shepherd.runner.finish import AgentReport, Status, finish
from task_shepherd.system.files import TEXT_LIMIT


@click.command("finish")
@options.named_plan_argument
@click.argument("ticket")
@click.option(
    "--status",
    type=click.Choice(["done", "error", "blocked"]),
    default="done",
    show_default=True,
    help="`error` spends a retry; `blocked` asks the user and spends none.",
)
@click.option("--note", help="For the next step, or for the user when blocked; - reads stdin.")
@click.option("--note-file", metavar="FILE", help="The note, from a file; - is stdin.")
@click.option("--result", metavar="FILE", help="The step's result as JSON; - is stdin.")
@click.option("--remember", default="", help="A decision to show in every later brief.")
@click.option(
    "--message", default="", help="The commit message, where the runner commits the work."
)
@click.option(
    "--next", "then_next", is_flag=True, help="Also begin the next step and print its brief."
)
@options.agent_id_option
@options.json_option
def command(
    plan: str,
    ticket: str,
    status: Status,
    note: str | None,
    note_file: str | None,
    result: str | None,
    remember: str,
    message: str,
    then_next: bool,
    agent_id: str,
    as_json: bool,
) -> None:
    """Close a ticket. The runner runs its checks and guards, and exits 1 if they refuse "done"."""
    if note is not None and note_file is not None:
        raise click.UsageError("Use --note or --note-file, not both.")
    note_file = "-" if note == "-" else note_file
    if note_file == result == "-":
        raise click.UsageError("Only one of the note and the result can come from standard input.")
    store = options.open_store(plan)
    text = options.read_input(note_file, TEXT_LIMIT).rstrip("\n") if note_file else note or ""
    sources = [Path(name) for name in (note_file, result) if name and name != "-"]
    report = AgentReport(status, text, _result(result), remember, agent_id, sources, message)
    since = store.read().seq
    ended = closed(store, finish(store, ticket, report), since)
    ready = ended.status.name == "ready"
    ended.output(next_step(store) if then_next and ready else None).print(as_json)
    if ended.attempt.outcome == "refused":
        click.echo(f'"Done" was refused for {ended.attempt.ticket.id}.', err=True)
        sys.exit(1)


def _result(source: str | None) -> Facts | None:
    if source is None:
        return None
    from task_shepherd.runner.results import parse_result

    name = "result" if source == "-" else source
    return parse_result(options.read_input(source, TEXT_LIMIT), name)
