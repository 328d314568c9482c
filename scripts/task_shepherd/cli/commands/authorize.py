from pathlib import Path

import click

from task_shepherd.cli.options import Output, complete_plan, json_option, note_option, open_store
from task_shepherd.kinds.pulls import authority
from task_shepherd.runner.user import the_user


@click.command("authorize")
@click.argument("words", metavar="[PLAN] push|merge", nargs=-1, shell_complete=complete_plan)
@click.option("--standing", is_flag=True, help="For every plan in this repository, until revoked.")
@click.option("--revoke", is_flag=True, help="Take the authority back.")
@note_option
@json_option
def command(words: tuple[str, ...], standing: bool, revoke: bool, note: str, as_json: bool) -> None:
    """Let the runner push finished work, or merge what it follows, unasked. The user's alone.

    `push` covers the plan's own branch and a draft pull request, unless the work has cautions or
    waivers, and never a merge. `merge` covers a pull request that is green and ready.
    """
    user = the_user("authorize", note)
    if len(words) > 2 or words[-1:] not in [("push",), ("merge",)]:
        raise click.UsageError("Say what is authorized: shepherd authorize PLAN push, or merge")
    deed: authority.Deed = "push" if words[-1] == "push" else "merge"
    plan = words[0] if len(words) == 2 else None
    if standing:
        folder = open_store(plan, reading=True).plan.path if plan else Path.cwd()
        said = authority.for_repository(folder, deed, not revoke, user)
    else:
        said = authority.for_plan(open_store(plan), deed, not revoke, user)
    Output(said, {"authorized": not revoke, "standing": standing}).print(as_json)
