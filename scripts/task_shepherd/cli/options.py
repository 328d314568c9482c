"""Arguments, options and output that several commands share."""

import json
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Final, NamedTuple

import click

from task_shepherd.system.files import decode, read_text
from task_shepherd.text import plain

if TYPE_CHECKING:
    from task_shepherd.runner.store import Store


_SKILL_HELP: Final = "A skill's name, builtin or none."


def complete_plan(_ctx: click.Context, _param: click.Parameter, start: str) -> list[str]:
    from task_shepherd.plan.find import bundled_plans, project_plans

    names = {plan.name for plan in (*project_plans(), *bundled_plans())}
    return sorted(name for name in names if name.startswith(start))


named_plan_argument = click.argument("plan", shell_complete=complete_plan)
no_prove_option = click.option(
    "--no-prove", is_flag=True, help="Do not run the checks before the work, to compare."
)
known_failures_option = click.option(
    "--known-failures", is_flag=True, help="Let tests that already fail go on failing."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
note_option = click.option("--note", default="", help="The user's own words.")
code_review_option = click.option("--code-review", metavar="SKILL", help=_SKILL_HELP)
clarity_review_option = click.option("--clarity-review", metavar="SKILL", help=_SKILL_HELP)
agent_id_option = click.option(
    "--agent-id", default="", help="The host's id of the agent that takes the step."
)


def plan_command(name: str) -> Callable[[Callable[..., None]], click.Command]:
    """`click.command`, with an optional PLAN as its first argument and `--json` as last option."""
    plan_argument = click.argument("plan", required=False, shell_complete=complete_plan)
    return lambda function: json_option(click.command(name)(plan_argument(function)))


def chosen_skills(given: Mapping[str, str | None]) -> dict[str, str]:
    """The review skills that were given as options, by configuration key."""
    return {key.replace("_", "-"): skill for key, skill in given.items() if skill is not None}


def open_store(plan: str | None, *, reading: bool = False) -> "Store":
    from task_shepherd.plan.find import find_plan
    from task_shepherd.runner.store import Store, plan_under_way

    return Store(plan_under_way() if plan is None else find_plan(plan, reading=reading))


def read_input(name: str, limit: int) -> str:
    """Read a file's text, or standard input's for `-`."""
    if name == "-":
        return decode(sys.stdin.buffer.read(limit + 1), "standard input", limit)
    return read_text(Path(name), limit)


def show(*paragraphs: str, err: bool = False) -> None:
    """Print the paragraphs that are not empty, without anything that could steer a terminal."""
    click.echo(plain("\n\n".join(each.rstrip("\n") for each in paragraphs if each)), err=err)


def show_json(value: object) -> None:
    click.echo(json.dumps(value))


class Output(NamedTuple):
    """What a command has to say: as text, and as the object that `--json` prints."""

    text: str
    fields: Mapping[str, object]

    def print(self, as_json: bool) -> None:
        if as_json:
            show_json(self.fields)
        else:
            show(self.text)
