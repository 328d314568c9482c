import click

from task_shepherd.cli.answers import afterwards, recorded_answer
from task_shepherd.cli.options import json_option, note_option, open_store, plan_argument
from task_shepherd.runner.answers import find_requests
from task_shepherd.runner.status import read_status
from task_shepherd.runner.user import the_user
from task_shepherd.runner.worktrees import lost


@click.command("resume")
@plan_argument
@click.argument("segment", required=False)
@note_option
@json_option
def command(plan: str | None, segment: str | None, note: str, as_json: bool) -> None:
    """Unblock a segment and restore its retries. The next brief has the note. The user's alone."""
    user, store = the_user("resume", note), open_store(plan)
    request = find_requests(read_status(store.plan, store.read()), "resume", segment)[0]
    if request.ask.reason == lost.REASON:
        output = afterwards(store, lost.restore(store, request, user))
    else:
        output = recorded_answer(store, "resume", segment, user)
    output.print(as_json)
