import sys

import click

from task_shepherd.cli.closing import closed
from task_shepherd.cli.options import Output, json_option, note_option, open_store, plan_argument
from task_shepherd.runner.answers import answer
from task_shepherd.runner.user import the_user


@click.command("waive")
@plan_argument
@click.argument("segment", required=False)
@note_option
@json_option
def command(plan: str | None, segment: str | None, note: str, as_json: bool) -> None:
    """Accept the work as it stands over a failing check, for this tree only. The user's alone.

    The step's other checks and its guards must still pass. It shows as waived, never as verified.
    """
    user = the_user("waive", note)
    store = open_store(plan)
    since = store.read().seq
    attempt = answer(store, "waive", segment, user).attempt
    assert attempt
    verdict, follows = closed(store, attempt, since)
    Output(f"{verdict.text}\n\n{follows.text}", verdict.fields | follows.fields).print(as_json)
    sys.exit(0 if verdict.fields["status"] == "done" else 1)
