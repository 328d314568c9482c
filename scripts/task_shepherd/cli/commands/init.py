import os
from collections.abc import Sequence
from typing import NamedTuple

import click

from task_shepherd.cli import options
from task_shepherd.cli.options import Output
from task_shepherd.install.hosts import KNOWN_HOSTS
from task_shepherd.install.init import InitOptions, InitReport, init
from task_shepherd.install.wording import say
from task_shepherd.plan.find import project_root
from task_shepherd.runner.user import the_user
from task_shepherd.shortcuts.conventions import Conventions


class _AtTerminal:
    def allows(self, question: str) -> bool:
        return click.confirm(question, default=True, err=True)

    def chooses(self, question: str, choices: Sequence[str]) -> str:
        return str(click.prompt(question, default=choices[0], type=click.Choice(choices), err=True))


class _Unattended(NamedTuple):
    says_yes: bool

    def allows(self, question: str) -> bool:
        return self.says_yes

    def chooses(self, question: str, choices: Sequence[str]) -> str:
        return choices[0] if self.says_yes else ""


@click.command("init")
@click.option("--yes", "-y", is_flag=True, help="Add the permissions and take `builtin` reviews.")
@click.option(
    "--agent",
    "hosts",
    multiple=True,
    type=click.Choice(KNOWN_HOSTS),
    help="Set up this host. Repeatable. Default: all that are found.",
)
@click.option("--user", "for_user", is_flag=True, help="For all your projects, not only this one.")
@click.option(
    "--permissions/--no-permissions",
    default=None,
    help="Whether Claude Code gets the allow rule and the worktree folder.",
)
@options.code_review_option
@options.clarity_review_option
@options.json_option
def command(
    yes: bool,
    hosts: tuple[str, ...],
    for_user: bool,
    permissions: bool | None,
    as_json: bool,
    **skills: str | None,
) -> None:
    """Set this repository up: the skill, the hooks, Claude Code's permissions, the review skills.

    Run again, it refreshes its own files and keeps everything of yours. Away from a terminal and
    without --yes, it grants and chooses nothing. The user's alone.
    """
    the_user("init")
    chosen = InitOptions(hosts, for_user, permissions, options.chosen_skills(skills))
    person = _AtTerminal() if os.isatty(0) and not yes else _Unattended(yes)
    report = init(project_root(), chosen, person)
    found = report.conventions or Conventions()
    done = {"hosts": report.hosts, "changed": report.changed, "advice": report.advice}
    fields = {**done, "test": found.test, "setup": found.setup, "copy": found.copy}
    Output(_worded(report), fields).print(as_json)


def _worded(report: InitReport) -> str:
    hosts = f"Hosts: {', '.join(report.hosts) or 'none found'}"
    changes = [hosts, *(report.changed or ["Already set up: nothing changed."])]
    proposals = _proposals(report.conventions) if report.conventions else [say("init.no-git")]
    return "\n\n".join("\n".join(lines) for lines in (changes, proposals, report.advice) if lines)


def _proposals(found: Conventions) -> list[str]:
    lines = [say("init.test", test=found.test) if found.test else say("init.no-test")]
    if found.setup:
        lines.append(f"Worktrees are set up with: {'; '.join(found.setup)}")
    if found.copy:
        lines.append(f"Copied into worktrees: {', '.join(found.copy)}")
    return lines
