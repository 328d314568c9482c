from pathlib import Path

import click

from task_shepherd.cli.options import open_store, plan_command, show, show_json
from task_shepherd.views.report.data import PlanReport, read_report, report_json


@plan_command("report")
@click.option(
    "--html",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    metavar="FILE",
    help="Write one self-contained page to FILE; - is stdout.",
)
def command(plan: str | None, html: Path | None, as_json: bool) -> None:
    """Give the account of a plan: its commit, tests, review rounds and who decided what."""
    if as_json and html == Path("-"):
        raise click.UsageError("Both --json and `--html -` would go to stdout. Give --html a file.")
    report = read_report(open_store(plan, reading=True))
    if html:
        _write_page(report, html)
    if as_json:
        show_json(report_json(report) | ({"html": str(html.absolute())} if html else {}))
    elif html is None:
        from task_shepherd.views.report.text import report_text
        from task_shepherd.views.terminal import Screen

        screen = Screen()
        screen.print(report_text(screen, report))
    elif html != Path("-"):
        show(f"Wrote {html.absolute()}")


def _write_page(report: PlanReport, file: Path) -> None:
    from task_shepherd.views.page.render import render, save

    if file == Path("-"):
        click.echo(render(report))
    else:
        save(report, file)
