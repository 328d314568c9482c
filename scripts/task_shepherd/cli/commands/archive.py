import click

from task_shepherd.cli.options import open_store, plan_argument, show
from task_shepherd.runner.archiving import archive
from task_shepherd.runner.user import the_user


@click.command("archive")
@plan_argument
@click.option("--force", is_flag=True, help="Even if it is under way. The user's alone.")
def command(plan: str | None, force: bool) -> None:
    """Move a plan and its journal to the archives, which frees its name."""
    if force:
        the_user("archive --force")
    show(f"Archived as {archive(open_store(plan), unfinished=force)}")
