import click

from task_shepherd.cli.options import agent_id_option, open_store, plan_command
from task_shepherd.cli.steps import next_step, ready_tickets


@plan_command("next")
@click.option("--segment", metavar="ID", help="Begin this segment's step.")
@click.option(
    "--all", "list_all", is_flag=True, help="List the tickets that may run now; begin none."
)
@agent_id_option
def command(
    plan: str | None, segment: str | None, list_all: bool, agent_id: str, as_json: bool
) -> None:
    """Begin the current step and print its brief.

    Run again, it shows the same ticket. It exits 0 whether the plan is ready, blocked, waiting or
    complete.
    """
    if list_all and segment:
        raise click.UsageError("Use --all or --segment, not both.")
    store = open_store(plan)
    output = ready_tickets(store) if list_all else next_step(store, segment, agent_id)
    output.print(as_json)
