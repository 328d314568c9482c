"""After a compaction or a resume, the owner of a plan is pointed back at it."""

from task_shepherd.hooks.owners import owned_plans
from task_shepherd.hooks.payload import HookAnswer, Payload
from task_shepherd.hooks.wording import say
from task_shepherd.runner.commands import command
from task_shepherd.runner.status import PlanStatus


def respond(payload: Payload) -> HookAnswer:
    context = "\n\n".join(map(_pointer, owned_plans(payload)))
    if not context:
        return {}
    return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": context}}


def _pointer(status: PlanStatus) -> str:
    first = next(iter(status.steps), None)
    step = f" at the step {status.ticket_id(first)}" if first else ""
    return say(
        "hooks.pointer",
        plan=status.plan.name,
        state=status.name + step,
        next=command("next", status.plan),
    )
