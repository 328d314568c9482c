"""The brief of the step that proposes house rules."""

from task_shepherd.briefs.context import BriefContext
from task_shepherd.kinds.review.model.learn import options_of
from task_shepherd.kinds.review.wording import say
from task_shepherd.text import bullets, fence


def learn(context: BriefContext) -> list[str]:
    options = options_of(context.segment)
    evidence = "\n".join(f"{n}. {each}" for n, each in enumerate(options.get("evidence", ()), 1))
    rules = bullets(f"{r['id']}: {r['text']} [{r['record']}]" for r in options.get("rules", ()))
    return [
        say("learn.task"),
        context.segment.instructions,
        say("learn.rules", rules=fence("the rules", rules)) if rules else "",
        say("learn.evidence", evidence=fence("the evidence", evidence or "None.")),
    ]
