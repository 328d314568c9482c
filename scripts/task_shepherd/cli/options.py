"""Arguments, options and output that several commands share."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from task_shepherd.system.files import decode, read_text
from task_shepherd.text import plain

if TYPE_CHECKING:
    from task_shepherd.runner.store import Store


def complete_plan(_ctx: click.Context, _param: click.Parameter, start: str) -> list[str]:
    from task_shepherd.plan.find import bundled_plans, project_plans

    names = {plan.name for plan in (*project_plans(), *bundled_plans())}
    return sorted(name for name in names if name.startswith(start))


plan_argument = click.argument("plan", required=False, shell_complete=complete_plan)
named_plan_argument = click.argument("plan", shell_complete=complete_plan)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
note_option = click.option("--note", default="", help="The user's own words.")
agent_id_option = click.option(
    "--agent-id", default="", help="The host's id of the agent that takes the step."
)


def open_store(plan: str | None, *, reading: bool = False) -> "Store":
    from task_shepherd.plan.find import find_plan
    from task_shepherd.runner.store import Store, plan_under_way

    return Store(plan_under_way() if plan is None else find_plan(plan, reading=reading))


def read_input(name: str, limit: int) -> str:
    """A file's text, or standard input's for `-`."""
    if name == "-":
        return decode(sys.stdin.buffer.read(limit + 1), "standard input", limit)
    return read_text(Path(name), limit)


def show(*paragraphs: str, err: bool = False) -> None:
    click.echo(plain("\n\n".join(each.rstrip("\n") for each in paragraphs if each)), err=err)


def show_json(value: object) -> None:
    click.echo(json.dumps(value))


class Output(NamedTuple):
    text: str
    fields: dict[str, object]

    def print(self, as_json: bool) -> None:
        if as_json:
            show_json(self.fields)
        else:
            show(self.text)
