from typing import Final

import click

from task_shepherd.cli.options import open_store, plan_command, show_json
from task_shepherd.cli.travel_news import whereabouts
from task_shepherd.errors import BadInput
from task_shepherd.runner.store import Store
from task_shepherd.views.overview import Overview, read_overview, status_json

_ROWS: Final = 25


@plan_command("status")
@click.option("--watch", is_flag=True, help="Stay live until the plan is complete, or Ctrl-C.")
@click.option("--all", "unfolded", is_flag=True, help="Show every segment of a long plan.")
def command(plan: str | None, watch: bool, unfolded: bool, as_json: bool) -> None:
    """Show what needs you, and each segment's state, attempts, time and cost.

    Without PLAN it shows the one plan that is under way or, if there is no such one, the inbox.
    """
    try:
        store = open_store(plan, reading=True)
    except BadInput:
        if plan is not None or watch:
            raise
        from task_shepherd.cli.commands.inbox import print_inbox
        from task_shepherd.views.inbox.entries import read_inbox

        print_inbox(read_inbox(), as_json)
        return
    if as_json:
        _print_json(store, watch)
    else:
        _print_board(store, watch, None if unfolded else _ROWS)


def _print_json(store: Store, watch: bool) -> None:
    if watch:
        from task_shepherd.views.board import changes

        for found in changes(store):
            show_json(_json(found))
    else:
        show_json(_json(read_overview(store)))


def _json(overview: Overview) -> dict[str, object]:
    news = whereabouts(overview.status)
    return status_json(overview) | ({"travel": str(news)} if news else {})


def _print_board(store: Store, watch: bool, rows: int | None) -> None:
    if watch:
        from task_shepherd.views.board import watch_board

        watch_board(store, rows, whereabouts)
    else:
        from task_shepherd.views.board import board
        from task_shepherd.views.terminal import Screen

        screen, overview = Screen(), read_overview(store)
        screen.print(board(screen, overview._replace(warning=whereabouts(overview.status)), rows))
