"""What a plan has spent, and whether the budget allows another step."""

from typing import NamedTuple, TypedDict

from task_shepherd.engine.due import Step
from task_shepherd.engine.names import Setting
from task_shepherd.engine.state import State
from task_shepherd.plan.model import REVIEWER, Budget


class Limits(TypedDict, total=False):
    """The limits that the user gave as flags, which replace the plan's. None lifts one."""

    cost: float | None
    tokens: int | None
    time: float | None
    steps: int | None
    step_time: float | None


LIMITS: Setting[Limits] = Setting("budget", Limits())


class Spent(NamedTuple):
    """Cost and tokens are the sums of what hosts reported."""

    cost: float
    tokens: int
    time: float
    steps: int


def limits(state: State) -> Budget:
    return state.plan.budget._replace(**LIMITS.get(state))


def spent(state: State, *, with_time: bool = True) -> Spent:
    """`with_time=False` spares sorting every attempt, and gives the time as 0."""
    return Spent(
        sum(run.cost or 0 for run in state.agent_runs),
        sum(run.tokens or 0 for run in state.agent_runs),
        _working_time(state) if with_time else 0,
        len(state.attempts) + len(state.tickets),
    )


def refusal(state: State, segment_id: str, step: Step) -> str | None:
    """Why no agent may start on this step, if a limit is reached."""
    budget = limits(state)
    if budget._replace(step_time=Budget().step_time) == Budget():
        return None
    used = spent(state, with_time=budget.time is not None)
    if state.progress[segment_id].ticket:
        used = used._replace(steps=used.steps - 1)
    reviews = 0 if step.role == REVIEWER else _reviews_to_come(state, segment_id)
    for name, amount, limit in (
        ("cost", used.cost, budget.cost),
        ("tokens", used.tokens, budget.tokens),
        ("time", used.time, budget.time),
        ("steps", used.steps, budget.steps),
    ):
        # Each review is taken to cost as much as the steps so far did on average.
        each = amount / used.steps if used.steps else 1 if name == "steps" else 0
        kept = reviews * each
        if limit is not None and amount + kept >= limit:
            room = f", and {kept:.4g} is kept for the reviews to come" if amount < limit else ""
            return f"The budget for {name} is used up: {round(amount, 2)} of {limit}{room}."
    return None


def _reviews_to_come(state: State, besides: str) -> int:
    return sum(each != besides and not state.finished(each) for each in state.reviewers)


def _working_time(state: State) -> float:
    """Wall time in which anything worked. Waiting for the user or for a restart is free."""
    spans = [(run.ended_at - run.seconds, run.ended_at) for run in state.agent_runs]
    for attempt in state.attempts:
        checking = sum(check.seconds for check in attempt.checks if not check.reused)
        begun = attempt.closed_at - checking if attempt.ticket.driven else attempt.ticket.begun_at
        spans.append((begun, attempt.closed_at))
    total = reached = 0.0
    for start, end in sorted(spans):
        total += max(0, end - max(start, reached))
        reached = max(reached, end)
    return total
