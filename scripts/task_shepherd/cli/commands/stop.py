import click

from task_shepherd.cli.answers import give_answer
from task_shepherd.cli.options import note_option, plan_command


@plan_command("stop")
@click.argument("segment", required=False)
@note_option
def command(plan: str | None, segment: str | None, note: str, as_json: bool) -> None:
    """End a review's rounds, or the following of pull requests. The user's alone."""
    give_answer("stop", plan, segment, note).print(as_json)
