import click

from task_shepherd.cli.options import Output, open_store, plan_command
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.archive import archive
from task_shepherd.runner.gc.survey import survey
from task_shepherd.runner.user import the_user
from task_shepherd.text import joined
from task_shepherd.views import remains


@plan_command("archive")
@click.option("--force", is_flag=True, help="Even if it is under way. The user's alone.")
def command(plan: str | None, force: bool, as_json: bool) -> None:
    """Move a plan and its journal to the archives, which frees its name."""
    if force:
        the_user("archive --force")
    place = archive(open_store(plan), unfinished=force)
    left = [each for found in survey([PlanDir.at(place)]) for each in found.remnants]
    text = joined("\n", f"Archived as {place}", remains.mention(left))
    Output(text, {"plan": str(place), "left": list(map(remains.remnant_json, left))}).print(as_json)
