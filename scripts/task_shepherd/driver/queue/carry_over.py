"""The same command after a kill or a signal goes on with that run, and with what it had spent."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from task_shepherd.engine.records import AgentRun
from task_shepherd.engine.state import State
from task_shepherd.errors import ShepherdError
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.find import project_plans
from task_shepherd.runner.store import Store

_INTERRUPTED = ("", "killed", "signal")


def interrupted_since(plans: Iterable[PlanDir], arguments: Sequence[str]) -> float | None:
    """When the run began that this command repeats, if that was cut short."""
    records = filter(None, (state.driver for state in _states(plans)))
    return max(
        (
            record.since
            for record in records
            if record.reason in _INTERRUPTED and _meant(record.arguments) == _meant(arguments)
        ),
        default=None,
    )


def spent_since(since: float, named: Iterable[PlanDir]) -> list[AgentRun]:
    """That run's agents, also in plans that it completed. Killed ones must be recorded first."""
    return [
        run
        for state in _states(dict.fromkeys([*named, *project_plans(archived=True)]))
        if state.driver and state.driver.since == since
        for run in state.agent_runs
        if run.ended_at >= since
    ]


def _meant(arguments: Sequence[str]) -> list[str]:
    """The flags, which follow the plans' paths. A plan may have moved to the archive since."""
    first = next((at for at, word in enumerate(arguments) if word.startswith("-")), len(arguments))
    return list(arguments[first:])


def _states(plans: Iterable[PlanDir]) -> Iterator[State]:
    for plan in plans:
        with suppress(ShepherdError, OSError):
            if plan.begun:
                yield Store(plan).read()
