import click

from task_shepherd.cli.options import Output, open_store, plan_command
from task_shepherd.cli.travel_output import SENT_AGAIN, claim_option, claim_words, remote_option
from task_shepherd.runner.user import the_user
from task_shepherd.text import counted, first_of, joined
from task_shepherd.travel.listing import RemotePlan, described
from task_shepherd.travel.manifest import has_ended
from task_shepherd.travel.push import Sent, push_plan
from task_shepherd.travel.remote import Remote


@plan_command("push")
@remote_option
@claim_option("none")
@click.option("--force", is_flag=True, help="Replace what another machine pushed or claimed.")
def command(plan: str | None, remote: str, claim: float, force: bool, as_json: bool) -> None:
    """Send a plan's journal, files and branch to the git remote. The user's alone.

    Exits 3, and changes nothing, if another machine has claimed the plan or pushed it since.
    """
    the_user("push")
    place = open_store(plan, reading=True).plan
    sent = push_plan(place, remote, claim=claim, force=force)
    there = described(sent.pushed, Remote.around(place.path, sent.remote).machine)
    fields = {**there, "remote": sent.remote, "changed": sent.changed, "events": sent.events}
    fields |= {"files": sent.files, "remarks": sent.remarks}
    Output(_text(sent, there), fields).print(as_json)


def _text(sent: Sent, there: RemotePlan) -> str:
    name, claim = there["name"], claim_words(there)
    branches = sent.pushed.manifest["branches"].values()
    what = joined(
        "\n  ",
        f"Pushed {name} to {sent.remote} as {there['ref']}, and read it back. Sent:",
        f"Its journal, {counted(sent.events, 'event')}, with notes, answers, findings, paths "
        "of this machine and the end of each check's output",
        f"Its files: {', '.join(first_of(sent.files, 20))}",
        *first_of([f"The branch {e['name']} at {e['commit'][:12]}" for e in branches], 10),
    )
    never = "Not sent: uncommitted, ignored and copied files, transcripts and whole logs."
    return joined(
        "\n",
        f"{what}\n{never}" if sent.changed else f"{sent.remote} has all of {name} already.",
        *sent.remarks,
        f"It is {claim}." if claim else "Any clone can take it up with `shepherd pull`.",
        "" if has_ended(sent.pushed.manifest) else SENT_AGAIN,
    )
