"""One run of the driver, from taking the plan to letting it go."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TextIO

from task_shepherd.driver import accounts, preflight
from task_shepherd.driver.agent_choice import AgentChooser
from task_shepherd.driver.backoff import Backoff
from task_shepherd.driver.loop import DriverLoop
from task_shepherd.driver.options import Options
from task_shepherd.driver.preflight import Person
from task_shepherd.driver.progress import Progress
from task_shepherd.driver.turn import Shared
from task_shepherd.engine.state import START, State
from task_shepherd.errors import NotNow
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.actions import perform
from task_shepherd.runner.activity import driver_lock
from task_shepherd.runner.advance import read_and_notify
from task_shepherd.runner.plan_edits import refuse_invalid
from task_shepherd.runner.request_text import describe_request
from task_shepherd.runner.status import PlanStatus
from task_shepherd.runner.store import Store
from task_shepherd.system.locks import locked

# Long enough to outlast another command's glance at the lock.
_GLANCE_SECONDS = 0.3
_LEFTOVER_SECONDS = 15


def drive(store: Store, options: Options, person: Person | None, stream: TextIO) -> PlanStatus:
    """Returns when the plan is complete or needs the user."""
    casting = AgentChooser(options)
    # A plan that cannot be run is refused before anything is recorded.
    casting.foreseen(store.read())
    refuse_invalid(read_and_notify(store).requests)
    store.record()
    with ExitStack() as stack:
        lock_fd = stack.enter_context(sole_driver(store.plan))
        accounts.settle_leftovers(store)
        progress = _progress(stream, store.read())
        stack.callback(progress.close)
        _prepare(store, options, casting, person, progress)
        shared = Shared(progress, Backoff(options.outage_tries), lock_fd, {})
        director = DriverLoop(store, options, casting, shared)
        # Through a store of its own: a signal may have stopped the other half-way through a read.
        stack.callback(accounts.settle_leftovers, Store(store.plan))
        stack.callback(director.stop)
        while (status := director.go_on()).name != "complete":
            progress.pause()
            if not (person and person.answers(store, status)):
                break
    return status


def _prepare(
    store: Store, options: Options, casting: AgentChooser, person: Person | None, progress: Progress
) -> None:
    preflight.record_flags(store, options)
    casts = casting.foreseen(store.read())
    if left := preflight.open_questions(store, [] if options.command else list(casts), person):
        asked = [describe_request(store.plan, each) for each in _opened(store).requests]
        raise NotNow("\n\n".join(["No agent was started.", *left, *asked]))
    for remark in preflight.remarks(store.read(), casts) if casts else ():
        progress.say(remark)


def _opened(store: Store) -> PlanStatus:
    """As far as the plan's own first questions, so that the user hears all of them at once."""
    while act := (status := read_and_notify(store)).acts.get(START.id):
        if not perform(store, START.id, act):
            break
    return status


def _progress(stream: TextIO, state: State) -> Progress:
    if not stream.isatty():
        return Progress(stream, state.agent_runs, state.seq)
    from task_shepherd.driver.live import LiveProgress

    return LiveProgress(stream, state.agent_runs, state.seq)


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
