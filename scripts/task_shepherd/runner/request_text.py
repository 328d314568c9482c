"""A request as it is put to the user, with the commands that answer it."""

from task_shepherd.engine.requests import Request
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.commands import command


def answer_commands(plan: PlanDir, request: Request) -> dict[str, str]:
    """By verb."""
    return {verb: _answer_command(plan, request, verb) for verb in request.ask.verbs}


def describe_request(plan: PlanDir, request: Request) -> str:
    text = f"[{request.id}] {request.ask.text.rstrip()}"
    commands = answer_commands(plan, request).values()
    return "\n  ".join([f"{text}\nThe user answers with one of:", *commands]) if commands else text


def request_json(plan: PlanDir, request: Request) -> dict[str, object]:
    return {
        "id": request.id,
        "text": request.ask.text,
        "reason": request.ask.reason,
        "segment": request.segment or None,
        "commands": answer_commands(plan, request),
    }


def _answer_command(plan: PlanDir, request: Request, verb: str) -> str:
    if verb == "decide":
        return f'{command(verb, plan)} "{request.ask.example}" --request {request.id}'
    which = request.id if verb in ("approve", "decline") else request.segment
    return f'{command(verb, plan, which)} --note "..."'
