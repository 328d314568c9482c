import click

from task_shepherd.cli.options import json_option
from task_shepherd.cli.pull_output import remote_option, status_output
from task_shepherd.kinds.pulls.targets import find_targets
from task_shepherd.plan.find import project_root


@click.command("pr-status")
@click.argument("numbers", metavar="[NUMBER]...", nargs=-1)
@remote_option
@json_option
def command(numbers: tuple[str, ...], remote: str, as_json: bool) -> None:
    """Say where pull requests stand: CI, reviews, and what keeps each from being merged.

    Without a number: that of the current branch, or else all your open ones. Records nothing.
    """
    status_output(find_targets(project_root(), remote, numbers)).print(as_json)
