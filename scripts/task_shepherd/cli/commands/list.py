import click

from task_shepherd.cli.options import json_option, show_json
from task_shepherd.views.listing import list_plans, totals_json, without_bundled


@click.command("list")
@click.option("--all", "--archived", "archived", is_flag=True, help="Archived plans too.")
@click.option(
    "--remote",
    is_flag=False,
    flag_value="",
    metavar="[NAME]",
    help="The plans that were pushed to the git remote instead.",
)
@json_option
def command(archived: bool, remote: str | None, as_json: bool) -> None:
    """List the plans with their state and cost, those that need you first."""
    if remote is not None:
        from task_shepherd.cli.travel_output import print_remote_plans

        print_remote_plans(remote, as_json)
        return
    plans = list_plans(archived=archived)
    if as_json:
        totals = totals_json(without_bundled(plans))
        show_json({"plans": [each.json() for each in plans], "totals": totals})
        return
    from task_shepherd.views.list_table import list_table
    from task_shepherd.views.terminal import Screen

    screen = Screen()
    screen.print(list_table(screen, plans))
