"""A review's policy: rules, which may change between releases, and the rulings that they give.

A ruling is made once, by `TODAY`, and journalled. Replay only applies it, so a new or tuned rule
never changes what happened. Where none is journalled, `FIRST_RELEASE` gives what that release did.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Final, NamedTuple, TypedDict

from task_shepherd.kinds.review.model import first_release
from task_shepherd.kinds.review.model.escalation import DISPUTE, Category
from task_shepherd.kinds.review.model.records import Advice, Entry, Finding, Round, Seen
from task_shepherd.kinds.review.model.results import DecideResult, ReportedAdvice, advice_from


class ReviewRules(NamedTuple):
    needs_decision: Callable[[Finding], bool]
    link: Callable[[Finding, Sequence[Entry]], Entry | None]
    # Each says what thrash it sees, if any: in a linked finding, and in the tree's content.
    finding_thrash: Callable[[Finding, Entry], str]
    tree_thrash: Callable[[str, Sequence[Round]], str]
    nits_kept: int
    drop_nits: Callable[[Sequence[Finding], int], Sequence[Finding]]
    # Where the plan sets no cap: the rounds of a review, and the fails of a reviewer segment.
    most_rounds: int
    most_fails: int
    # By category, a pattern of the words that agents use for it.
    wordings: Mapping[Category, str]
    # Each gives reasons to bring the shepherd's proposal to the user, given the lifted categories.
    escalations: Sequence[Callable[[Entry, Advice, Collection[str]], Iterable[str]]]
    # How often in one round the shepherd may go back to the implementer before it must decide.
    evidence_requests: int
    unapproved: Callable[[Seen, Round, Collection[str]], Seen]


FIRST_RELEASE: Final = ReviewRules(
    needs_decision=first_release.is_important,
    link=first_release.link,
    finding_thrash=first_release.already_decided,
    tree_thrash=first_release.tree_returned,
    nits_kept=5,
    drop_nits=first_release.drop_nits,
    most_rounds=10,
    most_fails=3,
    wordings=first_release.WORDINGS,
    escalations=(first_release.doubts, first_release.overruling, first_release.touching),
    evidence_requests=2,
    unapproved=first_release.unapproved,
)
# A new or tuned rule goes here alone, as an argument.
TODAY: Final = FIRST_RELEASE._replace()


class FindRuling(TypedDict):
    # Ids of findings: those that need a decision, and the nits beyond the cap.
    blocking: list[str]
    dropped: list[str]
    # By finding: the one that it repeats or reverses, and why it is rejected as thrash.
    earlier: dict[str, str]
    rejected: dict[str, str]
    thrash: list[str]
    default_cap: int


class AdviceRuling(TypedDict):
    # By finding: the categories that the agent's words mean.
    touches: dict[str, list[str]]


class DecideRuling(AdviceRuling):
    # Whether its questions go to the implementer.
    asks: bool
    # By finding: why it goes to the user. Any other proposal stands as the decision.
    escalated: dict[str, list[str]]


def rule_findings(
    rules: ReviewRules,
    findings: Sequence[Finding],
    earlier: Sequence[Entry],
    default_cap: int,
    *,
    thrash_since: tuple[str, Sequence[Round]] | None = None,
) -> FindRuling:
    """Link the findings and cap the nits. Given the tree and the rounds before, look for thrash."""
    links, rejected, thrash = {}, {}, []
    for finding in findings:
        if linked := rules.link(finding, earlier):
            links[finding.id] = linked.finding.id
            if thrash_since and (seen := rules.finding_thrash(finding, linked)):
                rejected[finding.id] = f"Thrash: it {seen}."
                thrash.append(f"{finding.headline} {seen}.")
    if thrash_since and (returned := rules.tree_thrash(*thrash_since)):
        thrash.append(returned)
    blocking = [each.id for each in findings if rules.needs_decision(each)]
    nits = [each for each in findings if each.id not in blocking and each.id not in rejected]
    return {
        "blocking": blocking,
        "dropped": [each.id for each in rules.drop_nits(nits, rules.nits_kept)],
        "earlier": links,
        "rejected": rejected,
        "thrash": thrash,
        "default_cap": default_cap,
    }


def rule_advice(rules: ReviewRules, items: Sequence[ReportedAdvice]) -> AdviceRuling:
    touches = {}
    for item in items:
        names = [_category(rules, word) for word in item.get("touches", ())]
        touches[item["id"]] = [name for name in names if name not in ("", "none")]
    return {"touches": touches}


def _category(rules: ReviewRules, word: str) -> str:
    spaced = re.sub(r"[-_\s]+", " ", word).strip().lower()
    fitting = (name for name, form in rules.wordings.items() if re.fullmatch(form, spaced))
    return next(fitting, spaced)


def rule_decisions(
    rules: ReviewRules, result: DecideResult, current: Round, lifted: Collection[str]
) -> DecideRuling:
    items: Sequence[ReportedAdvice] = result.get("decisions", ())
    touches = rule_advice(rules, items)["touches"]
    proposals = advice_from(items, touches)
    questions: Sequence[str] = result.get("ask_implementer", ())
    asks = bool(questions) and current.evidence_requests < rules.evidence_requests
    escalated = {}
    for entry in current.for_shepherd:
        if proposal := proposals.get(entry.finding.id):
            why = [each for rule in rules.escalations for each in rule(entry, proposal, lifted)]
        else:
            why = [DISPUTE] if questions and not asks else []
        if why:
            escalated[entry.finding.id] = why
    return {"touches": touches, "asks": asks, "escalated": escalated}
