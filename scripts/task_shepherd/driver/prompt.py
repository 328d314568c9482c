"""The brief for an agent that the driver starts."""

from task_shepherd.briefs import brief
from task_shepherd.briefs.context import BriefContext
from task_shepherd.briefs.words import say
from task_shepherd.engine import questions


def prompt_for(context: BriefContext) -> str:
    if questions.is_answer(context.step):
        example, status = "example-answer", "status-answer"
    else:
        example, status = "example-with-result" if context.step.result else "example", "status"
    closing = say("driven.close", example=say(f"driven.{example}"), status=say(f"driven.{status}"))
    return f"{brief.render(context)}\n{closing}\n"
