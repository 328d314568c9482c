"""One driver at a time, and none beside the agents of one that was killed."""

from collections.abc import Iterator
from contextlib import contextmanager

from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.activity import driver_lock
from task_shepherd.system.locks import locked

# Long enough to outlast another command's glance at the lock.
_GLANCE_SECONDS = 0.3
_LEFTOVER_SECONDS = 15


@contextmanager
def sole_driver(plan: PlanDir) -> Iterator[int]:
    """Gives the descriptor of a second lock, which each agent's process group inherits."""
    agents = plan.run_dir / "agents.lock"
    driven = f"Another `shepherd run` is driving {plan.name}. Watch it with `shepherd status`."
    leftover = f"An earlier run's agent still holds {agents}. Let it end, then repeat the command."
    with (
        locked(driver_lock(plan), _GLANCE_SECONDS, driven),
        locked(agents, _LEFTOVER_SECONDS, leftover) as descriptor,
    ):
        yield descriptor
