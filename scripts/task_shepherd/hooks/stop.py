"""At the end of a turn: a plan with work to do goes on, unless something will wake its owner."""

from task_shepherd.briefs.commands import command
from task_shepherd.briefs.words import say
from task_shepherd.engine.due import SHEPHERD
from task_shepherd.hooks.calls import calls_in
from task_shepherd.hooks.owners import owned_plans
from task_shepherd.hooks.payload import Payload, Task
from task_shepherd.hooks.shell import base_name
from task_shepherd.plan.model import PLAN_FILE
from task_shepherd.runner.situation import Situation
from task_shepherd.system.files import read_if_there, replace_file

# How often in a row a turn is continued without a ticket being begun or closed.
REMINDERS = 2


def respond(payload: Payload) -> dict[str, object]:
    answer: dict[str, object] = {}
    for situation in owned_plans(payload):
        if situation.name != "ready" or _will_wake(payload, situation):
            continue
        plan, stops = situation.plan, _count_stop(situation)
        words = {"plan": plan.name, "next": command("next", plan)}
        if stops <= REMINDERS:
            return {"decision": "block", "reason": say("hooks.go-on", **words)}
        if stops == REMINDERS + 1:
            answer = {"systemMessage": say("hooks.given-up", **words)}
    return answer


def _will_wake(payload: Payload, situation: Situation) -> bool:
    running = any(_wakes(task, situation) for task in payload.running)
    return running or payload.queued_since(situation.state.updated_at)


def _wakes(task: Task, situation: Situation) -> bool:
    if task.type == "subagent":
        return any(ticket.step.actor != SHEPHERD for ticket in situation.state.tickets)
    return any(
        call.verb in ("wait", "finish", "check", "next", "run")
        and _may_mean(call.arguments, situation.plan.name)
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


def _count_stop(situation: Situation) -> int:
    """How many turns have ended where the plan now is, up to one past the giving up."""
    state, tally = situation.state, situation.plan.run_dir / "stops"
    place = f"{state.started_at} {len(state.attempts)} {len(state.tickets)} ".encode()
    earlier = read_if_there(tally) or b""
    stops = min(earlier.count(b"|") if earlier.startswith(place) else 0, REMINDERS + 1) + 1
    replace_file(tally, place + b"|" * stops)
    return stops
