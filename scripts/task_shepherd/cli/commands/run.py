import os
import sys
from pathlib import Path
from typing import cast

import click

from task_shepherd.agents.catalog import NAMED_HOSTS
from task_shepherd.cli.options import complete_plan, open_store, plan_command
from task_shepherd.cli.queue_summary import sum_up
from task_shepherd.cli.run_options import (
    by_role,
    extra_arguments,
    flags_given,
    read_limit,
    read_until,
)
from task_shepherd.cli.run_summary import conclude
from task_shepherd.cli.terminal_user import TerminalUser
from task_shepherd.driver.options import OUTAGE_TRIES, Options
from task_shepherd.driver.queue.totals import Totals
from task_shepherd.driver.session import Orders, drive
from task_shepherd.engine.budget import Limits
from task_shepherd.errors import BadInput, NotNow
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.find import find_plan
from task_shepherd.runner.store import is_under_way
from task_shepherd.system.environment import AGENT_MARK


@plan_command("run")
@click.argument("more", nargs=-1, metavar="[PLAN]...", shell_complete=complete_plan)
@click.option("--all", "every", is_flag=True, help="Every plan that is not complete.")
@click.option(
    "--agent",
    multiple=True,
    metavar="[ROLE=]NAME",
    help=f"One of {', '.join(NAMED_HOSTS)} or acp:COMMAND. "
    "Default: the plan's, or else the first one installed.",
)
@click.option("--model", multiple=True, metavar="[ROLE=]NAME", help="The agent's model.")
@click.option(
    "--fallback",
    multiple=True,
    metavar="AGENT[:MODEL]|MODEL",
    help="Takes over while an agent is limited or signed out. Repeat it for several, in order.",
)
@click.option(
    "--agent-cmd",
    metavar="CMD",
    help="Any program as the agent. It gets the brief on stdin, and its last line of output is "
    'JSON such as {"status": "done"}.',
)
@click.option(
    "--agent-args",
    multiple=True,
    metavar="[AGENT=|ROLE=]ARGS",
    help="More arguments for the agent, quoted as for a shell.",
)
@click.option(
    "--allow-shell/--no-allow-shell",
    default=None,
    help="Whether agents that would ask may run shell commands. Remembered.",
)
@click.option(
    "--sandbox/--no-sandbox",
    default=None,
    help="Run agents, set-up and checks under bubblewrap. Remembered.",
)
@click.option(
    "--jobs", "-j", type=click.IntRange(1), default=1, metavar="N", help="Agents at once, in all."
)
@click.option(
    "--watch",
    is_flag=True,
    help="When the user is needed, sleep until they answer. With --all, new plans join.",
)
@click.option(
    "--total-cost", metavar="DOLLARS", help="Start no agent once this run has spent so much."
)
@click.option("--total-tokens", metavar="N", help="The same in tokens.")
@click.option("--until", metavar="TIME", help="Start no agent after this, as in 07:00 or 8h.")
@click.option("--max-cost", "cost", metavar="DOLLARS", help="Budget: cost of the whole plan.")
@click.option("--max-tokens", "tokens", metavar="N", help="Budget: tokens of the whole plan.")
@click.option("--max-time", "time", metavar="TIME", help="Budget: working time, as in 90m or 8h.")
@click.option("--max-steps", "steps", metavar="N", help="Budget: steps started.")
@click.option("--max-step-time", "step_time", metavar="TIME", help="For one agent. Default: 2h.")
@click.option(
    "--outage-tries",
    type=click.IntRange(1),
    default=OUTAGE_TRIES,
    metavar="N",
    help=f"Stop after this many rate limits or outages in a row. Default: {OUTAGE_TRIES}.",
)
# For `ci run`, whose runner is paid by the minute.
@click.option("--patience", type=float, hidden=True)
def command(
    plan: str | None,
    more: tuple[str, ...],
    every: bool,
    agent: tuple[str, ...],
    model: tuple[str, ...],
    fallback: tuple[str, ...],
    agent_cmd: str | None,
    agent_args: tuple[str, ...],
    allow_shell: bool | None,
    sandbox: bool | None,
    jobs: int,
    watch: bool,
    total_cost: str | None,
    total_tokens: str | None,
    until: str | None,
    outage_tries: int,
    patience: float | None,
    as_json: bool,
    **limits: str | None,
) -> None:
    """Take plans as far as they go without the user, with a new agent process for each step.

    Exits 3 when a plan needs the user, else 1 when one ended partial, else 0.
    A --max flag replaces each plan's own limit and is remembered; `none` lifts the limit.
    """
    if every and plan is not None:
        raise click.UsageError("Name plans or give --all, but not both.")
    if agent_cmd is not None and (agent or not agent_cmd.strip()):
        raise click.UsageError("--agent-cmd takes a command, and stands in place of --agent.")
    given = {key: read_limit(key, text) for key, text in limits.items() if text is not None}
    options = Options(
        agent=by_role("--agent", agent),
        model=by_role("--model", model),
        fallback=[name for names in fallback for name in names.split(",")],
        command=agent_cmd or "",
        arguments=extra_arguments(agent_args),
        allow_shell=allow_shell,
        sandbox=sandbox,
        limits=cast(Limits, given),
        jobs=jobs,
        watch=watch,
        outage_tries=outage_tries,
        patience=patience,
    )
    totals = Totals(
        None if total_cost is None else read_limit("cost", total_cost),
        None if total_tokens is None else cast(int | None, read_limit("tokens", total_tokens)),
        None if until is None else read_until(until),
    )
    plans = None if every else _named(plan, more)
    again = [*(str(each.path) for each in plans or ()), *flags_given(click.get_current_context())]
    orders = Orders(plans, totals, again)
    at_terminal = os.isatty(0) and os.isatty(2) and not os.environ.get(AGENT_MARK)
    person = TerminalUser() if at_terminal else None
    try:
        night = drive(orders, options, person, sys.stderr if as_json else sys.stdout)
    except click.Abort:
        # Left to click it would exit 1, which here means a partial plan.
        raise NotNow("A question was left unanswered, so no agent was started.") from None
    summary, exit_code = conclude(night.results[0]) if orders.is_one_plan else sum_up(night)
    summary.print(as_json)
    sys.exit(exit_code)


def _named(first: str | None, more: tuple[str, ...]) -> list[PlanDir]:
    if first is None or not more:
        return [open_store(first).plan]
    return list(dict.fromkeys(map(_one_of_several, (first, *more))))


def _one_of_several(reference: str) -> PlanDir:
    """It may have archived itself, and the same command must still take up the others."""
    try:
        return find_plan(reference)
    except BadInput:
        archived = find_plan(Path(reference).name, reading=True)
        if archived.path.parent.name != "archives" or is_under_way(archived):
            raise
        return archived
