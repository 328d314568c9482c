"""The categories of change that an unsupervised plan brings to the user, unless preapproved."""

from typing import Literal

from task_shepherd.engine.counts import WITHHELD
from task_shepherd.engine.state import State
from task_shepherd.kinds.review.model.records import Advice

# The categories that are built in. Agents and the configuration may name others.
Category = Literal[
    "api",
    "schema",
    "auth",
    "security",
    "infrastructure",
    "dependencies",
    "tests",
    "scope",
    "secrets",
    "product",
]
DISPUTE = "an unverified dispute"
CATEGORIES: dict[Category, str] = {
    "api": "a change to a public API",
    "schema": "a change to a schema or migration",
    "auth": "a change to auth or permissions",
    "security": "a change to a security boundary",
    "infrastructure": "a change to infrastructure",
    "dependencies": "a change to dependencies",
    "tests": "deleted or weakened tests",
    "scope": "wider scope than the task",
    "secrets": "sign-ins or secrets",
    "product": "an unsettled product question",
}


def describe(name: str) -> str:
    return next((what for each, what in CATEGORIES.items() if each == name), f"a change to {name}")


def declared(*advice: Advice | None) -> list[str]:
    """The categories that any of the advice says that the fix touches."""
    return list(dict.fromkeys(name for each in advice if each for name in each.touches))


def preapproved(state: State) -> list[str]:
    """The categories that are lifted. Approving an edit of the plan confirms those that it adds."""
    return [each for each in state.plan.preapprove if each not in WITHHELD.get(state)]
