"""The implementer's brief for the findings that a round accepted."""

from task_shepherd.briefs import house_rules, implementer, rounds
from task_shepherd.briefs.context import BriefContext
from task_shepherd.briefs.words import fence, say
from task_shepherd.engine.review import telling
from task_shepherd.engine.review.records import Flag


def sections(context: BriefContext) -> list[str]:
    current, entries = rounds.review_of(context).rounds[-1], rounds.given_entries(context)
    return [
        *implementer.sections(context),
        say("round.fix", findings=rounds.fenced_findings(entries)) if entries else "",
        *(_take_out(current.flags[-1]) if current.take_out else ()),
        *house_rules.for_implementer(context),
    ]


def _take_out(flag: Flag) -> list[str]:
    return [
        say("round.take-out", seen=fence("the files", "\n".join(telling.flag_lines(flag)))),
        say("round.take-out-note", note=flag.note) if flag.note else "",
    ]
