"""One plan's part of the driver: read its status, and start what is due in threads."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from queue import SimpleQueue

from task_shepherd.driver.claim import keep_record_up
from task_shepherd.driver.options import AgentChooser
from task_shepherd.driver.remarks import say_remarks_with
from task_shepherd.driver.threads import share_one_heap, start_thread
from task_shepherd.driver.turn import Shared, Turn
from task_shepherd.engine import budget, order
from task_shepherd.engine.requests import BUDGET, POLICY, Request
from task_shepherd.engine.state import State
from task_shepherd.errors import NotNow
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner import workdirs
from task_shepherd.runner.actions import perform
from task_shepherd.runner.advance import read_and_notify
from task_shepherd.runner.idle import IdleLooks
from task_shepherd.runner.plan_edits import adopt_edit
from task_shepherd.runner.policy_gate import policy_refusal
from task_shepherd.runner.status import PlanStatus
from task_shepherd.runner.store import Store
from task_shepherd.system.files import FileCache
from task_shepherd.system.watch import watching


class _WorkersStore(Store):
    """Records nothing once the driver is stopping: what fails then is no fault of the work."""

    def __init__(self, plan: PlanDir, stopping: threading.Event) -> None:
        super().__init__(plan)
        self._stopping = stopping

    @contextmanager
    def lock(self) -> Iterator[None]:
        with super().lock():
            if self._stopping.is_set():
                raise NotNow("The driver is stopping.")
            yield


class Workers:
    """The threads that work on segments. They are daemons: the next `run` resumes an action."""

    def __init__(self, plan: PlanDir, wake: threading.Event, say: Callable[[str], None]) -> None:
        self._plan, self._wake, self._say = plan, wake, say
        self.cache, self.looks = FileCache(), IdleLooks()
        self.stopping = threading.Event()
        self.busy: list[str] = []
        # A worker has ended, or the plan may have changed.
        self.has_news = True
        self._done: SimpleQueue[tuple[str, Store, BaseException | None]] = SimpleQueue()
        # Used again, since a store replays only what is new to it.
        self._idle_stores: list[Store] = []
        share_one_heap()

    def watch(self) -> None:
        """From now on, wake the driver when the plan's folder changes."""
        subscribed = threading.Event()
        start_thread(self._watch, subscribed)
        subscribed.wait()

    def start(self, segment: str, work: Callable[[Store], object]) -> None:
        idle = self._idle_stores
        store = idle.pop() if idle else _WorkersStore(self._plan, self.stopping)
        store.share(self.cache)
        start_thread(self._work, segment, store, work)
        self.busy.append(segment)

    def collect(self) -> None:
        """Take back the segments whose work has ended. Raises what a worker raised."""
        while not self._done.empty():
            segment, store, error = self._done.get()
            self.busy.remove(segment)
            self._idle_stores.append(store)
            if error:
                raise error

    def announce(self) -> None:
        self.has_news = True
        self._wake.set()

    def _work(self, segment: str, store: Store, work: Callable[[Store], object]) -> None:
        error = None
        say_remarks_with(self._say)
        try:
            work(store)
        except BaseException as raised:
            error = raised
        self._done.put((segment, store, error))
        self.announce()

    def _watch(self, subscribed: threading.Event) -> None:
        try:
            with watching(self._plan.path) as sleep:
                subscribed.set()
                while not self.stopping.is_set():
                    if sleep(None) or self.busy or self.looks.is_due():
                        self.announce()
        finally:
            subscribed.set()


class DriverLoop:
    def __init__(
        self, store: Store, chooser: AgentChooser, shared: Shared, wake: threading.Event
    ) -> None:
        self._store, self._chooser, self._shared = store, chooser, shared
        self._workers = Workers(store.plan, wake, shared.progress.say)
        store.share(self._workers.cache)
        self._turns: dict[str, Turn] = {}
        self._news_seq = 0
        # When a poll is due, and when steps that an outage has paused may start.
        self._poll_at: float | None = None
        self._pauses: list[float] = []

    @property
    def busy(self) -> list[str]:
        return self._workers.busy

    @property
    def agents(self) -> int:
        """How many of the run's jobs it takes up."""
        return sum(each in self.busy for each in self._turns)

    @property
    def wake_at(self) -> float | None:
        return min(filter(None, [self._poll_at, *self._pauses]), default=None)

    def watch(self) -> None:
        self._workers.watch()

    def look_again(self) -> None:
        self._workers.announce()

    def wants_a_look(self, *, polling: bool) -> bool:
        if self._workers.has_news or (self.wake_at and self.wake_at <= time.time()):
            return True
        return polling and self._workers.looks.is_due()

    def look(self) -> PlanStatus:
        self._workers.has_news, self._pauses = False, []
        status = self._workers.looks.look(self._read_status)
        self._poll_at = status.wake_at
        return status

    def collect(self) -> None:
        """Take back the segments whose work has ended. Raises what a worker raised."""
        self._workers.collect()
        self._turns = {each: turn for each, turn in self._turns.items() if each in self.busy}

    def dispatch(self, status: PlanStatus, jobs: int) -> None:
        """Start what is due, with at most so many more agents."""
        self._pauses = self._dispatch(status, self.agents + jobs)

    def cancel(self) -> None:
        """End the agents, and record nothing more of what was under way."""
        self._workers.stopping.set()
        for turn in self._turns.values():
            turn.cancel()

    def wait_for_agents(self) -> None:
        for turn in self._turns.values():
            turn.agent_alive.acquire()

    def _read_status(self) -> PlanStatus:
        self.collect()
        adopt_edit(self._store)
        while self._acted_meanwhile(status := read_and_notify(self._store)):
            pass
        # Looking for endings goes through every segment.
        if status.state.news_seq != self._news_seq:
            self._news_seq = status.state.news_seq
            self._shared.progress.tell_endings(status)
        if not self._chooser.is_for_ci_job:
            keep_record_up(status, self._shared.progress.say)
        for ticket in status.state.tickets:
            idle = ticket.segment in status.steps and ticket.segment not in self._workers.busy
            if idle and ticket.id not in self._shared.held:
                self._hold_back(status, ticket.segment)
        return status

    def _acted_meanwhile(self, status: PlanStatus) -> bool:
        """Perform what goes on beside an open request, such as a poll. It takes no worker."""
        return any(
            perform(self._store, segment, act, announced=False)
            for segment, act in status.meanwhile.items()
            if act.not_before <= time.time()
        )

    def _hold_back(self, status: PlanStatus, segment: str) -> None:
        """Replace an open ticket's step by a request, if budget or policy forbid a new agent."""
        state = status.state
        if refusal := budget.refusal(state, segment, status.steps[segment]):
            ask = BUDGET(f"{refusal}\nGive `run` a new limit to go on.", {})
        elif refusal := policy_refusal(state.plan, workdirs.workdir_of(status.plan, state, "")):
            ask = POLICY(refusal, {})
        else:
            return
        del status.steps[segment]
        status.requests.append(Request(segment, ask))

    def _dispatch(self, status: PlanStatus, jobs: int) -> list[float]:
        """Start what is due. Returns the times at which steps paused by an outage may start."""
        state, pauses = status.state, []
        if self._has_outlived_agents(state):
            return []
        busy = list(self._workers.busy)
        # An edit may have removed a busy segment.
        planned = [each for each in busy if each in state.plan.segments]
        due = dict.fromkeys([*planned, *status.acts, *status.steps])
        for segment in order.together(state, due):
            if segment in busy:
                continue
            if act := status.acts.get(segment):
                self._workers.start(segment, partial(perform, segment=segment, act=act))
            elif len(self._turns) < jobs:
                choice = self._chooser.choose(state, segment, status.steps[segment])
                if until := self._shared.backoff.paused_until(choice):
                    pauses.append(until)
                else:
                    turn = self._turns[segment] = Turn(self._shared, choice, status, segment)
                    self._workers.start(segment, turn.take)
        return pauses

    def _has_outlived_agents(self, state: State) -> bool:
        """Whether an agent works on though others closed its ticket. Nothing starts beside it."""
        found = False
        for segment, turn in self._turns.items():
            for attempt in state.progress[segment].attempts if turn.agent_alive.locked() else ():
                if turn.ticket and attempt.ticket.id == turn.ticket.id:
                    found = True
                    if attempt.outcome == "suspended":
                        turn.cancel()
        return found
