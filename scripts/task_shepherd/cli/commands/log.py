import click

from task_shepherd.cli.options import open_store, plan_command, show, show_json
from task_shepherd.views.log import log_lines, read_log


@plan_command("log")
@click.option("--segment", metavar="ID", help="Only this segment's events.")
@click.option("-n", "--last", type=click.IntRange(min=1), metavar="N", help="Only the last N.")
def command(plan: str | None, segment: str | None, last: int | None, as_json: bool) -> None:
    """Show what has happened, oldest first: attempts, checks, and the user's answers."""
    store = open_store(plan, reading=True)
    events = read_log(store, segment, bookkeeping=as_json)
    if last:
        events = events[-last:]
    if as_json:
        show_json({"plan": str(store.plan.path), "events": events})
    else:
        show("\n".join(log_lines(events)) or "Nothing has happened yet.")
