from collections.abc import Iterator

import click

from task_shepherd.cli.options import Output, json_option, show
from task_shepherd.config.settings import read_config
from task_shepherd.errors import ShepherdError
from task_shepherd.kinds.review.rule_records import Record, records
from task_shepherd.kinds.review.rules import Rule, add_rule, read_rules, retire_rule
from task_shepherd.plan.find import project_plans, project_root
from task_shepherd.plan.model import PLAN_FILE, RULES_FILE
from task_shepherd.runner import commands
from task_shepherd.runner.store import Store
from task_shepherd.runner.user import the_user
from task_shepherd.shortcuts.learn import create_learning


@click.group("rules")
def command() -> None:
    """House rules: one-line rules that every step that writes is shown, and reviewers look for."""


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
    """List the rules. Each has how often an author was shown it, and then breached it."""
    rules = [each for each in read_rules(project_root()) if with_retired or not each.retired]
    known = records((each.plan, each.read()) for each in _stores()) if rules else {}
    listed = [_with_record(rule, known.get(rule.text, Record())) for rule in rules]
    text = "\n".join(each.text for each in listed) or "No rules. `shepherd rules add` adds one."
    if not (enabled := read_config(project_root()).house_rules):
        text = f"House rules are off. `shepherd config house-rules on` turns them on.\n\n{text}"
    Output(text, {"enabled": enabled, "rules": [each.fields for each in listed]}).print(as_json)


@command.command("learn")
@json_option
def learn(as_json: bool) -> None:
    """Have an agent propose rules.

    This makes a plan in which it reads past findings and corrections. The user picks among the
    proposals, and nothing changes without that.
    """
    plan = create_learning(list(_stores()))
    if plan is None:
        text = (
            "There is nothing to learn from yet: no plan here has an accepted finding, a "
            "correction of yours or a repeated refusal."
        )
        Output(text, {"plan": None}).print(as_json)
        return
    begin = commands.command("next", plan)
    text = f"Wrote {plan.path / PLAN_FILE}, with the evidence.\nBegin with: {begin}"
    Output(text, {"plan": plan.name, "path": str(plan.path), "next": begin}).print(as_json)


def _stores() -> Iterator[Store]:
    for plan in (each for each in project_plans(archived=True) if each.begun):
        try:
            (store := Store(plan)).read()
            yield store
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
