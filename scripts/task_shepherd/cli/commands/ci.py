import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from urllib.parse import unquote

import click

from task_shepherd.cli.options import Output, json_option, show
from task_shepherd.errors import BadInput, NotNow, ShepherdError
from task_shepherd.fleet import files, texts
from task_shepherd.forges.model import Forge
from task_shepherd.kinds.pulls.sites import forge_of, forge_site, locate
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.normalise import parse_duration
from task_shepherd.runner.commands import installed_program
from task_shepherd.runner.user import the_user
from task_shepherd.system.files import replace_file
from task_shepherd.system.git.checkouts import checkout_around
from task_shepherd.text import bullets, counted, joined

# GitHub takes 1 MiB, and a character has up to four bytes.
_LONGEST_SUMMARY = 250_000
_FILE = click.Path(dir_okay=False, path_type=Path)

_limit_option = click.option(
    "--limit",
    type=click.IntRange(1, files.MOST_JOBS),
    default=10,
    metavar="N",
    help="Jobs at once, each with one plan. Default: 10.",
)


@click.group("ci")
def command() -> None:
    """Have GitHub Actions or GitLab CI run the plans that are pushed. The user's alone."""


@command.command("init")
@click.option("--forge", type=click.Choice(list(files.FILES)), help="Default: that of the remote.")
@click.option(
    "--agent", type=click.Choice(list(files.AGENTS)), help="Default: the first one installed."
)
@click.option("--agent-cmd", default="", metavar="CMD", help="Any program as the agent.")
@_limit_option
@click.option(
    "--source",
    default="",
    metavar="git+URL",
    help="Where jobs install Task Shepherd from. Default: where this one came from.",
)
@click.option("--force", is_flag=True, help="Replace the file that is there.")
@json_option
def init(
    forge: str | None,
    agent: str | None,
    agent_cmd: str,
    limit: int,
    source: str,
    force: bool,
    as_json: bool,
) -> None:
    """Write the workflow or pipeline, and say what it needs."""
    the_user("ci init")
    if agent and agent_cmd:
        raise click.UsageError("--agent-cmd stands in place of --agent.")
    if not (checkout := checkout_around(Path.cwd())):
        raise BadInput(f"{Path.cwd()} is in no git repository.")
    if (forge := forge or locate(checkout.root).forge) not in files.FILES:
        raise BadInput("The remote does not tell its forge. Give --forge github or --forge gitlab.")
    agent = agent or next(filter(shutil.which, files.AGENTS), "claude")
    wishes = files.Wishes(forge, agent, agent_cmd.strip(), limit, source or files.own_source())
    written = files.write(checkout.root, wishes, force)
    text = (
        f"Wrote {' and '.join(written.files)}. Commit that to the default branch. It needs:\n"
        f"{bullets(written.needs)}\n"
        "CI then runs every plan that is pushed, unseen. So whoever can push to the repository "
        "can run commands there, and use the model's key.\n"
        "Requests are posted on an issue or pull request, with the `/shepherd` comments that "
        "answer them. No cost is limited unless a plan has a `budget`, or you add a flag such as "
        "`--max-cost 10` after the `--` at the end of the file."
    )
    Output(text, {"forge": forge, **written._asdict()}).print(as_json)


@command.command("list")
@_limit_option
@click.option("--label", default="", metavar="NAME", help="On GitHub: make plans of such issues.")
@click.option("--matrix", type=_FILE, metavar="FILE", help="Add GitHub's output `plans` to FILE.")
@click.option("--pipeline", type=_FILE, metavar="FILE", help="Write GitLab's child pipeline.")
@json_option
def list_(
    limit: int, label: str, matrix: Path | None, pipeline: Path | None, as_json: bool
) -> None:
    """For CI: choose the pushed plans that get a job now."""
    from task_shepherd.fleet.choosing import choose
    from task_shepherd.travel.remote import Remote

    the_user("ci list")
    if not as_json:
        _keep_log_inert()
    chosen = choose(Remote.around(Path.cwd()), _forge(), limit, label, partial(show, err=True))
    if matrix:
        with matrix.open("a", encoding="utf-8") as outputs:
            outputs.write(files.matrix(chosen.plans))
    if pipeline:
        replace_file(pipeline, files.pipeline(chosen.plans).encode())
    text = joined(
        "\n",
        *(f"{name} {why}." for name, why in chosen.plans.items()),
        f"{counted(len(chosen.plans), 'plan')} to start, {chosen.running} running, "
        f"{chosen.later} left for later.",
        *chosen.faults,
    )
    Output(text, chosen._asdict()).print(as_json)
    # So that someone is told. Plans that have work come first, since a failure may stop their jobs.
    sys.exit(NotNow.exit_code if chosen.faults and not chosen.plans else 0)


@command.command("run")
@click.argument("plan")
@click.argument("flags", nargs=-1, metavar="[-- FLAGS OF RUN]")
@click.option("--accept-pushed", is_flag=True, help="Run the plan's commands unseen. Required.")
@click.option(
    "--time",
    default="340m",
    metavar="TIME",
    help="End by then, and start no agent in the last third. Default: 340m.",
)
@click.option("--summary", type=_FILE, metavar="FILE", help="Add the plan's report to FILE.")
def run(
    plan: str, flags: tuple[str, ...], accept_pushed: bool, time: str, summary: Path | None
) -> None:
    """For CI: pull a plan, hear its answers, run it in the sandbox, and push after each step.

    Exits 0 also when it has posted a request or run out of time, 1 when the plan ended partial,
    and 3 when it stopped on a fault.
    """
    from task_shepherd.fleet.job import Orders, work
    from task_shepherd.plan.find import find_plan

    the_user("ci run")
    if not accept_pushed:
        raise BadInput(
            "`ci run` runs whatever was pushed under that name, so it needs --accept-pushed. "
            "On your own machine, `shepherd pull` shows a plan first."
        )
    orders = Orders(unquote(plan), parse_duration(time), flags)
    _keep_log_inert()
    try:
        done = work(orders, _forge(), show)
    except ShepherdError as error:
        if summary:
            try:
                known = find_plan(orders.name, reading=True)
            except ShepherdError:
                known = None
            _sum_up(summary, f"{orders.name}: the job failed. {error}", known)
        raise
    show(done.said)
    if summary:
        _sum_up(summary, done.said, done.plan)
    sys.exit(done.exit_code)


def _forge() -> Forge:
    return forge_of(forge_site(Path.cwd()))


def _keep_log_inert() -> None:
    if os.environ.get("GITHUB_ACTIONS") == "true":
        # The runner obeys lines such as `::add-mask::` in a step's output, whoever wrote them.
        show(f"::stop-commands::{os.urandom(16).hex()}")


def _sum_up(file: Path, said: str, plan: PlanDir | None) -> None:
    report = ""
    if plan:
        argv = [*installed_program(), "report", str(plan.path)]
        told = subprocess.run(argv, capture_output=True, encoding="utf-8", errors="replace")
        report = told.stdout or told.stderr
    with file.open("a", encoding="utf-8") as page:
        page.write(texts.block(joined("\n\n", said, report), _LONGEST_SUMMARY) + "\n")
