import click

from task_shepherd.cli.options import Output, open_store, plan_command
from task_shepherd.plan.find import project_root
from task_shepherd.runner.export import export_plan


@plan_command("export")
@click.option("--to", required=True, type=click.Choice(["coord"]), help="The format to write.")
def command(plan: str | None, to: str, as_json: bool) -> None:
    """Write PLAN as .coord/plan.yml, with a packet for each task in .ai/."""
    written = export_plan(open_store(plan, reading=True).plan, project_root())
    files = list(map(str, written.files))
    text = "\n".join(["Wrote:", *files, *(f"- {note}" for note in written.notes)])
    Output(text, {"format": to, "files": files, "notes": written.notes}).print(as_json)
