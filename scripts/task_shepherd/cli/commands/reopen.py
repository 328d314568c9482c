import click

from task_shepherd.cli.answers import afterwards
from task_shepherd.cli.options import json_option, named_plan_argument, note_option, open_store
from task_shepherd.engine.events import StaleChoice
from task_shepherd.runner.archive import unarchived
from task_shepherd.runner.steering import reopen
from task_shepherd.runner.user import the_user


@click.command("reopen")
@named_plan_argument
@click.argument("segment")
@click.option("--recheck", "later", flag_value="recheck", help="Then recheck the stale segments.")
@click.option("--redo", "later", flag_value="redo", help="Then redo the stale segments.")
@note_option
@json_option
def command(plan: str, segment: str, later: StaleChoice | None, note: str, as_json: bool) -> None:
    """Reopen a finished segment with the user's words. The user's alone.

    The open step is suspended at no cost, and no file is touched. The segments that came after are
    stale; without --recheck or --redo, the user is asked about them when this one is done again.
    """
    user = the_user("reopen", note)
    store = unarchived(open_store(plan, reading=True))
    reopen(store, segment, later or "ask", user)
    state = store.read()
    stale = ", ".join(each for each in state.plan.segments if state.progress[each].stale)
    then = "will be rechecked" if later else "you will be asked to recheck or redo them"
    remark = f" Now stale ({then}): {stale}." if stale else ""
    afterwards(store, f"Reopened {segment}.{remark}").print(as_json)
