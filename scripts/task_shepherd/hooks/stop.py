"""At the end of a turn: a plan with work to do goes on, unless something will wake its owner."""

from task_shepherd.engine.due import SHEPHERD
from task_shepherd.hooks.calls import calls_in
from task_shepherd.hooks.owners import owned_plans
from task_shepherd.hooks.payload import BackgroundTask, HookAnswer, Payload
from task_shepherd.hooks.wording import say
from task_shepherd.plan.model import PLAN_FILE
from task_shepherd.runner.commands import command
from task_shepherd.runner.status import PlanStatus
from task_shepherd.shell import base_name
from task_shepherd.system.files import read_if_there, replace_file

# How often in a row a turn is continued without a ticket being begun or closed.
REMINDERS = 2


def respond(payload: Payload) -> HookAnswer:
    answer: HookAnswer = {}
    for status in owned_plans(payload):
        if status.name != "ready" or _will_wake(payload, status):
            continue
        plan, stops = status.plan, _count_stop(status)
        words = {"plan": plan.name, "next": command("next", plan)}
        if stops <= REMINDERS:
            return {"decision": "block", "reason": say("hooks.go-on", **words)}
        if stops == REMINDERS + 1:
            answer = {"systemMessage": say("hooks.given-up", **words)}
    return answer


def _will_wake(payload: Payload, status: PlanStatus) -> bool:
    running = any(_wakes(task, status) for task in payload.running)
    return running or payload.queued_since(status.state.updated_at)


def _wakes(task: BackgroundTask, status: PlanStatus) -> bool:
    if task.type == "subagent":
        return any(ticket.step.actor != SHEPHERD for ticket in status.state.tickets)
    return any(
        call.verb in ("wait", "finish", "check", "next", "run")
        and _may_mean(call.arguments, status.plan.name)
        for call in calls_in(task.command)
    )


def _may_mean(arguments: list[str], plan: str) -> bool:
    """A command that names no plan, only numbers for its flags, means the one under way."""
    names = [
        base_name(each.removesuffix(PLAN_FILE))
        for each in arguments
        if not each.startswith("-") and not each.replace(".", "").isdigit()
    ]
    return not names or plan in (*names, *arguments)


def _count_stop(status: PlanStatus) -> int:
    """How many turns have ended where the plan now is, up to one past the giving up."""
    state, tally = status.state, status.plan.run_dir / "stops"
    place = f"{state.started_at} {len(state.attempts)} {len(state.tickets)} ".encode()
    earlier = read_if_there(tally) or b""
    stops = min(earlier.count(b"|") if earlier.startswith(place) else 0, REMINDERS + 1) + 1
    replace_file(tally, place + b"|" * stops)
    return stops
