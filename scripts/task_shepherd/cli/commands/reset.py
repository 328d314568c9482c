import click

from task_shepherd.cli.options import note_option, open_store, plan_argument, show
from task_shepherd.runner.recovery import reset
from task_shepherd.runner.user import the_user


@click.command("reset")
@plan_argument
@note_option
def command(plan: str | None, note: str) -> None:
    """Start a plan over. The old journal and all work are kept. The user's alone."""
    user = the_user("reset", note)
    store = open_store(plan)
    show("\n".join([*reset(store, user), f"{store.plan.name} starts again at its first segment."]))
