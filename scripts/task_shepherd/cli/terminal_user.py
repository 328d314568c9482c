"""Asking the person at the terminal, for `run`."""

from typing import cast

import click

from task_shepherd.cli.options import show
from task_shepherd.cli.run_options import NO_LIMIT, read_limit
from task_shepherd.cli.walkthrough import walk_through
from task_shepherd.engine.budget import Limits
from task_shepherd.engine.choices import Choice, choices_of
from task_shepherd.engine.requests import Request
from task_shepherd.errors import BadInput, NotNow
from task_shepherd.kinds.review.model.review import FINDINGS
from task_shepherd.runner import answers
from task_shepherd.runner.revise import revise
from task_shepherd.runner.status import PlanStatus
from task_shepherd.runner.store import Store
from task_shepherd.runner.user import the_user

_LATER = "later"


class TerminalUser:
    def allows_shell(self, question: str) -> bool:
        return click.confirm(question, default=None, err=True)

    def chooses_limits(self, *, with_cost: bool) -> Limits:
        limits = {
            "cost": _limit("cost", "Most to spend, in US dollars") if with_cost else None,
            "time": _limit("time", "Most working time, as in 90m or 8h"),
        }
        return cast(Limits, {key: limit for key, limit in limits.items() if limit is not None})

    def answers(self, store: Store, status: PlanStatus) -> bool:
        try:
            return any(_answered(store, each) for each in status.requests if each.ask.verbs)
        except (BadInput, NotNow) as problem:
            show(str(problem), err=True)
            return True
        except click.Abort:
            return False


def _limit(key: str, question: str) -> float | None:
    while True:
        try:
            return read_limit(key, click.prompt(question, default=NO_LIMIT, err=True))
        except BadInput as problem:
            show(str(problem), err=True)


def _answered(store: Store, request: Request) -> bool:
    """Ask for an answer and record it. With no default, a stray Enter approves nothing."""
    show(f"\n{request.ask.text}", err=True)
    choices = [each for each in choices_of(request) if each.verb != "diff"]
    show("\n".join(map(_described, choices)), err=True)
    verbs = dict.fromkeys([*request.ask.verbs, *(each.verb for each in choices), _LATER])
    typed = click.prompt("Answer", type=click.Choice(list(verbs)), err=True)
    if typed == "revise":
        words = click.prompt("What to add or change", err=True)
        show(*revise(store, the_user("revise", words)), err=True)
        return True
    verb = next((each for each in request.ask.verbs if each == typed), None)
    if verb is None:
        return False
    if verb == "decide":
        answers.answer(store, verb, request.id, the_user(verb), decision(store, request))
        return True
    user = the_user(verb, click.prompt("Note", default="", show_default=False, err=True))
    show(*answers.answer(store, verb, request.id, user).remarks, err=True)
    return True


def _described(choice: Choice) -> str:
    words = f' "{choice.words}"' if choice.verb == "decide" else ""
    return f"  {choice.verb}{words}: {choice.does}"


def decision(store: Store, request: Request) -> str:
    if not FINDINGS.matches(request.ask):
        return str(click.prompt(f"Your decision, as in `{request.ask.example}`", err=True))
    question = "Your decision, as in `accept recommended`, or Enter to go through them"
    typed: str = click.prompt(question, default="", show_default=False, err=True)
    return typed or walk_through(store.read(), request.segment)
