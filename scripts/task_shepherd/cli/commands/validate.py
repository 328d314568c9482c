from task_shepherd.cli.options import open_store, plan_command, show, show_json
from task_shepherd.errors import BadInput


@plan_command("validate")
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
