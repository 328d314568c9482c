"""The threads that work on a plan's segments, and the bell that wakes the one who directs them."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import SimpleQueue

from task_shepherd.errors import NotNow
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.store import Store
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
    """Its threads are daemons: an action that is cut short is resumed by the next run."""

    def __init__(self, plan: PlanDir) -> None:
        self._plan = plan
        self.stopping = threading.Event()
        self.busy: list[str] = []
        self._bell = threading.Event()
        self._done: SimpleQueue[tuple[str, Store, BaseException | None]] = SimpleQueue()
        # Used again, since a store replays only what is new to it.
        self._idle_stores: list[Store] = []
        subscribed = threading.Event()
        threading.Thread(target=self._watch, args=(subscribed,), daemon=True).start()
        subscribed.wait()

    def start(self, segment: str, work: Callable[[Store], object]) -> None:
        idle = self._idle_stores
        store = idle.pop() if idle else _WorkersStore(self._plan, self.stopping)
        self.busy.append(segment)
        threading.Thread(target=self._work, args=(segment, store, work), daemon=True).start()

    def collect(self) -> None:
        """Take back the segments whose work has ended. Raises what a worker raised."""
        while not self._done.empty():
            segment, store, error = self._done.get()
            self.busy.remove(segment)
            self._idle_stores.append(store)
            if error:
                raise error

    def sleep(self, seconds: float | None) -> None:
        """Until a worker ends or the plan may have changed."""
        self._bell.wait(seconds)
        self._bell.clear()

    def _work(self, segment: str, store: Store, work: Callable[[Store], object]) -> None:
        error = None
        try:
            work(store)
        except BaseException as raised:
            error = raised
        self._done.put((segment, store, error))
        self._bell.set()

    def _watch(self, subscribed: threading.Event) -> None:
        try:
            with watching(self._plan.path) as sleep:
                subscribed.set()
                while not self.stopping.is_set():
                    sleep(None)
                    self._bell.set()
        finally:
            subscribed.set()
