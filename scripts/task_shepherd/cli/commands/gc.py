from collections.abc import Sequence

import click

from task_shepherd.cli.options import complete_plan, json_option, show, show_json
from task_shepherd.plan.find import find_plan
from task_shepherd.runner.gc.survey import Left, not_merged, remove, survey
from task_shepherd.runner.user import how_heard, the_user
from task_shepherd.text import one_line
from task_shepherd.views import remains

_NOTHING = (
    "Nothing is left of plans that are archived, or complete and merged.\n"
    "Work that was merged on a remote counts once you have fetched it."
)


@click.command("gc")
@click.argument("plans", nargs=-1, metavar="[PLAN]...", shell_complete=complete_plan)
@click.option("--yes", is_flag=True, help="Remove without asking. The user's alone.")
@json_option
def command(plans: Sequence[str], yes: bool, as_json: bool) -> None:
    """List and remove what archived and merged plans have left.

    That is their worktrees, branches, checkpoints and logs. A squash or a rebase counts as merged.
    Work that exists nowhere else is never removed, and neither is a journal or anything on a
    remote. At a terminal it asks first. Elsewhere it only lists, unless it is given --yes.
    """
    if yes:
        the_user("gc --yes")
    only = [find_plan(each, reading=True) for each in plans]
    found = survey(only)
    if not as_json and (waiting := not_merged(only)):
        names = ", ".join(one_line(each.name) for each in waiting)
        show(f"Complete but not merged, and so left alone: {names}.")
    if as_json:
        show_json(remains.remains_json(remove(found) if yes else found, removed=yes))
    elif yes and remains.removable(found):
        done = remove(found)
        show(*(remains.listing(each, "removed") for each in done), _totals(done, "Removed"))
    else:
        listed = (remains.listing(each, "remove") for each in found)
        show(*listed, _totals(found, "To remove") if found else _NOTHING)
        if remains.removable(found):
            _offer(found)


def _offer(found: Sequence[Left]) -> None:
    if how_heard() != "terminal":
        show("Nothing was removed. To remove it, repeat the command with --yes.")
    elif click.confirm("Remove it?", err=True):
        the_user("gc --yes")
        show("Removing…")
        done = remove(found)
        changed = (now for was, now in zip(found, done, strict=True) if _kept(was) != _kept(now))
        show(*(remains.listing(each, "removed") for each in changed), _totals(done, "Removed"))
    else:
        show("Nothing was removed.")


def _kept(left: Left) -> list[str]:
    return [left.error, *(each.kept for each in left.remnants)]


def _totals(plans: Sequence[Left], verb: str) -> str:
    going, staying = remains.removable(plans), remains.kept(plans)
    first = f"{verb}: {remains.in_words(going) if going else 'nothing'}."
    return f"{first}\nKept: {remains.in_words(staying)}." if staying else first
