"""After a compaction or a resume, the owner of a plan is pointed back at it."""

from task_shepherd.briefs.commands import command
from task_shepherd.briefs.words import say
from task_shepherd.hooks.owners import owned_plans
from task_shepherd.hooks.payload import Payload
from task_shepherd.runner.situation import Situation


def respond(payload: Payload) -> dict[str, object]:
    context = "\n\n".join(map(_pointer, owned_plans(payload)))
    answer = {"hookEventName": "SessionStart", "additionalContext": context}
    return {"hookSpecificOutput": answer} if context else {}


def _pointer(situation: Situation) -> str:
    first = next(iter(situation.steps), None)
    step = f" at the step {situation.ticket_id(first)}" if first else ""
    return say(
        "hooks.pointer",
        plan=situation.plan.name,
        state=situation.name + step,
        next=command("next", situation.plan),
    )
