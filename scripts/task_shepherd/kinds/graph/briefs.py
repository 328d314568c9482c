"""The briefs of a parallel step and of the step that splits a goal."""

import json

from task_shepherd.briefs import wording
from task_shepherd.briefs.context import BriefContext
from task_shepherd.briefs.history import shortened
from task_shepherd.kinds.graph.model.parallel import PARALLEL
from task_shepherd.kinds.graph.model.split import SPLIT
from task_shepherd.kinds.graph.wording import say
from task_shepherd.kinds.work import briefs
from task_shepherd.text import bullets, fence, joined


def parallel(context: BriefContext) -> list[str]:
    apart = say("parallel.apart") if context.step.writes else ""
    return [*briefs.work(context), apart, _merge_failure(context)]


def _merge_failure(context: BriefContext) -> str:
    failure, hint = PARALLEL.facts(context.step), context.segment.on_error.hint
    if not failure:
        return ""
    conflicts: list[str] = failure.get("conflicts", [])
    why = say("parallel.turned-back", why=fence("what the merge showed", failure["text"]))
    advice = say("parallel.resolve" if conflicts else "parallel.mend")
    return joined("\n", why, advice, wording.say("core.hint", hint=hint) if hint else "")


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
    results = map(SPLIT.result, context.progress.attempts)
    graphs = [result for result in results if len(result.get("segments", [])) > 0]
    if not graphs:
        return ""
    graph = json.dumps(graphs[-1], ensure_ascii=False)
    return say("split.last", graph=shortened(context, "graph", graph))


def _earlier_replies(context: BriefContext) -> str:
    """The replies that earlier briefs have shown, since a new planner needs them all."""
    own = (reply for reply in context.state.replies if reply.segment == context.segment.id)
    earlier = [reply for reply in own if reply not in context.progress.replies]
    replies = bullets(f"{reply.question} {reply.text}" for reply in earlier)
    return say("split.earlier", replies=shortened(context, "replies", replies)) if earlier else ""


BRIEFS = {PARALLEL.name: parallel, SPLIT.name: split}
