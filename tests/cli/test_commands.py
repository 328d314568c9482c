"""The list of commands: how `--help` shows them, and which are the user's alone."""

import re
from pkgutil import iter_modules

import click
import pytest

from harness import CHECKOUT
from task_shepherd.cli import GROUPS, commands, shepherd
from task_shepherd.hooks.calls import Call
from task_shepherd.runner.commands import USERS_VERBS
from task_shepherd.system.environment import AGENT_MARK

MODULES = sorted(each.name.replace("_", "-") for each in iter_modules(commands.__path__))

# For every command, arguments that get it past its parser. Most then find no such plan.
ARGUMENTS = {name: ["missing"] for name in MODULES} | {
    "authorize": ["missing", "merge"],
    "ci": ["init"],
    "claim": ["missing", "a@1", "--agent-id", "x"],
    "completion": ["bash"],
    "config": ["forge"],
    "export": ["missing", "--to", "coord"],
    "finish": ["missing", "a@1"],
    "gc": [],
    "import": ["missing", "--name", "p"],
    "inbox": [],
    "init": [],
    "list": [],
    "note": ["demo", "--note", "Be brief."],
    "reopen": ["missing", "a"],
    "restore": ["missing", "a.txt"],
    "rules": ["list"],
    "undo": ["missing", "a"],
}
# These take no plan, and would look at the machine, play a whole plan or wait for input.
NOT_RUN = {"doctor", "selftest", "hook"}
BY_ARGUMENT = [
    "archive demo --force",
    "audit main --rerun",
    "config house-rules on",
    "config --code-review none",
    "gc --yes",
    "new p --task t --code-review none",
    "new p --task t --clarity-review none",
    "review --code-review none",
    "rules add Brief",
    "rules retire 1",
]


def test_every_command_is_in_exactly_one_group():
    assert sorted(name for names in GROUPS.values() for name in names) == MODULES


def test_help_lists_each_command_under_its_group(project):
    sections = re.findall(r"^(\S.*):\n((?:  .*\n?)+)", project.run("--help").stdout, re.MULTILINE)
    listed = {title: tuple(re.findall(r"^  (\w\S*)", rows, re.M)) for title, rows in sections}
    assert listed == {"Options": (), **GROUPS}


@pytest.mark.parametrize("columns", [20, 60, 80, 200])
@pytest.mark.parametrize("path", [[], ["rules"]], ids=["shepherd", "rules"])
def test_help_cuts_no_command_short(project, monkeypatch, columns, path):
    monkeypatch.setenv("COLUMNS", str(columns))
    shown = "".join(project.run(*path, "--help").stdout.split())
    context = click.Context(shepherd)
    group = shepherd.get_command(context, *path) if path else shepherd
    for name in group.list_commands(context):
        sentence = re.match(r".*?\.(?=\s|$)", group.get_command(context, name).help, re.DOTALL)[0]
        assert name + "".join(sentence.split()) in shown


@pytest.mark.parametrize(
    "words",
    [[name, *ARGUMENTS[name]] for name in MODULES if name not in NOT_RUN]
    + [line.split() for line in BY_ARGUMENT],
    ids=" ".join,
)
def test_the_runner_and_the_hook_agree_on_whose_command_it_is(project, monkeypatch, words):
    project.plan("a")
    monkeypatch.setenv(AGENT_MARK, "1")
    done = project.run(*words, code=None)
    assert "Usage:" not in done.stderr
    refused = done.returncode == 3 and "is the user's alone" in done.stderr
    assert refused == Call(words[0], words[1:]).is_the_users
    assert refused == (words[0] in USERS_VERBS or " ".join(words) in BY_ARGUMENT)


def test_the_skill_and_help_name_the_users_commands():
    skill = " ".join((CHECKOUT / "SKILL.md").read_text("utf-8").split())
    listed = re.search(r"((?:`\w+`(?:,| and)? )+)are the user's alone", skill)[1]
    # An agent may read the configuration, but the skill keeps it away from that command.
    assert set(re.findall(r"`(\w+)`", listed)) == USERS_VERBS | {"config"}
    assert set(GROUPS["Answer (the user's alone)"]) <= USERS_VERBS
    for verb in USERS_VERBS:
        words = shepherd.get_command(click.Context(shepherd), verb).help.split()
        assert "user's alone." in " ".join(words), verb
