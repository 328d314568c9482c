import click

from task_shepherd.cli.options import Output, open_store, plan_command
from task_shepherd.runner.archive import archive
from task_shepherd.runner.user import the_user


@plan_command("archive")
@click.option("--force", is_flag=True, help="Even if it is under way. The user's alone.")
def command(plan: str | None, force: bool, as_json: bool) -> None:
    """Move a plan and its journal to the archives, which frees its name."""
    if force:
        the_user("archive --force")
    place = archive(open_store(plan), unfinished=force)
    Output(f"Archived as {place}", {"plan": str(place)}).print(as_json)
