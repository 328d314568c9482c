import click

from task_shepherd.cli.answers import give_answer
from task_shepherd.cli.options import note_option, plan_command


@plan_command("skip")
@click.argument("segment", required=False)
@note_option
def command(plan: str | None, segment: str | None, note: str, as_json: bool) -> None:
    """Skip a segment, by default the current one. The plan then ends partial. The user's alone."""
    give_answer("skip", plan, segment, note).print(as_json)
