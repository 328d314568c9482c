"""The plan behind `shepherd rules learn`."""

from collections.abc import Sequence
from itertools import chain, count
from pathlib import Path

from task_shepherd.kinds.review.model.learn import KnownRule, LearnOptions
from task_shepherd.kinds.review.rule_evidence import evidence
from task_shepherd.kinds.review.rule_records import Record, records
from task_shepherd.kinds.review.rules import Rule, read_rules
from task_shepherd.plan.create import create_plan
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.find import project_plans, project_root
from task_shepherd.runner.store import Store
from task_shepherd.system.git.checkouts import checkout_around

_NAME = "learn-rules"


def create_learning(stores: Sequence[Store]) -> PlanDir | None:
    """A plan that holds what these journals teach. None if there is nothing to learn from."""
    rules = [each for each in read_rules(project_root()) if not each.retired]
    known = records((store.plan, store.read()) for store in stores) if rules else {}
    found = evidence(each for each in stores if "learn" not in each.read().kinds_in_plan)
    if not found and not any(each.unhelpful for each in known.values()):
        return None
    options = LearnOptions(
        evidence=found, rules=[_known(each, known.get(each.text, Record())) for each in rules]
    )
    # Without git, a plan would work in its own folder by default.
    in_place = {} if checkout_around(Path.cwd()) else {"workdir": "../../.."}
    segment = {"id": "learn", "kind": "learn", "options": options}
    plan = {"goal": "Propose house rules", **in_place, "auto_archive": True, "segments": [segment]}
    taken = {each.name for each in project_plans(archived=True)}
    names = chain([_NAME], (f"{_NAME}-{number}" for number in count(2)))
    return PlanDir.at(create_plan(next(name for name in names if name not in taken), plan))


def _known(rule: Rule, record: Record) -> KnownRule:
    where = ", ".join(rule.paths) or "every file"
    told = f"For {where}. Tasks shown it: {record.shown}. Of those, breached it: {record.breached}."
    return {"id": rule.id, "text": rule.text, "record": told}
