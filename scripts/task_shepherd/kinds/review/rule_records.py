"""Which house rules a plan's agents are shown, and what the project's journals say of each."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from task_shepherd.engine.branch import is_task
from task_shepherd.engine.records import Ticket
from task_shepherd.engine.state import State
from task_shepherd.kinds.review.change import project_of
from task_shepherd.kinds.review.model import ledger, skills
from task_shepherd.kinds.review.model.base import base_commit
from task_shepherd.kinds.review.model.records import Finding
from task_shepherd.kinds.review.model.results import FIX
from task_shepherd.kinds.review.rules import Rule, read_rules, rule_id, rules_at
from task_shepherd.plan.directory import PlanDir
from task_shepherd.system.git.checkouts import checkout_around

# A rule does not help once it has been shown in this many tasks, and breached in half of them.
_ENOUGH_TASKS = 3
# The only briefs in which the first release showed the rules.
_SHOWING = ("implement", FIX.name)


class Record(NamedTuple):
    """In how many tasks a rule was shown, and in how many of those it was breached."""

    shown: int = 0
    breached: int = 0

    @property
    def unhelpful(self) -> bool:
        return self.shown >= _ENOUGH_TASKS and 2 * self.breached >= self.shown


def rules_in_force(plan: PlanDir, state: State, commit: str) -> list[Rule]:
    project = project_of(plan, state)
    if checkout_around(project):
        rules = rules_at(project, commit) if commit else []
    else:
        rules = [each for each in read_rules(project) if not each.retired]
    if rules and not skills.setup(state):
        from task_shepherd.config.settings import read_config

        return rules if read_config(project).house_rules else []
    enabled: bool = skills.setup(state).get("house_rules", False)
    return rules if enabled else []


def records(plans: Iterable[tuple[PlanDir, State]]) -> dict[str, Record]:
    """Each rule's record, by its text, since its number may differ between branches."""
    found: dict[str, Record] = {}
    for plan, state in plans:
        # Where nobody reviews, no breach could be found.
        first = first_showing(state) if state.reviewers or is_task(state) else None
        for rule in rules_in_force(plan, state, _base_then(state, first)) if first else ():
            breached = first and any(_cites(each, rule) for each in _upheld_since(state, first))
            shown, breaches = found.get(rule.text, Record())
            found[rule.text] = Record(shown + 1, breaches + bool(breached))
    return found


def first_showing(state: State) -> Ticket | None:
    """The first ticket whose brief had the rules. The first release took no checkpoints."""
    tickets = [
        each for progress in state.progress.values() for each in progress.all_tickets().values()
    ]
    showing = [ticket for ticket in tickets if ticket.step.brief in _SHOWING]
    showing += [
        each.ticket for each in state.attempts if each.ticket.step.writes and each.checkpoint
    ]
    return min(showing, key=lambda ticket: ticket.begun_at, default=None)


def _base_then(state: State, ticket: Ticket) -> str:
    """The plan's base when the ticket began, which a rebase may have moved since."""
    began_on_base = ticket.step.brief == "implement" and ticket.commit
    return ticket.commit if began_on_base else base_commit(state, ticket.segment)


def _upheld_since(state: State, showing: Ticket) -> Iterator[Finding]:
    for review in ledger.reviews(state):
        tickets = review.progress.all_tickets()
        for each in review.rounds:
            if tickets[each.ticket].begun_at >= showing.begun_at:
                yield from (entry.finding for entry in each.entries if entry.action != "reject")


def _cites(finding: Finding, rule: Rule) -> bool:
    words = f"{finding.rule} {finding.title} {finding.body}".casefold()
    return rule_id(finding.rule) == rule.id or rule.text.casefold().rstrip(".") in words
