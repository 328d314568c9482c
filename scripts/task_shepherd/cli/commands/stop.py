import click

from task_shepherd.cli.answers import give_answer
from task_shepherd.cli.options import json_option, note_option, plan_argument


@click.command("stop")
@plan_argument
@click.argument("segment", required=False)
@note_option
@json_option
def command(plan: str | None, segment: str | None, note: str, as_json: bool) -> None:
    """End a review's rounds, or the following of pull requests. The user's alone."""
    give_answer("stop", plan, segment, note).print(as_json)
