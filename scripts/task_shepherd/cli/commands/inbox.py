import os
import sys
from pathlib import Path

import click

from task_shepherd.cli.options import json_option, show, show_json
from task_shepherd.system.environment import AGENT_MARK
from task_shepherd.views.inbox.entries import Inbox, read_inbox


@click.command("inbox")
@click.option(
    "--html",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    metavar="FILE",
    help="Write one page to FILE, and each plan's report to a folder beside it; - is stdout.",
)
@json_option
def command(html: Path | None, as_json: bool) -> None:
    """Show everything that needs you, across plans.

    That is each question in full, finished work with its size, proof, cautions and cost, and plans
    whose driver has stopped. At a terminal it walks through them, with keys to see the diff and to
    answer. Elsewhere it prints them with the commands that answer.
    """
    if as_json and html == Path("-"):
        raise click.UsageError("Both --json and `--html -` would go to stdout. Give --html a file.")
    inbox = read_inbox()
    if html:
        _write_page(inbox, html, as_json)
    elif not as_json and _has_a_person():
        from task_shepherd.cli.inbox_walk import walk

        walk(inbox)
    else:
        print_inbox(inbox, as_json)


def _has_a_person() -> bool:
    by_agent = os.environ.get(AGENT_MARK, "") not in ("", "0")
    return os.isatty(0) and sys.stdout.isatty() and not by_agent


def print_inbox(inbox: Inbox, as_json: bool) -> None:
    if as_json:
        show_json(inbox.json())
        return
    from task_shepherd.views.inbox.text import inbox_text
    from task_shepherd.views.terminal import Screen

    screen = Screen()
    screen.print(inbox_text(screen, inbox))


def _write_page(inbox: Inbox, file: Path, as_json: bool) -> None:
    from task_shepherd.views.inbox.page import inbox_page, save_inbox

    if file == Path("-"):
        click.echo(inbox_page(inbox, {}))
        return
    file = file.resolve()
    reports = save_inbox(inbox, file)
    if as_json:
        show_json(inbox.json() | {"html": str(file)})
    else:
        show(f"Wrote {file}" + (f"\nThe reports are in {reports}" if reports.exists() else ""))
