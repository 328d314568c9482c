import click

from task_shepherd.cli.options import json_option, show_json
from task_shepherd.views.listing import list_plans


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
    """List the plans and where each stands, those that need you first."""
    if remote is not None:
        from task_shepherd.cli.travel_output import print_remote_plans

        print_remote_plans(remote, as_json)
        return
    plans = list_plans(archived=archived)
    if as_json:
        show_json({"plans": [each.json() for each in plans]})
        return
    from task_shepherd.views.list_table import list_table
    from task_shepherd.views.terminal import Screen

    screen = Screen()
    screen.print(list_table(screen, plans))
