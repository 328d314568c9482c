"""What `push`, `pull` and `list --remote` share: their options, and how they print."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from task_shepherd.cli.options import show_json
from task_shepherd.plan.normalise import parse_duration
from task_shepherd.text import one_line

if TYPE_CHECKING:
    from task_shepherd.travel.listing import RemotePlan

_LONGEST_CLAIM = 7 * 24 * 3600
SENT_AGAIN = "Its record is pushed by itself when its work is shipped, and when it is complete."

remote_option = click.option(
    "--remote", default="", metavar="NAME", help="Default: the one used before, or else origin."
)


def claim_option(default: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    told = f"How long other machines must keep off, as in 2h, or `none`. Default: {default}."
    return click.option("--claim", default=default, metavar="TIME", callback=_seconds, help=told)


def _seconds(_ctx: click.Context, _param: click.Parameter, written: str) -> float:
    seconds = 0 if written.strip().lower() in ("none", "0") else parse_duration(written)
    if seconds > _LONGEST_CLAIM:
        raise click.BadParameter("A claim lasts a week at most.")
    return seconds


def claim_words(plan: "RemotePlan") -> str:
    if not (claim := plan["claim"]):
        return ""
    until = time.strftime("%Y-%m-%d %H:%M", time.localtime(claim["until"]))
    return f"claimed by {'this clone' if claim['here'] else one_line(claim['by'])} until {until}"


def print_remote_plans(remote: str, as_json: bool) -> None:
    from task_shepherd.travel.listing import list_remote

    found = list_remote(remote)
    if as_json:
        show_json(found)
        return
    from task_shepherd.views.terminal import Column, Screen, cell, toned

    screen = Screen()
    columns = (Column("Plan"), Column("State"), Column("Done", right=True), Column(""))
    rows = [
        [
            cell(each["name"], "strong"),
            cell(each["state"]),
            cell(f"{each['finished']}/{each['segments']}"),
            cell(_remark(each), "warn" if each["requests"] else "idle"),
        ]
        for each in found["plans"]
    ]
    empty = toned(f"{found['remote']} has no plans. `shepherd push PLAN` sends one.")
    faults = [toned(one_line(each), "bad") for each in found["unreadable"].values()]
    screen.print([*(screen.table(columns, rows) if rows else [empty]), *faults])


def _remark(plan: "RemotePlan") -> str:
    if plan["claim"]:
        return claim_words(plan)
    if plan["requests"]:
        return f"needs you: {plan['requests'][0]['text']}"
    work = {"agent": "has a step for an agent; ", "runner": "has work for the runner; ", None: ""}
    return f"{work[plan['work']]}pushed by {plan['pushed_by']}"
