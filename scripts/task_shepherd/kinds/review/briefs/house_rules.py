"""The house rules, as implementers and reviewers are shown them."""

from collections.abc import Collection

from task_shepherd.briefs.context import BriefContext
from task_shepherd.kinds.review.model.base import base_commit
from task_shepherd.kinds.review.rule_records import rules_in_force
from task_shepherd.kinds.review.rules import Rule
from task_shepherd.kinds.review.wording import say
from task_shepherd.text import bullets, fence


def for_implementer(context: BriefContext) -> list[str]:
    rules = _rules(context)
    return [say("round.rules-implementer", rules=bullets(map(str, rules)))] if rules else []


def for_reviewer(context: BriefContext, files: Collection[str]) -> list[str]:
    rules = [rule for rule in _rules(context) if rule.applies_to(files)]
    listed = fence("the rules", bullets(map(str, rules)))
    return [say("round.rules-reviewer", rules=listed, example=rules[0].id)] if rules else []


def _rules(context: BriefContext) -> list[Rule]:
    state = context.state
    return rules_in_force(context.plan, state, base_commit(state, context.ticket.segment))
