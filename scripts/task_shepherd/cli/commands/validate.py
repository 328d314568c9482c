import click

from task_shepherd.cli.options import json_option, open_store, plan_argument, show, show_json
from task_shepherd.errors import BadInput


@click.command("validate")
@plan_argument
@json_option
def command(plan: str | None, as_json: bool) -> None:
    """Report every problem in a plan, with file and line.

    It records nothing. It exits 2 on errors, and 0 on warnings alone.
    """
    from task_shepherd.plan.lint import verdict_on
    from task_shepherd.plan.problems import listed

    verdict = verdict_on(open_store(plan, reading=True).plan.path)
    if as_json:
        show_json(verdict.as_json())
    if not verdict.valid:
        raise BadInput(f"{listed(verdict.remarks)}\n{verdict.summary()}")
    if not as_json:
        show(listed(verdict.remarks), verdict.summary())
