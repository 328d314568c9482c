import click

from task_shepherd.cli.answers import afterwards
from task_shepherd.cli.options import json_option, note_option, open_store, plan_argument
from task_shepherd.runner.steering import skip
from task_shepherd.runner.user import the_user


@click.command("skip")
@plan_argument
@click.argument("segment", required=False)
@note_option
@json_option
def command(plan: str | None, segment: str | None, note: str, as_json: bool) -> None:
    """Skip a segment, by default the current one. The plan then ends partial. The user's alone."""
    user = the_user("skip", note)
    store = open_store(plan)
    afterwards(store, f"Skipped {skip(store, segment, user)}.").print(as_json)
