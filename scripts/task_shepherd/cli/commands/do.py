import click

from task_shepherd.cli.options import json_option, known_failures_option, no_prove_option, show
from task_shepherd.cli.steps import next_step
from task_shepherd.runner.store import Store
from task_shepherd.shortcuts.do import create_small_task


@click.command("do")
@click.argument("task")
@click.option("--check", "checks", multiple=True, metavar="CMD", help="Must pass. May be repeated.")
@known_failures_option
@no_prove_option
@json_option
def command(
    task: str, checks: tuple[str, ...], known_failures: bool, no_prove: bool, as_json: bool
) -> None:
    """Make a one-segment plan in place and print its brief. It is archived when it is done."""
    plan, remarks = create_small_task(
        task, checks, prove=not no_prove, known_failures=known_failures
    )
    for remark in remarks:
        show(remark, err=True)
    next_step(Store(plan)).print(as_json)
