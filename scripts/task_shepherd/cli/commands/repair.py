import click

from task_shepherd.cli.options import Output, note_option, open_store, plan_command
from task_shepherd.runner.recovery import repair
from task_shepherd.runner.user import the_user


@plan_command("repair")
@click.option("--force", is_flag=True, help="Also drop intact events that cannot be replayed.")
@note_option
def command(plan: str | None, force: bool, note: str, as_json: bool) -> None:
    """Bring back a damaged or lost journal, and a lost shepherd.yaml. The user's alone.

    The old file is kept.
    """
    user = the_user("repair", note)
    done = repair(open_store(plan), user, force=force)
    Output("\n".join(done) or "Nothing needs repair.", {"done": done}).print(as_json)
