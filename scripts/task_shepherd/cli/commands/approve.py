import click

from task_shepherd.cli.answers import give_answer
from task_shepherd.cli.options import note_option, plan_command


@plan_command("approve")
@click.argument("request", required=False)
@note_option
def command(plan: str | None, request: str | None, note: str, as_json: bool) -> None:
    """Approve a request by its id, which may be left out at a terminal. The user's alone."""
    give_answer("approve", plan, request, note).print(as_json)
