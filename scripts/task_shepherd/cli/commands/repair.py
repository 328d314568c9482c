import click

from task_shepherd.cli.options import note_option, open_store, plan_argument, show
from task_shepherd.runner.recovery import repair
from task_shepherd.runner.user import the_user


@click.command("repair")
@plan_argument
@note_option
def command(plan: str | None, note: str) -> None:
    """Bring back a damaged or lost journal, and a lost shepherd.yaml. The user's alone.

    The old file is kept.
    """
    user = the_user("repair", note)
    show("\n".join(repair(open_store(plan), user)) or "Nothing needs repair.")
