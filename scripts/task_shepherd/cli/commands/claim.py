import click

from task_shepherd.cli.options import named_plan_argument, open_store, show
from task_shepherd.runner.claims import claim


@click.command("claim")
@named_plan_argument
@click.argument("ticket")
@click.option("--agent-id", required=True, help="The host's id of the agent.")
def command(plan: str, ticket: str, agent_id: str) -> None:
    """Record which agent takes, or took, a ticket.

    Later steps of the implementer then name that agent, and no review goes to one that has worked
    on the plan.
    """
    show(f"{claim(open_store(plan), ticket, agent_id).id} is taken by {agent_id}.")
