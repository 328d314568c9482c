"""The brief of the planning step that splits a goal into a graph."""

import json

from task_shepherd.briefs.context import BriefContext
from task_shepherd.briefs.history import shortened
from task_shepherd.briefs.words import bullets, say


def sections(context: BriefContext) -> list[str]:
    instructions, checks = context.segment.instructions, context.state.plan.checks
    return [
        say("split.task"),
        say("split.author", instructions=instructions) if instructions else "",
        say("split.checks", checks=bullets(check.run for check in checks)) if checks else "",
        _last_graph(context),
        _earlier_replies(context),
    ]


def _last_graph(context: BriefContext) -> str:
    graphs = [each.result for each in context.run.attempts if "segments" in each.result]
    if not graphs:
        return ""
    graph = json.dumps(graphs[-1], ensure_ascii=False)
    return say("split.last", graph=shortened(context, "graph", graph))


def _earlier_replies(context: BriefContext) -> str:
    """A brief shows a reply only once, and a new planner needs them all."""
    run = context.run
    earlier = [r for r in context.state.replies if r.segment == run.id and r not in run.replies]
    replies = bullets(f"{reply.question} {reply.text}" for reply in earlier)
    return say("split.earlier", replies=shortened(context, "replies", replies)) if earlier else ""
