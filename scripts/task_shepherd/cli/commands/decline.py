import click

from task_shepherd.cli.answers import give_answer
from task_shepherd.cli.options import note_option, plan_command


@plan_command("decline")
@click.argument("request", required=False)
@note_option
def command(plan: str | None, request: str | None, note: str, as_json: bool) -> None:
    """Decline a request. A declined gate blocks its segment. The user's alone."""
    give_answer("decline", plan, request, note).print(as_json)
