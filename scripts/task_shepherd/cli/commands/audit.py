import sys

import click

from task_shepherd.cli.options import Output, json_option
from task_shepherd.cli.travel_output import remote_option
from task_shepherd.runner.user import the_user
from task_shepherd.text import first_of, joined, one_line
from task_shepherd.travel.audit.evidence import Item
from task_shepherd.travel.audit.verdict import Audit, Later, audit

_MOST_LISTED = 30


@click.command("audit")
@click.argument("ref")
@click.option(
    "--rerun", is_flag=True, help="Run the plan's setup and checks again. The user's alone."
)
@remote_option
@json_option
def command(ref: str, rerun: bool, remote: str, as_json: bool) -> None:
    """Check that the plan behind a branch has its evidence for exactly that tree.

    Exits 0 if all its checks, reviews and approvals are for it. Otherwise it exits 1, and says
    what came later.
    """
    if rerun:
        the_user("audit --rerun")
    found = audit(ref, remote, run_again=rerun)
    Output(_text(found), found).print(as_json)
    sys.exit(0 if found["passed"] else 1)


def _text(found: Audit) -> str:
    verdict = "passes" if found["passed"] else "FAILS"
    items = sorted(found["evidence"], key=lambda each: each["holds"])
    proof = "This is the journal's record. `--rerun` runs the checks again, as proof."
    return joined(
        "\n",
        f"{one_line(found['ref'])} at {found['commit'][:12]} {verdict} the audit.",
        found["plan"] and one_line(f"Its plan is {found['plan']}, from {found['source']}."),
        *found["problems"],
        *first_of([_line(each) for each in items], _MOST_LISTED),
        *map(_later, found["later"]),
        *found["remarks"],
        proof if found["passed"] and not found["rerun"] else "",
    )


def _line(item: Item) -> str:
    outcome, *details = item["outcome"].split("\n")
    commit = "" if item["holds"] or not item["commit"] else f" ({item['commit'][:12]})"
    head = one_line(f"{item['kind']} `{item['name']}`: {outcome}{commit}")
    # Indented, so that a check's output cannot pass for a line of the audit.
    return "\n        ".join([f"  {'ok ' if item['holds'] else 'NO '} {head}", *details])


def _later(later: Later) -> str:
    files = f"Changed: {', '.join(first_of(later['files'], _MOST_LISTED))}"
    lines = map(one_line, [*later["commits"], files])
    return "\n  ".join([f"How it differs from {later['since'][:12]}:", *lines])
