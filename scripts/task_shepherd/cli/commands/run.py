import os
import sys
from typing import cast

import click

from task_shepherd.agents import HOSTS
from task_shepherd.cli.options import open_store, plan_command
from task_shepherd.cli.run_options import by_role, extra_arguments, flags_given, read_limit
from task_shepherd.cli.run_summary import conclude
from task_shepherd.cli.terminal_user import TerminalUser
from task_shepherd.driver.options import OUTAGE_TRIES, Options
from task_shepherd.driver.session import drive
from task_shepherd.engine.budget import Limits
from task_shepherd.errors import NotNow
from task_shepherd.system.environment import AGENT_MARK


@plan_command("run")
@click.option(
    "--agent",
    multiple=True,
    metavar="[ROLE=]NAME",
    help=f"One of {', '.join(HOSTS)}. Default: the plan's, or else the first one installed.",
)
@click.option("--model", multiple=True, metavar="[ROLE=]NAME", help="The agent's model.")
@click.option(
    "--fallback",
    multiple=True,
    metavar="AGENT[:MODEL]|MODEL",
    help="Takes over while an agent is limited or signed out. Repeat it for several, in order.",
)
@click.option(
    "--agent-cmd", metavar="CMD", help="Any program as the agent, with the brief on stdin."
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
    help="Whether Claude Code and Gemini CLI may run shell commands. Remembered.",
)
@click.option(
    "--jobs", "-j", type=click.IntRange(1), default=1, metavar="N", help="Agents at once."
)
@click.option("--watch", is_flag=True, help="When the user is needed, sleep until they answer.")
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
def command(
    plan: str | None,
    agent: tuple[str, ...],
    model: tuple[str, ...],
    fallback: tuple[str, ...],
    agent_cmd: str | None,
    agent_args: tuple[str, ...],
    allow_shell: bool | None,
    jobs: int,
    watch: bool,
    outage_tries: int,
    as_json: bool,
    **limits: str | None,
) -> None:
    """Take a plan as far as it goes without the user, with a new agent process for each step.

    Exits 0 when the plan passed, 1 when it ended partial and 3 when it needs the user.
    A budget flag replaces the plan's limit and is remembered; `none` lifts the limit.
    """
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
        limits=cast(Limits, given),
        jobs=jobs,
        watch=watch,
        outage_tries=outage_tries,
    )
    at_terminal = os.isatty(0) and os.isatty(2) and not os.environ.get(AGENT_MARK)
    store = open_store(plan)
    again = [str(store.plan.path), *flags_given(click.get_current_context())]
    person = TerminalUser() if at_terminal else None
    try:
        status = drive(store, options, person, sys.stderr if as_json else sys.stdout, again)
    except click.Abort:
        # Left to click it would exit 1, which here means a partial plan.
        raise NotNow("A question was left unanswered, so no agent was started.") from None
    summary, exit_code = conclude(store, status)
    summary.print(as_json)
    sys.exit(exit_code)
