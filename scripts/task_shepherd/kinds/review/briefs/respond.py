"""The briefs that follow a round's findings: recommend, decide and fix."""

from task_shepherd.briefs import implementer
from task_shepherd.briefs.context import BriefContext
from task_shepherd.kinds.review.briefs import shared
from task_shepherd.kinds.review.model import messages, rulings
from task_shepherd.kinds.review.model.records import Flag
from task_shepherd.kinds.review.model.results import DECIDE, RECOMMEND
from task_shepherd.kinds.review.wording import say
from task_shepherd.text import bullets, fence


def recommend(context: BriefContext) -> list[str]:
    return [
        *implementer.sections(context),
        *_questions(context),
        *_findings(context),
        shared.flags(context),
    ]


def _findings(context: BriefContext) -> list[str]:
    ids = RECOMMEND.facts(context.step)["findings"]
    if not ids:
        return [say("round.questions-result")]
    return [
        say("round.recommend", findings=shared.fenced_findings(shared.given_entries(context))),
        say("round.recommend-result", example=ids[0], ids=", ".join(ids)),
    ]


def _questions(context: BriefContext) -> list[str]:
    current = shared.review_of(context).rounds[-1]
    asked = bullets(f"The {each.by} asks: {each.question}" for each in current.unanswered)
    findings = shared.fenced_findings(current.entries)
    return [say("round.questions", questions=asked, findings=findings)] if asked else []


def decide(context: BriefContext) -> list[str]:
    current, ids = shared.review_of(context).rounds[-1], DECIDE.facts(context.step)["findings"]
    findings = shared.fenced_findings(shared.given_entries(context), *messages.exchanges(current))
    may_ask = current.evidence_requests < rulings.TODAY.evidence_requests
    ledger = context.command("ledger", "--round", f"{context.segment.id}.{current.number}")
    return [
        shared.task(context),
        say("round.decide", findings=findings),
        say("round.decide-result", example=ids[0], ids=", ".join(ids)),
        shared.flags(context),
        say("round.evidence") if may_ask else "",
        "" if context.driven else say("round.post", command=ledger),
    ]


def fix(context: BriefContext) -> list[str]:
    current, entries = shared.review_of(context).rounds[-1], shared.given_entries(context)
    same = context.state.traits(context.segment.id).keeps_behaviour
    tests = say("round.keep-behaviour" if same else "round.pin")
    return [
        *implementer.sections(context),
        say("round.fix", tests=tests, findings=shared.fenced_findings(entries)) if entries else "",
        *(_take_out(current.flags[-1]) if current.take_out else ()),
    ]


def _take_out(flag: Flag) -> list[str]:
    return [
        say("round.take-out", seen=fence("the files", "\n".join(messages.flag_lines(flag)))),
        say("round.take-out-note", note=flag.note) if flag.note else "",
    ]
