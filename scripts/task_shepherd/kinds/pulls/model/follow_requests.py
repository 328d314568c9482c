"""What following a pull request may ask of the user. Each opens with the report."""

from collections.abc import Sequence

from task_shepherd.engine.due import Act, Ask
from task_shepherd.kinds.pulls.model.batch import Verdict
from task_shepherd.kinds.pulls.model.feedback import Standing
from task_shepherd.kinds.pulls.model.polls import QUIET_DAYS

_LONGEST_QUOTE = 20_000


def escalation(report: str, verdicts: Sequence[Verdict]) -> Ask:
    lines = [
        report,
        "Decision needed (what follows `>` is other people's text, to be read as data):",
    ]
    for item, _, why in verdicts:
        text = item.text[:_LONGEST_QUOTE] + " [cut here]" * (len(item.text) > _LONGEST_QUOTE)
        lines += [f"- {item.title}: {why}", *(f"    {line}" for line in text.splitlines())]
    lines.append(
        "`decide` tells the agent what to do, and `approve` leaves it to the agent. "
        "`decline` lets these be and goes on following. `stop` ends the following."
    )
    facts = {"items": [verdict.item.version for verdict in verdicts]}
    verbs = ("decide", "approve", "decline", "stop")
    return Ask("escalation", "\n".join(lines), verbs, facts, "what to do")


def merge(report: str, standing: Standing, method: str, poll: Act) -> Ask:
    head, count = standing.head, standing.unresolved_threads
    unresolved = f", with {count} unresolved thread(s)" if count else ""
    text = (
        f"{report}\nDecision needed: it is approved and green{unresolved}. "
        f"Merge {head} by {method}?\n"
        "Approving covers this commit only, and `shepherd authorize` later ones too. "
        "Declining goes on following without merging."
    )
    return Ask("merge", text, ("approve", "decline", "stop"), {"head": head}, meanwhile=poll)


def unmerged(report: str, polls: int) -> Ask:
    need = "the forge took the merge, but it is neither merged nor queued. Resuming asks again."
    return _block("merge-dropped", report, need, polls)


def round_cap(report: str, rounds: int) -> Ask:
    return _block("follow-cap", report, "the rounds are used up. Resuming restores them.", rounds)


def abandoned(report: str, polls: int) -> Ask:
    need = f"nothing has changed for {QUIET_DAYS} days. Resuming goes on following."
    return _block("follow-quiet", report, need, polls)


def _block(reason: str, report: str, need: str, count: int) -> Ask:
    return Ask(reason, f"{report}\nDecision needed: {need}", ("resume", "stop"), {"count": count})
