import os
import shlex
import sys

import click

from task_shepherd.cli.options import Output, json_option, show
from task_shepherd.cli.travel_output import SENT_AGAIN, claim_option, claim_words, remote_option
from task_shepherd.errors import NotNow
from task_shepherd.runner import commands
from task_shepherd.runner.user import the_user
from task_shepherd.text import joined
from task_shepherd.travel.acceptance import NotAccepted
from task_shepherd.travel.claims import CLAIM_SECONDS
from task_shepherd.travel.listing import described
from task_shepherd.travel.manifest import has_ended
from task_shepherd.travel.pull import Taken, pull_plan
from task_shepherd.travel.remote import Remote


@click.command("pull")
@click.argument("plan")
@remote_option
@claim_option("30m")
@click.option("--accept", default="", metavar="ID", help="Accept the plan that was shown with ID.")
@click.option("--force", is_flag=True, help="Take over a claim, and set this clone's work aside.")
@json_option
def command(plan: str, remote: str, claim: float, accept: str, force: bool, as_json: bool) -> None:
    """Take up a pushed plan in this clone, and run nothing. The user's alone.

    A plan that is new here, or was edited elsewhere, is shown and must be accepted first.
    Exits 3 until then, and if another machine has claimed it or both have gone on.
    """
    the_user("pull")

    def pull(accepted: str) -> Taken:
        return pull_plan(plan, remote, claim=claim, accepts=accepted.__eq__, force=force)

    try:
        taken = pull(accept)
    except NotAccepted as asked:
        if as_json or not (os.isatty(0) and os.isatty(2)):
            flags = [*(["--remote", remote] if remote else []), *(["--force"] if force else [])]
            flags += ["--claim", f"{claim:.0f}s" if claim else "none"] * (claim != CLAIM_SECONDS)
            flags += ["--accept", asked.id]
            again = shlex.join([*commands.program("pull"), "pull", plan, *flags])
            text = f"{asked.shown}\n\nNothing was changed. The user accepts it with:\n  {again}"
            fields = {"name": plan, "accepted": False, "id": asked.id, "text": asked.shown}
            Output(text, {**fields, "command": again}).print(as_json)
            sys.exit(NotNow.exit_code)
        show(asked.shown, err=True)
        if not click.confirm("Accept this plan?", err=True):
            raise NotNow("The plan was not accepted, and nothing was changed.") from None
        taken = pull(asked.id)
    _told(taken).print(as_json)


def _told(taken: Taken) -> Output:
    there = described(taken.pushed, Remote.around(taken.plan.path, taken.remote).machine)
    name, claim = there["name"], claim_words(there)
    text = joined(
        "\n",
        f"Pulled {name} from {taken.remote} into {taken.plan.path}. Nothing has run."
        if taken.changed
        else f"This clone has all that {taken.remote} holds of {name}.",
        *taken.remarks,
        claim and f"It is {claim}. `shepherd push` from there hands it on.",
        "" if has_ended(taken.pushed.manifest) else SENT_AGAIN,
        f"To see where it stands: {commands.command('status', taken.plan)}",
    )
    fields = {**there, "remote": taken.remote, "accepted": True, "changed": taken.changed}
    return Output(text, {**fields, "plan": str(taken.plan.path), "remarks": taken.remarks})
