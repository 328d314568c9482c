import click

from task_shepherd.cli.options import json_option
from task_shepherd.cli.pull_output import following_output, remote_option, status_output
from task_shepherd.kinds.pulls.targets import find_targets
from task_shepherd.plan.find import project_root
from task_shepherd.shortcuts.follow import FollowChoices, follow


@click.command("follow")
@click.argument("numbers", metavar="[NUMBER]...", nargs=-1)
@click.option(
    "--check",
    "checks",
    metavar="CMD",
    multiple=True,
    help="Must pass before a fix is pushed. Default: the repository's usual test command.",
)
@click.option(
    "--merge-method",
    type=click.Choice(["squash", "merge", "rebase"]),
    help="Used if you authorize a merge. Default: squash, if the repository allows it.",
)
@remote_option
@json_option
def command(
    numbers: tuple[str, ...],
    checks: tuple[str, ...],
    merge_method: str | None,
    remote: str,
    as_json: bool,
) -> None:
    """Make a plan that answers review and CI on pull requests until they are merged or closed.

    Without a number: that of the current branch, or else all your open ones. If none is open, it
    reports and makes no plan. Nothing is merged without `shepherd authorize`.
    """
    targets = find_targets(project_root(), remote, numbers)
    if not targets.open_numbers:
        status_output(targets).print(as_json)
        return
    plan = follow(project_root(), targets, FollowChoices(checks, merge_method or "", remote))
    following_output(plan, targets).print(as_json)
