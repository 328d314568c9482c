"""One run of the driver, from taking the plan to letting it go."""

from contextlib import ExitStack
from typing import TextIO

from task_shepherd.briefs.requests import describe_request
from task_shepherd.driver import accounts, preflight
from task_shepherd.driver.backoff import Backoff
from task_shepherd.driver.casting import Casting
from task_shepherd.driver.director import Director
from task_shepherd.driver.options import Options
from task_shepherd.driver.preflight import Person
from task_shepherd.driver.progress import Progress
from task_shepherd.driver.sole_driver import sole_driver
from task_shepherd.driver.turn import Shared
from task_shepherd.engine.state import OPENING, State
from task_shepherd.errors import NotNow
from task_shepherd.runner.acting import perform
from task_shepherd.runner.advancing import look
from task_shepherd.runner.edits import refuse_invalid
from task_shepherd.runner.situation import Situation
from task_shepherd.runner.store import Store


def drive(store: Store, options: Options, person: Person | None, stream: TextIO) -> Situation:
    """Returns when the plan is complete or needs the user."""
    casting = Casting(options)
    # A plan that cannot be run is refused before anything is recorded.
    casting.foreseen(store.read())
    refuse_invalid(look(store).requests)
    store.record()
    with ExitStack() as stack:
        lock_fd = stack.enter_context(sole_driver(store.plan))
        accounts.settle_leftovers(store)
        progress = _progress(stream, store.read())
        stack.callback(progress.close)
        _prepare(store, options, casting, person, progress)
        shared = Shared(progress, Backoff(options.outage_tries), lock_fd, {})
        director = Director(store, options, casting, shared)
        # Through a store of its own: a signal may have stopped the other half-way through a read.
        stack.callback(accounts.settle_leftovers, Store(store.plan))
        stack.callback(director.stop)
        while (situation := director.go_on()).name != "complete":
            progress.pause()
            if not (person and person.answers(store, situation)):
                break
    return situation


def _prepare(
    store: Store, options: Options, casting: Casting, person: Person | None, progress: Progress
) -> None:
    preflight.record_flags(store, options)
    casts = casting.foreseen(store.read())
    if left := preflight.open_questions(store, [] if options.command else list(casts), person):
        asked = [describe_request(store.plan, each) for each in _opened(store).requests]
        raise NotNow("\n\n".join(["No agent was started.", *left, *asked]))
    for remark in preflight.remarks(store.read(), casts) if casts else ():
        progress.say(remark)


def _opened(store: Store) -> Situation:
    """As far as the plan's own first questions, so that the user hears all of them at once."""
    while act := (situation := look(store)).acts.get(OPENING.id):
        if not perform(store, OPENING.id, act):
            break
    return situation


def _progress(stream: TextIO, state: State) -> Progress:
    if not stream.isatty():
        return Progress(stream, state.agent_runs, state.seq)
    from task_shepherd.driver.live import LiveProgress

    return LiveProgress(stream, state.agent_runs, state.seq)
