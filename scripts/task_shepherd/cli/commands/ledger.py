import click

from task_shepherd.cli.options import open_store, plan_command, show, show_json
from task_shepherd.views.ledger import ledger_json, ledger_text


@plan_command("ledger")
@click.option("--round", "only", default="", metavar="ROUND", help="Only this one: 2 or review.2.")
def command(plan: str | None, only: str, as_json: bool) -> None:
    """Show each review round: its reviewer and commit, the findings, and who decided what."""
    state = open_store(plan, reading=True).read()
    if as_json:
        show_json(ledger_json(state, only))
    else:
        show(ledger_text(state, only))
