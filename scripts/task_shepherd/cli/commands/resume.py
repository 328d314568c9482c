import click

from task_shepherd.cli.answers import give_answer
from task_shepherd.cli.options import note_option, plan_command


@plan_command("resume")
@click.argument("segment", required=False)
@note_option
def command(plan: str | None, segment: str | None, note: str, as_json: bool) -> None:
    """Unblock a segment and restore its retries. The next brief has the note. The user's alone."""
    give_answer("resume", plan, segment, note).print(as_json)
