"""What an unsupervised run must bring to the user, whatever the shepherd would decide."""

import re
from collections.abc import Collection, Iterator, Sequence

from task_shepherd.engine.due import Facts
from task_shepherd.engine.names import Setting
from task_shepherd.engine.state import State
from task_shepherd.kinds.review.model.records import (
    SHEPHERD,
    USER,
    Advice,
    Decision,
    Entry,
    Exchange,
    Round,
)
from task_shepherd.kinds.review.model.results import advice_from

# How often in one round the shepherd may go back to the implementer before it must decide.
EVIDENCE_REQUESTS = 2
_DISPUTE = "an unverified dispute"
CATEGORIES = {
    "api": "a change to a public API",
    "schema": "a change to a schema or migration",
    "auth": "a change to auth or permissions",
    "security": "a change to a security boundary",
    "infrastructure": "a change to infrastructure",
    "dependencies": "a change to dependencies",
    "tests": "deleted or weakened tests",
    "scope": "wider scope than the task",
    "secrets": "sign-ins or secrets",
    "product": "an unsettled product question",
}
# Agents word these freely. A word that fits none is still escalated, as it was written.
_WORDINGS = {
    "secrets": r"secrets?|credentials?|(sign|log) ?ins?",
    "api": r"(public )?apis?",
    "schema": r"schemas?|migrations?|database",
    "auth": r"auth(n|z|entication|ori[sz]ation)?|permissions?",
    "security": r"security( boundary)?",
    "infrastructure": r"infra(structure)?|ci",
    "dependencies": r"dependenc(y|ies)|deps",
    "tests": r"((deleted|weakened) )?tests?",
    "scope": r"(wider )?scope",
    "product": r"product( question)?",
}
# The categories that the user would not lift.
WITHHELD: Setting[Sequence[str]] = Setting("preapprove-declined", ())


def category(word: str) -> str:
    spaced = re.sub(r"[-_\s]+", " ", word).strip().lower()
    return next((name for name, form in _WORDINGS.items() if re.fullmatch(form, spaced)), spaced)


def describe(name: str) -> str:
    return CATEGORIES.get(name, f"a change to {name}")


def declared(entry: Entry) -> list[str]:
    """The categories that the implementer or the shepherd said that the fix touches."""
    words = [
        word for each in (entry.recommendation, entry.proposal) if each for word in each.touches
    ]
    return [name for name in dict.fromkeys(map(category, words)) if name not in ("", "none")]


def apply(current: Round, result: Facts, lifted: Collection[str]) -> None:
    """Take the shepherd's result: each proposal stands as the decision, or goes to the user."""
    proposals = advice_from(result.get("decisions", ()))
    for_evidence = result.get("ask_implementer") or ()
    exhausted = bool(for_evidence) and current.evidence_requests >= EVIDENCE_REQUESTS
    if for_evidence and not exhausted:
        current.evidence_requests += 1
        current.exchanges += [Exchange(SHEPHERD, question) for question in for_evidence]
    for entry in (each for each in current.undecided if not each.escalated):
        entry.proposal = proposal = proposals.get(entry.finding.id)
        if proposal is None:
            entry.escalated = [_DISPUTE] if exhausted else []
        elif why := _reasons(entry, proposal, lifted):
            entry.escalated = why
        else:
            entry.decision = Decision(proposal.action, SHEPHERD, proposal.reason)


def _reasons(entry: Entry, proposal: Advice, lifted: Collection[str]) -> list[str]:
    """Why the shepherd's proposal cannot stand as the decision. Empty if it can."""
    found = [*_doubts(entry, proposal), *_overruling(entry, proposal)]
    changes_code = proposal.action not in ("reject", "defer")
    found += [
        describe(name)
        for name in declared(entry)
        if name in ("secrets", "product") or (changes_code and name not in lifted)
    ]
    return found


def unapproved(seen: Facts, current: Round, lifted: Collection[str]) -> dict[str, list[str]]:
    """What a fix's diff holds beyond what the user accepted as declared, or has approved since."""
    theirs = [e for e in current.entries if e.accepted and e.decision and e.decision.by == USER]
    allowed = {*lifted, *(name for entry in theirs for name in declared(entry))}
    approved = [flag.seen for flag in current.flags if flag.answer == "approve"]
    left = {
        name: [item for item in items if all(item not in each.get(name, ()) for each in approved)]
        for name, items in seen.items()
        if name not in allowed
    }
    return {name: items for name, items in left.items() if items}


def _doubts(entry: Entry, proposal: Advice) -> Iterator[str]:
    advice = [each for each in (entry.recommendation, proposal) if each]
    if proposal.action == "escalate":
        yield "the shepherd asks for your decision"
    if any(each.unsure for each in advice):
        yield "low confidence"
    if not all(each.verified for each in advice):
        yield _DISPUTE


def _overruling(entry: Entry, proposal: Advice) -> Iterator[str]:
    turns_down = proposal.action in ("reject", "defer")
    if turns_down and entry.finding.is_defect:
        verb = "rejecting" if proposal.action == "reject" else "deferring"
        yield f"{verb} a {entry.finding.lens} finding"
    earlier = entry.earlier
    if not earlier or not earlier.decision or earlier.decision.by != USER:
        return
    if entry.finding.reverses and earlier.accepted:
        goes_against = not turns_down
    else:
        # The user's own way of fixing it is a decision too.
        goes_against = turns_down != earlier.turned_down or (
            earlier.action == "modify" and not turns_down
        )
    if goes_against:
        yield f"reversing your decision on {earlier.finding.id}"


def preapproved(state: State) -> list[str]:
    """A category that a later edit adds is confirmed by approving that edit."""
    return [each for each in state.plan.preapprove if each not in WITHHELD.get(state)]
