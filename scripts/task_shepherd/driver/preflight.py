"""The questions that can be foreseen, settled before the first agent starts."""

from typing import Protocol

from task_shepherd.driver.agent_choice import AgentChoice
from task_shepherd.driver.jobs import SHELL_SETTING
from task_shepherd.driver.options import Options
from task_shepherd.engine import budget
from task_shepherd.engine.names import Setting, Value
from task_shepherd.engine.state import State
from task_shepherd.plan.model import Budget
from task_shepherd.runner.status import PlanStatus
from task_shepherd.runner.steering import record_setting
from task_shepherd.runner.store import Store
from task_shepherd.runner.user import the_user


class Person(Protocol):
    """The user at a terminal."""

    def allows_shell(self, question: str) -> bool: ...

    def chooses_limits(self, *, with_cost: bool) -> dict[str, float | None]: ...

    def answers(self, store: Store, status: PlanStatus) -> bool:
        """False where they leave the requests for later."""


def record_flags(store: Store, options: Options) -> None:
    if options.allow_shell is not None:
        _remember(store, "run --allow-shell", SHELL_SETTING, options.allow_shell)
    if options.limits:
        earlier = budget.LIMITS.get(store.read())
        _remember(store, "run --max-...", budget.LIMITS, {**earlier, **options.limits})


def open_questions(store: Store, casts: list[AgentChoice], person: Person | None) -> list[str]:
    """Asks the person, if there is one. Returns what is left, each with what answers it."""
    left = _sign_ins(casts)
    asking = sorted({c.host.name for c in casts if c.host.asks_for_shell and not c.read_only})
    if asking and not SHELL_SETTING.is_set(store.read()):
        question = (
            f"May {' and '.join(asking)} run shell commands, with your rights and without asking? "
            "Otherwise only your own allow rules hold, and it may be unable to test or commit."
        )
        if person is None:
            left.append(f"{question}\nAnswer with `--allow-shell` or `--no-allow-shell`.")
        elif not left:
            _remember(store, "run --allow-shell", SHELL_SETTING, person.allows_shell(question))
    if person and casts and not left and _never_limited(store.read()):
        limits = person.chooses_limits(with_cost=any(cast.host.reports_cost for cast in casts))
        _remember(store, "run --max-...", budget.LIMITS, limits)
    return left


def remarks(state: State, casts: dict[AgentChoice, set[str]]) -> list[str]:
    """Who will work, within what limits, and where the user will be needed."""
    roles: dict[str, set[str]] = {}
    for cast, its_roles in casts.items():
        roles.setdefault(str(cast), set()).update(its_roles)
    limits = budget.limits(state)
    given = [f"{key} {value:g}" for key, value in limits._asdict().items() if value is not None]
    costless = sorted({cast.host.name for cast in casts if not cast.host.reports_cost})
    stops = [
        segment.id
        for segment in state.plan.segments.values()
        if (segment.gate or segment.kind == "ship") and not state.finished(segment.id)
    ]
    return [
        *(
            f"Agent: {agent}" + (f", as {', '.join(sorted(its))}" if len(roles) > 1 else "")
            for agent, its in roles.items()
        ),
        f"Budget: {', '.join(given) or 'none'}",
        *(
            f"warning: {name} reports no cost, so only the token, time and step limits hold it."
            for name in (costless if limits.cost is not None else ())
        ),
        *([f"Needs your approval at: {', '.join(stops[:10])}"] if stops else []),
    ]


def _sign_ins(casts: list[AgentChoice]) -> list[str]:
    hosts = {cast.host.name: cast for cast in casts}
    return [
        f"{name} is not signed in. {cast.host.sign_in_advice}, then repeat this command."
        for name, cast in hosts.items()
        if cast.host.signed_out(cast.arguments)
    ]


def _never_limited(state: State) -> bool:
    return not budget.LIMITS.is_set(state) and state.plan.budget == Budget()


def _remember(store: Store, what: str, setting: Setting[Value], value: Value) -> None:
    state = store.read()
    if not setting.is_set(state) or setting.get(state) != value:
        record_setting(store, setting, value, the_user(what))
