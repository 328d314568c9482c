"""The brief in which the shepherd of an unsupervised plan tries to answer an agent's question."""

from task_shepherd.briefs.context import BriefContext
from task_shepherd.briefs.history import shortened
from task_shepherd.briefs.wording import say
from task_shepherd.text import bullets, fence


def sections(context: BriefContext) -> list[str]:
    state, hold = context.state, context.progress.hold
    task = [s.instructions for s in state.plan.segments.values() if s.kind == "implement"]
    task = [each for each in dict.fromkeys([*task, context.segment.instructions]) if each]
    earlier = bullets(f"{each.question} The {each.by}: {each.text}" for each in state.replies)
    return [
        say("core.answer", step=hold.step, question=fence("the question", hold.text))
        if hold
        else "",
        say("core.answer-task", task="\n\n".join(task)) if task else "",
        say("core.answer-earlier", answers=shortened(context, "answers", earlier))
        if earlier
        else "",
    ]
