"""The house rules, as those who write and those who review are shown them."""

from collections.abc import Collection

from task_shepherd.briefs.context import BriefContext
from task_shepherd.kinds.review.model.base import base_commit
from task_shepherd.kinds.review.rule_records import first_showing, rules_in_force
from task_shepherd.kinds.review.rules import Rule
from task_shepherd.kinds.review.wording import say
from task_shepherd.text import bullets, fence


def for_author(context: BriefContext) -> list[str]:
    rules = _rules(context)
    return [say("round.rules-implementer", rules=bullets(map(str, rules)))] if rules else []


def for_reviewer(context: BriefContext, files: Collection[str]) -> list[str]:
    rules = [rule for rule in _rules(context) if rule.applies_to(files)]
    listed = fence("the rules", bullets(map(str, rules)))
    if not rules:
        return []
    had = say("round.rules-had" if first_showing(context.state) else "round.rules-not-had")
    return [say("round.rules-reviewer", rules=listed, example=rules[0].id, author=had)]


def _rules(context: BriefContext) -> list[Rule]:
    state = context.state
    return rules_in_force(context.plan, state, base_commit(state, context.ticket.segment))
