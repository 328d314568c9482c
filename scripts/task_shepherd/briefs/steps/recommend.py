"""The implementer's brief for weighing a round's findings, or for answering questions on them."""

from task_shepherd.briefs import implementer, rounds
from task_shepherd.briefs.context import BriefContext
from task_shepherd.briefs.words import bullets, say


def sections(context: BriefContext) -> list[str]:
    return [
        *implementer.sections(context),
        *_questions(context),
        *_findings(context),
        rounds.flags(),
    ]


def _findings(context: BriefContext) -> list[str]:
    ids = context.step.facts["findings"]
    if not ids:
        return [say("round.questions-result")]
    return [
        say("round.recommend", findings=rounds.fenced_findings(rounds.given_entries(context))),
        say("round.recommend-result", example=ids[0], ids=", ".join(ids)),
    ]


def _questions(context: BriefContext) -> list[str]:
    current = rounds.review_of(context).rounds[-1]
    asked = bullets(f"The {each.by} asks: {each.question}" for each in current.unanswered)
    findings = rounds.fenced_findings(current.entries)
    return [say("round.questions", questions=asked, findings=findings)] if asked else []
