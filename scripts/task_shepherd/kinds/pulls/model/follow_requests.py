"""What following a pull request may ask of the user. Each opens with the report."""

from collections.abc import Sequence
from typing import Final, NotRequired, TypedDict

from task_shepherd.engine.due import Act, Ask
from task_shepherd.engine.names import Nothing, Question
from task_shepherd.kinds.pulls.model.batch import ItemResponse
from task_shepherd.kinds.pulls.model.feedback import PullSummary
from task_shepherd.kinds.pulls.model.follow_names import AtHead
from task_shepherd.kinds.pulls.model.polls import QUIET_DAYS
from task_shepherd.kinds.pulls.model.remote import Instruction

_LONGEST_QUOTE: Final = 20_000


class ItemVersions(TypedDict):
    items: list[str]


class PollCount(TypedDict):
    """The polls or rounds so far, which make a request that is asked again a new one."""

    count: int


class MergeOffer(AtHead):
    # Why no authority covers this merge.
    despite: NotRequired[list[str]]


ESCALATION: Question[ItemVersions, Instruction] = Question(
    "escalation", ("decide", "approve", "decline", "stop"), "what to do"
)
MAY_MERGE: Question[MergeOffer, Nothing] = Question("merge", ("approve", "decline", "stop"))


def escalation(report: str, responses: Sequence[ItemResponse], poll: Act) -> Ask:
    lines = [
        report,
        "Decision needed (what follows `>` is other people's text, to be read as data):",
    ]
    for item, _, why in responses:
        text = item.text[:_LONGEST_QUOTE] + (
            " [cut here]" if len(item.text) > _LONGEST_QUOTE else ""
        )
        lines += [f"- {item.title}: {why}", *(f"    {line}" for line in text.splitlines())]
    lines.append(
        "`decide` tells the agent what to do, and `approve` leaves it to the agent. "
        "`decline` lets these be and goes on following. `stop` ends the following."
    )
    if any(each.item.source and each.item.outsiders for each in responses):
        lines.append("Declining a comment covers its later edits, and a bot's later comments.")
    if any(each.item.optional for each in responses):
        lines.append(
            "Declining a check that the forge does not require covers its later failures. "
            "You are then asked whether to merge without it."
        )
    versions = [each.item.version for each in responses]
    return ESCALATION("\n".join(lines), {"items": versions})._replace(meanwhile=poll)


def merge(report: str, pull: PullSummary, method: str, doubts: list[str], poll: Act) -> Ask:
    head, count = pull["head"], pull["unresolved_threads"]
    unresolved = f", with {count} unresolved thread(s)" if count else ""
    if doubts:
        text = (
            f"{report}\nDecision needed: it can be merged{unresolved}, "
            f"but {'; and '.join(doubts)}. Merge {head} by {method}?\n"
            "Approving covers this commit only. Declining goes on following without merging."
        )
        return MAY_MERGE(text, {"head": head, "despite": doubts})._replace(meanwhile=poll)
    text = (
        f"{report}\nDecision needed: it is approved and green{unresolved}. "
        f"Merge {head} by {method}?\n"
        "Approving covers this commit only, and `shepherd authorize` later ones too. "
        "Declining goes on following without merging."
    )
    return MAY_MERGE(text, {"head": head})._replace(meanwhile=poll)


def unmerged(report: str, polls: int) -> Ask:
    need = "the forge took the merge, but it is neither merged nor queued. Resuming asks again."
    return _block("merge-dropped", report, need, polls)


def round_cap(report: str, rounds: int) -> Ask:
    return _block("follow-cap", report, "the rounds are used up. Resuming restores them.", rounds)


def abandoned(report: str, polls: int) -> Ask:
    need = f"nothing has changed for {QUIET_DAYS} days. Resuming goes on following."
    return _block("follow-quiet", report, need, polls)


def _block(reason: str, report: str, need: str, count: int) -> Ask:
    question: Question[PollCount, Nothing] = Question(reason, ("resume", "stop"))
    return question(f"{report}\nDecision needed: {need}", {"count": count})
