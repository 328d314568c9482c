import sys

import click

from task_shepherd.cli.answers import afterwards
from task_shepherd.cli.closing import closed
from task_shepherd.cli.options import note_option, open_store, plan_command
from task_shepherd.runner.answers import answer
from task_shepherd.runner.user import the_user


@plan_command("waive")
@click.argument("segment", required=False)
@note_option
def command(plan: str | None, segment: str | None, note: str, as_json: bool) -> None:
    """Accept the work as it stands over a failing check, for this tree only. The user's alone.

    The step's other checks must still pass, and it shows as waived. It also accepts, as someone
    else's work, the changes that a guard last refused.
    """
    user = the_user("waive", note)
    store = open_store(plan)
    since = store.read().seq
    attempt = answer(store, "waive", segment, user).attempt
    if attempt is None:
        afterwards(store, "Accepted the change. The step goes on.").print(as_json)
        return
    ended = closed(store, attempt, since)
    ended.output().print(as_json)
    sys.exit(0 if ended.attempt.outcome == "done" else 1)
