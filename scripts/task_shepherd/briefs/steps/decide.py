"""The shepherd's brief for deciding a round's findings while the user is away."""

from task_shepherd.briefs import rounds
from task_shepherd.briefs.commands import command
from task_shepherd.briefs.context import BriefContext
from task_shepherd.briefs.words import say
from task_shepherd.engine.review import escalation, telling


def sections(context: BriefContext) -> list[str]:
    current, ids = rounds.review_of(context).rounds[-1], context.step.facts["findings"]
    findings = rounds.fenced_findings(rounds.given_entries(context), *telling.exchanges(current))
    ledger = command("ledger", context.plan, "--round", f"{context.segment.id}.{current.number}")
    return [
        rounds.task(context),
        say("round.decide", findings=findings),
        say("round.decide-result", example=ids[0], ids=", ".join(ids)),
        rounds.flags(),
        say("round.evidence") if current.evidence_requests < escalation.EVIDENCE_REQUESTS else "",
        "" if context.driven else say("round.post", command=ledger),
    ]
