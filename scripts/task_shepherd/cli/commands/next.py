import click

from task_shepherd.cli.options import agent_id_option, open_store, plan_command
from task_shepherd.cli.steps import next_step, ready_tickets
from task_shepherd.runner.claims import claim


@plan_command("next")
@click.option("--segment", metavar="ID", help="Begin this segment's step.")
@click.option(
    "--all", "list_all", is_flag=True, help="List the tickets that may run now; begin none."
)
@click.option(
    "--brief", "own", is_flag=True, help="Print a delegated step's brief, for its own agent."
)
@click.option("--claim", "taken", metavar="TICKET=ID", help="First record who took that ticket.")
@agent_id_option
def command(
    plan: str | None,
    segment: str | None,
    list_all: bool,
    own: bool,
    taken: str | None,
    agent_id: str,
    as_json: bool,
) -> None:
    """Begin the current step and print its brief.

    Run again, it shows the same ticket. It exits 0 whether the plan is ready, blocked, waiting or
    complete.
    """
    if list_all and segment:
        raise click.UsageError("Use --all or --segment, not both.")
    ticket, equals, agent = (taken or "").partition("=")
    if taken is not None and not (ticket and equals):
        raise click.UsageError("Give --claim as TICKET=ID, with the host's id of the agent.")
    store = open_store(plan)
    # Some hosts give their agents no id, and then the command is pasted as it stands.
    claimed = None if agent in ("", "ID") else claim(store, ticket, agent)
    if list_all:
        ready_tickets(store).print(as_json)
    else:
        just_claimed = claimed.id if claimed else ""
        next_step(store, segment, agent_id, own=own, just_claimed=just_claimed).print(as_json)
