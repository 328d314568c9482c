"""A request as it is put to the user, with the commands that answer it."""

from collections.abc import Callable

from task_shepherd.engine.choices import Choice, choices_of
from task_shepherd.engine.requests import Request
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.commands import command

# Writes a command from its verb, its plan and its arguments.
Spelling = Callable[..., str]


def answer_commands(plan: PlanDir, request: Request) -> dict[str, str]:
    """By verb."""
    ask = request.ask
    return {verb: _command(plan, request, Choice(verb, "", ask.example)) for verb in ask.verbs}


def choice_lines(plan: PlanDir, request: Request, spell: Spelling = command) -> list[str]:
    """Each choice's command, below a shell comment that says what it does."""
    return [
        line
        for each in choices_of(request)
        for line in (f"# {each.does}", _command(plan, request, each, spell))
    ]


def describe_request(plan: PlanDir, request: Request, spell: Spelling = command) -> str:
    text = f"[{request.id}] {request.ask.text.rstrip()}"
    lines = choice_lines(plan, request, spell)
    return "\n  ".join([f"{text}\nThe user answers with one of:", *lines]) if lines else text


def request_json(plan: PlanDir, request: Request) -> dict[str, object]:
    return {
        "id": request.id,
        "text": request.ask.text,
        "reason": request.ask.reason,
        "segment": request.segment or None,
        "commands": answer_commands(plan, request),
        "choices": [
            {"verb": each.verb, "does": each.does, "command": _command(plan, request, each)}
            for each in choices_of(request)
        ],
    }


def _command(plan: PlanDir, request: Request, choice: Choice, spell: Spelling = command) -> str:
    verb = choice.verb
    if verb == "diff":
        return spell(verb, plan)
    if verb == "revise":
        return f'{spell(verb, plan)} "..."'
    if verb == "decide":
        return f'{spell(verb, plan)} "{choice.words}" --request {request.id}'
    which = request.id if verb in ("approve", "decline") else request.segment
    return f'{spell(verb, plan, which)} --note "..."'
