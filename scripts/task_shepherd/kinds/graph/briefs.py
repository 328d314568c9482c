"""The briefs of a parallel step and of the step that splits a goal."""

import json

from task_shepherd.briefs import wording
from task_shepherd.briefs.context import BriefContext
from task_shepherd.briefs.history import shortened
from task_shepherd.kinds.graph.wording import say
from task_shepherd.kinds.work import briefs
from task_shepherd.text import bullets, fence


def parallel(context: BriefContext) -> list[str]:
    apart = say("parallel.apart") if context.step.writes else ""
    return [*briefs.work(context), apart, _setback(context)]


def _setback(context: BriefContext) -> str:
    facts, hint = context.step.facts, context.segment.on_error.hint
    if not facts:
        return ""
    lines = [
        say("parallel.setback", why=fence("what the merge showed", facts["text"])),
        say("parallel.setback-conflicts" if "conflicts" in facts else "parallel.setback-other"),
        wording.say("core.hint", hint=hint) if hint else "",
    ]
    return "\n".join(filter(None, lines))


def split(context: BriefContext) -> list[str]:
    instructions, checks = context.segment.instructions, context.state.plan.checks
    return [
        say("split.task"),
        say("split.author", instructions=instructions) if instructions else "",
        say("split.checks", checks=bullets(check.run for check in checks)) if checks else "",
        _last_graph(context),
        _earlier_replies(context),
    ]


def _last_graph(context: BriefContext) -> str:
    graphs = [each.result for each in context.progress.attempts if "segments" in each.result]
    if not graphs:
        return ""
    graph = json.dumps(graphs[-1], ensure_ascii=False)
    return say("split.last", graph=shortened(context, "graph", graph))


def _earlier_replies(context: BriefContext) -> str:
    """A brief shows a reply only once, and a new planner needs them all."""
    progress = context.progress
    earlier = [
        r for r in context.state.replies if r.segment == progress.id and r not in progress.replies
    ]
    replies = bullets(f"{reply.question} {reply.text}" for reply in earlier)
    return say("split.earlier", replies=shortened(context, "replies", replies)) if earlier else ""


BRIEFS = {"parallel": parallel, "split": split}
