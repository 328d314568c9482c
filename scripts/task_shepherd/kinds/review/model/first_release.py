"""The rules by which the first release judged reviews. Never change what one of them gives.

That release recorded no rulings, so its journals are judged by these on every replay. To tune a
rule, write another and put that in `rulings.TODAY`.
"""

from collections.abc import Collection, Iterator, Sequence

from task_shepherd.kinds.review.model.escalation import DISPUTE, Category, declared, describe
from task_shepherd.kinds.review.model.records import (
    RUNNER,
    USER,
    Advice,
    Entry,
    Finding,
    Resolution,
    Round,
    Seen,
)

# Agents word these freely. A word that fits none is still escalated, as it was written.
WORDINGS: dict[Category, str] = {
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
_NEVER_LIFTED: tuple[Category, ...] = ("secrets", "product")
_PAST: dict[Resolution, str] = {
    "accept": "accepted",
    "reject": "rejected",
    "modify": "modified",
    "defer": "deferred",
}


def is_important(finding: Finding) -> bool:
    return finding.severity == "important"


def link(finding: Finding, earlier: Sequence[Entry]) -> Entry | None:
    """The earlier finding that this one names, or else the latest with its file and title."""
    named = next(
        (e for e in earlier if e.finding.id == (finding.reverses or finding.repeats)), None
    )
    # The runner's rejections only echo somebody's decision.
    if named and named.decision and named.decision.by == RUNNER and not finding.reverses:
        named = named.earlier
    if named and named.decision:
        return named
    decided = [entry for entry in earlier if entry.decision and entry.decision.by != RUNNER]
    return next((e for e in reversed(decided) if e.finding.identity == finding.identity), None)


def already_decided(finding: Finding, earlier: Entry) -> str:
    """How the finding goes over an earlier decision, if it does."""
    if earlier.decision is None:
        return ""
    action, by, reason, _ = earlier.decision
    decided = f"{earlier.finding.id}, which the {by} {_PAST[action]}"
    decided += f" ({' '.join(reason.split())})" if reason else ""
    if finding.reverses and earlier.accepted:
        return "" if finding.is_defect else f"reverses {decided}, and fixes no bug"
    # Only the user may turn a defect down, and the shepherd did not take this for one.
    now_a_defect = finding.is_defect and by != USER
    if earlier.turned_down and not (finding.new_argument or finding.reverses or now_a_defect):
        return f"repeats {decided}, with no new argument"
    return ""


def tree_returned(content: str, before: Sequence[Round]) -> str:
    """Say which earlier round's tree is back, unless it never left or was put back for a bug."""
    if not before or not content or before[-1].content == content:
        return ""
    if any(e.accepted and e.finding.reverses and e.finding.is_defect for e in before[-1].entries):
        return ""
    same = [each.number for each in before if each.content == content]
    return f"The tree is again what it was in round {same[0]}." if same else ""


def drop_nits(nits: Sequence[Finding], kept: int) -> Sequence[Finding]:
    """The nits beyond the cap. Defects all stay, and the first of the others fill the rest."""
    lesser = [each for each in nits if not each.is_defect]
    return lesser[max(0, kept - (len(nits) - len(lesser))) :]


def doubts(entry: Entry, proposal: Advice, lifted: Collection[str]) -> Iterator[str]:
    advice = [each for each in (entry.recommendation, proposal) if each]
    if proposal.action == "escalate":
        yield "the shepherd asks for your decision"
    if any(each.unsure for each in advice):
        yield "low confidence"
    if not all(each.verified for each in advice):
        yield DISPUTE


def overruling(entry: Entry, proposal: Advice, lifted: Collection[str]) -> Iterator[str]:
    turns_down = proposal.action == "reject" or proposal.action == "defer"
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


def touching(entry: Entry, proposal: Advice, lifted: Collection[str]) -> Iterator[str]:
    changes_code = proposal.action != "reject" and proposal.action != "defer"
    for name in declared(entry.recommendation, proposal):
        if name in _NEVER_LIFTED or (changes_code and name not in lifted):
            yield describe(name)


def unapproved(seen: Seen, current: Round, lifted: Collection[str]) -> Seen:
    """What a fix's diff holds beyond what the user accepted as declared, or has approved since."""
    theirs = [e for e in current.entries if e.accepted and e.decision and e.decision.by == USER]
    allowed = {
        *lifted,
        *(name for entry in theirs for name in declared(entry.recommendation, entry.proposal)),
    }
    approved = [flag.seen for flag in current.flags if flag.answer == "approve"]
    left = {
        name: [item for item in items if all(item not in each.get(name, ()) for each in approved)]
        for name, items in seen.items()
        if name not in allowed
    }
    return {name: items for name, items in left.items() if items}
