from collections.abc import Iterator

import click

from task_shepherd.cli.options import json_option, show, show_json
from task_shepherd.engine.state import State
from task_shepherd.errors import ShepherdError
from task_shepherd.kinds.review.rule_records import Record, records
from task_shepherd.kinds.review.rules import RULES_FILE, Rule, add_rule, read_rules, retire_rule
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.find import project_plans, project_root
from task_shepherd.runner.store import Store
from task_shepherd.runner.user import the_user

_COMMIT = f"Commit {RULES_FILE}: agents are shown the rules of the commit that a task starts from."


@click.group("rules")
def command() -> None:
    """House rules: one-line rules that implementers are shown and reviewers look for."""


@command.command("add")
@click.argument("text")
@click.argument("globs", nargs=-1, metavar="[GLOB]...")
@click.option(
    "--path",
    "--paths",
    "--glob",
    "paths",
    multiple=True,
    metavar="GLOB",
    help="Only for these files.",
)
@json_option
def add(text: str, globs: tuple[str, ...], paths: tuple[str, ...], as_json: bool) -> None:
    """Add a rule. The user's alone."""
    the_user("rules add")
    _report("Added", add_rule(project_root(), text, [*globs, *paths]), as_json)


@command.command("retire")
@click.argument("rule")
@json_option
def retire(rule: str, as_json: bool) -> None:
    """Retire a rule, by number or text. The user's alone."""
    the_user("rules retire")
    _report("Retired", retire_rule(project_root(), rule), as_json)


@command.command("list")
@click.option("--all", "with_retired", is_flag=True, help="Retired rules too.")
@json_option
def list_(with_retired: bool, as_json: bool) -> None:
    """List the rules. Each has how often an implementer was shown it, and then breached it."""
    from task_shepherd.config.settings import read_config

    rules = [each for each in read_rules(project_root()) if with_retired or not each.retired]
    known, on = records(_plans()) if rules else {}, read_config(project_root()).house_rules
    listed = [(rule, known.get(rule.text, Record())) for rule in rules]
    if as_json:
        flagged = [{**_json(r), **had._asdict(), "unhelpful": had.unhelpful} for r, had in listed]
        return show_json({"enabled": on, "rules": flagged})
    return show(
        "" if on else "House rules are off. `shepherd config house-rules on` turns them on.",
        "\n".join(_line(*each) for each in listed) or "No rules. `shepherd rules add` adds one.",
    )


def _plans() -> Iterator[tuple[PlanDir, State]]:
    for plan in (each for each in project_plans(archived=True) if each.begun):
        try:
            yield plan, Store(plan).read()
        except ShepherdError as error:
            show(f"Not counted: {error}", err=True)


def _line(rule: Rule, record: Record) -> str:
    flag = " It does not help: reword it, make it a check or retire it." * record.unhelpful
    counts = f"Tasks shown it: {record.shown}. Of those, breached it: {record.breached}."
    return f"{rule}{' [retired]' * rule.retired}\n    {counts}{flag}"


def _json(rule: Rule) -> dict[str, object]:
    return {"id": rule.id, "text": rule.text, "paths": rule.paths, "retired": rule.retired}


def _report(done: str, rule: Rule, as_json: bool) -> None:
    if as_json:
        show_json(_json(rule))
    else:
        show(f"{done} {rule}\n{_COMMIT}")
