"""Names that are written to the journal, each declared with the types of the data under it.

A feature declares each once, as in `PUSH: Action[PushArgs, Pushed] = Action("ship_push")`. Whoever
asks, performs or reads goes through that declaration, so mypy holds them to the same TypedDicts.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Generic, TypedDict, TypeVar, cast

from task_shepherd.engine.due import Act, Ask, Facts, Step, Verb
from task_shepherd.engine.records import Answer, Attempt, Outcome

if TYPE_CHECKING:
    from task_shepherd.engine.state import State

Given = TypeVar("Given", bound=Facts)
Result = TypeVar("Result", bound=Facts)
Value = TypeVar("Value")


class Nothing(TypedDict):
    """No arguments, facts or result."""


class Attempts(TypedDict):
    """Facts that make a request that is asked again a new one, with a new id."""

    attempts: int


class Action(Generic[Given, Result]):
    """Work for the runner, by the types of its arguments and its result. See `Act`."""

    def __init__(
        self, name: str, *, lock: str = "", probe: bool = False, needs_worktree: bool = True
    ) -> None:
        self.name = name
        self._act = Act(name, lock=lock, probe=probe, needs_worktree=needs_worktree)

    def __call__(self, args: Given, doing: str) -> Act:
        return self._act._replace(args=args, doing=doing)

    def args(self, outcome: Outcome) -> Given:
        return cast(Given, outcome.args)

    def result(self, outcome: Outcome) -> Result | None:
        """What this action gave, which may be empty. None if the outcome is another action's."""
        return cast(Result, outcome.data) if outcome.name == self.name else None


class Question(Generic[Given, Result]):
    """A request to the user, by the types of its facts and of the parsed answer. See `Ask`."""

    def __init__(
        self, reason: str, verbs: Sequence[Verb] = ("approve", "decline"), example: str = "..."
    ) -> None:
        self.reason, self._verbs, self._example = reason, verbs, example

    def __call__(self, text: str, facts: Given) -> Ask:
        return Ask(self.reason, text, self._verbs, facts, self._example)

    def matches(self, asked: Ask | Answer) -> bool:
        return asked.reason == self.reason

    def facts(self, asked: Ask | Answer) -> Given:
        return cast(Given, asked.facts)

    def reading(self, answer: Answer) -> Result:
        return cast(Result, answer.reading)


class Brief(Generic[Given, Result]):
    """A sort of step, by the types of its facts and of the agent's result. See `Step`."""

    def __init__(self, name: str, schema: str = "") -> None:
        self.name, self._schema = name, schema

    def __call__(self, step: Step, facts: Given) -> Step:
        """The step, as one of this sort."""
        return step._replace(brief=self.name, result=self._schema, facts=facts)

    def matches(self, step: Step) -> bool:
        return step.brief == self.name

    def facts(self, step: Step) -> Given:
        return cast(Given, step.facts)

    def result(self, of: Attempt | Facts) -> Result:
        """An agent's result, which the runner has checked against the schema."""
        return cast(Result, of.result if isinstance(of, Attempt) else of)


class Setting(Generic[Value]):
    """A choice that holds for the rest of a plan, such as a budget or the authority to merge."""

    def __init__(self, key: str, default: Value) -> None:
        self.key, self._default = key, default

    def get(self, state: "State") -> Value:
        return cast(Value, state.settings.get(self.key, self._default))

    def is_set(self, state: "State") -> bool:
        return self.key in state.settings

    def put(self, state: "State", value: Value) -> None:
        """Set it during replay. A command records it with `runner.steering.record_setting`."""
        state.settings[self.key] = value


PLAN_EDITION: Setting[int] = Setting("edition", 1)


def has_early_wording(state: "State") -> bool:
    """Whether a plan began before edition 3, which reworded reviews and proofs for the user."""
    return PLAN_EDITION.get(state) < 3
