"""Replaying a plan's journal, and appending to it under the lock."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from task_shepherd.engine import agenda, fold
from task_shepherd.engine.catalog import KINDS
from task_shepherd.engine.events import Event, StoredEvent, event_shapes, without_empty
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput, DamagedJournal, NotNow, ReplayFailed, ShepherdError
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.find import is_bundled, project_plans
from task_shepherd.plan.model import PLAN_FILE
from task_shepherd.runner import journal_format, sandbox
from task_shepherd.runner.journal import Journal
from task_shepherd.system.files import FileCache
from task_shepherd.system.locks import locked

LOCK_SECONDS = 20
_CONFINED = "Nothing can be recorded from inside the sandbox. Close your step as its brief says."


class Transaction:
    """Events take effect on `state` at once, and reach the disk together or not at all."""

    def __init__(self, state: State, end: journal_format.Position, now: float) -> None:
        self.state, self.end, self.now = state, end, now
        self.lines: list[bytes] = []

    def record(self, *events: Event) -> None:
        for event in events:
            self._apply(event)
        self.settle()

    def settle(self) -> None:
        while consequences := agenda.consequences(self.state):
            for event in consequences:
                self._apply(event)

    def _apply(self, event: StoredEvent) -> None:
        if event["type"] == "plan_changed":
            from task_shepherd.engine.plan_difference import shortened

            event = shortened(self.state, event)
        line, self.end = journal_format.encode({"at": self.now, **without_empty(event)}, self.end)
        self.lines.append(line)
        # Decoded again, so that the state is exactly what a replay will give.
        fold.apply(self.state, journal_format.decode(line)[0])


class Store:
    """One plan's state. It replays only what is new since it last looked, and so goes on changing
    the `State` that it gave out. Each thread needs a store of its own."""

    def __init__(self, plan: PlanDir) -> None:
        self.plan = plan
        self._cache: FileCache | None = None
        self._journal = Journal(plan)
        self._state = State(self.plan.name)
        # Events were just replayed, and a crash may have cut off what follows from them.
        self._unsettled = False

    def read(self) -> State:
        """The present state, read with no lock. A plan that has not begun has `started_at` 0."""
        try:
            state = self._replay()
            if self._opened(state, now=state.updated_at).lines:
                self._forget()
        except BaseException:
            self._forget()
            raise
        return state

    def events(self) -> list[Event]:
        """Every event, with each plan edit as a `plan_changed` that holds the whole plan."""
        stored = Journal(self.plan).read_on()[1]
        plain = [event for event in stored if event["type"] != "plan_edited"]
        if len(plain) == len(stored):
            return plain
        from copy import deepcopy

        from task_shepherd.engine.plan_difference import whole

        state, events = State(), []
        for event in stored:
            events.append(whole(state, event) if event["type"] == "plan_edited" else event)
            # A copy, since the state goes on changing what it takes from an event.
            fold.apply(state, deepcopy(events[-1]))
        return events

    def share(self, cache: FileCache) -> None:
        """Read the journal through a cache that this process's other stores keep up to date."""
        self._cache = self._journal.cache = cache

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """Lock the plan, beginning it if need be. An exception in the block records nothing."""
        if not self.plan.run_dir.is_dir():
            # A bad plan or a lost journal is refused before anything is written.
            self.read()
        with self.lock():
            try:
                transaction = self._opened(self._replay(), now=round(time.time(), 3))
                yield transaction
                if transaction.lines and self.plan.confined:
                    raise NotNow(_CONFINED)
                if transaction.lines:
                    self._journal.append(b"".join(transaction.lines), transaction.end)
                    sandbox.watch_over_git(self.plan, transaction.state)
            except BaseException:
                self._forget()
                raise

    def record(self, *events: Event) -> State:
        with self.transaction() as transaction:
            transaction.record(*events)
        return transaction.state

    @contextmanager
    def lock(self) -> Iterator[None]:
        if not (self.plan.run_dir / ".gitignore").exists():
            from task_shepherd.runner.gitignore import keep_out_of_git

            keep_out_of_git(self.plan)
        busy = f"{self.plan.name} is busy: another command holds its lock. Repeat this one."
        with locked(self.plan.run_dir / "plan.lock", LOCK_SECONDS, busy):
            yield

    def _replay(self) -> State:
        continues, events = self._journal.read_on()
        if not continues:
            self._state = State(self.plan.name)
        self._unsettled = bool(events)
        state = self._state
        for line, event in enumerate(events, state.seq + 1):
            if event.get("seq") != line:
                raise self._journal.damage(line, "this event is out of sequence")
            try:
                fold.apply(state, event)
            except Exception as error:
                raise self._unreplayable(line, event, error) from error
        sandbox.watch_over_git(self.plan, state)
        return state

    def _opened(self, state: State, now: float) -> Transaction:
        transaction = Transaction(state, self._journal.end, now)
        if state.seq == 0:
            from task_shepherd.runner.plan_reading import plan_started

            transaction.record(plan_started(self.plan))
        elif self._unsettled:
            try:
                transaction.settle()
            except Exception as error:
                raise self._bug(self._journal.end.lines, error) from error
        return transaction

    def _unreplayable(self, line: int, event: StoredEvent, error: Exception) -> ShepherdError:
        known = str(event.get("type")) in event_shapes()
        if known and self._state.kinds_in_plan <= KINDS.keys():
            return self._bug(line, error)
        return DamagedJournal(
            f"{self.plan.journal}:{line}: this event cannot be replayed, and a newer Task Shepherd "
            "may have written it. Nothing was changed. Upgrade to go on."
        )

    def _bug(self, line: int, error: Exception) -> ReplayFailed:
        return ReplayFailed(
            f"Task Shepherd has a bug: {error!r}, in replaying {self.plan.journal}:{line}. "
            "The journal's checksums hold, and nothing was changed."
        )

    def _forget(self) -> None:
        self._journal = Journal(self.plan, self._cache)


def is_under_way(plan: PlanDir) -> bool:
    try:
        return plan.begun and bool(agenda.agenda(Store(plan).read()))
    except ShepherdError:
        return True


def plan_under_way() -> PlanDir:
    from task_shepherd.runner.store import is_under_way

    plans = project_plans()
    if (Path.cwd() / PLAN_FILE).is_file() and not is_bundled(Path.cwd()):
        plans = list(dict.fromkeys([*plans, PlanDir.at(Path.cwd()).original()]))
    under_way = [plan for plan in plans if is_under_way(plan)]
    if len(under_way or plans) == 1:
        return (under_way or plans)[0]
    if under_way:
        names = ", ".join(plan.name for plan in under_way)
        raise BadInput(f"Several plans are under way: {names}. Name one.")
    begun = (plan for plan in plans if plan.journal.exists())
    last = max(begun, key=lambda plan: plan.journal.stat().st_mtime, default=None)
    such_as = f", such as {last.name}, the last that was worked on" if last else ""
    raise BadInput(f"No plan is under way. Name one{such_as}; `shepherd list` shows them.")
