from collections.abc import Iterator

import click

from task_shepherd.cli.options import Output, json_option, show
from task_shepherd.config.settings import read_config
from task_shepherd.engine.state import State
from task_shepherd.errors import ShepherdError
from task_shepherd.kinds.review.rule_records import Record, records
from task_shepherd.kinds.review.rules import RULES_FILE, Rule, add_rule, read_rules, retire_rule
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.find import project_plans, project_root
from task_shepherd.runner.store import Store
from task_shepherd.runner.user import the_user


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
    _changed("Added", add_rule(project_root(), text, [*globs, *paths])).print(as_json)


@command.command("retire")
@click.argument("rule")
@json_option
def retire(rule: str, as_json: bool) -> None:
    """Retire a rule, by number or text. The user's alone."""
    the_user("rules retire")
    _changed("Retired", retire_rule(project_root(), rule)).print(as_json)


@command.command("list")
@click.option("--all", "with_retired", is_flag=True, help="Retired rules too.")
@json_option
def list_(with_retired: bool, as_json: bool) -> None:
    """List the rules. Each has how often an implementer was shown it, and then breached it."""
    rules = [each for each in read_rules(project_root()) if with_retired or not each.retired]
    known = records(_plans()) if rules else {}
    listed = [_with_record(rule, known.get(rule.text, Record())) for rule in rules]
    text = "\n".join(each.text for each in listed) or "No rules. `shepherd rules add` adds one."
    if not (enabled := read_config(project_root()).house_rules):
        text = f"House rules are off. `shepherd config house-rules on` turns them on.\n\n{text}"
    Output(text, {"enabled": enabled, "rules": [each.fields for each in listed]}).print(as_json)


def _plans() -> Iterator[tuple[PlanDir, State]]:
    for plan in (each for each in project_plans(archived=True) if each.begun):
        try:
            yield plan, Store(plan).read()
        except ShepherdError as error:
            show(f"Not counted: {error}", err=True)


def _with_record(rule: Rule, record: Record) -> Output:
    text = f"{rule} [retired]" if rule.retired else str(rule)
    text += f"\n    Tasks shown it: {record.shown}. Of those, breached it: {record.breached}."
    if record.unhelpful:
        text += " It does not help: reword it, make it a check or retire it."
    counts = {"shown": record.shown, "breached": record.breached, "unhelpful": record.unhelpful}
    return Output(text, {**_json(rule), **counts})


def _json(rule: Rule) -> dict[str, object]:
    return {"id": rule.id, "text": rule.text, "paths": rule.paths, "retired": rule.retired}


def _changed(done: str, rule: Rule) -> Output:
    advice = "agents are shown the rules of the commit that a task starts from"
    return Output(f"{done} {rule}\nCommit {RULES_FILE}: {advice}.", _json(rule))
