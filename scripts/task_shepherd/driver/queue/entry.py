"""One plan in the driver's hands, from taking its lock to recording why it was let go."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from task_shepherd.driver import accounts, endings, sandboxing
from task_shepherd.driver.backoff import Backoff
from task_shepherd.driver.claim import claimed
from task_shepherd.driver.endings import Ending
from task_shepherd.driver.host_checks import refuse_old_hosts
from task_shepherd.driver.kill_notice import KillNotice
from task_shepherd.driver.loop import DriverLoop
from task_shepherd.driver.options import AgentChoice, AgentChooser, Options
from task_shepherd.driver.pauses import HostPauses
from task_shepherd.driver.progress import Display, ProgressPrinter
from task_shepherd.driver.turn import Shared
from task_shepherd.engine.state import START, State
from task_shepherd.errors import BadInput, ShepherdError
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner import stops
from task_shepherd.runner.activity import driver_lock
from task_shepherd.runner.advance import follow_stack, read_and_notify
from task_shepherd.runner.plan_edits import refuse_invalid
from task_shepherd.runner.status import PlanStatus
from task_shepherd.runner.store import Store
from task_shepherd.system.locks import locked

# Long enough to outlast another command's test of the lock.
_LOCK_SECONDS = 0.3
_LEFTOVER_SECONDS = 15


class Common:
    """What all plans of one run share."""

    def __init__(
        self,
        options: Options,
        arguments: Sequence[str],
        display: Display,
        notice: KillNotice,
        *,
        alone: bool,
    ) -> None:
        self.options, self.arguments, self.display, self.notice = (
            options,
            arguments,
            display,
            notice,
        )
        self.since = round(time.time(), 3)
        # One plan was named: its faults are the command's, and its lines need no name.
        self.alone = alone
        self.chooser, self.pauses, self.wake = (
            AgentChooser(options),
            HostPauses(),
            threading.Event(),
        )


class Entry:
    def __init__(self, plan: PlanDir, common: Common) -> None:
        """Lock the plan and record the start. One that cannot be run is refused before that."""
        self.plan, self.store, self._common = plan, Store(plan), common
        # Why no agent may start. It is raised only when a step is due.
        self.obstacle: ShepherdError | None = None
        # It starts nothing more, and is let go when its running work has ended.
        self.fault: Exception | None = None
        sandboxing.choose(self.store, common.options.sandbox, self._sole_use)
        self.status: PlanStatus = read_and_notify(self.store)
        self.foreseen()
        refuse_invalid(self.status.requests)
        state = self.store.record()
        self._own_notify, self.earlier_runs = state.plan.notify, list(state.agent_runs)
        with ExitStack() as stack:
            lock_fd = stack.enter_context(self._sole_use())
            accounts.settle_leftovers(self.store)
            name = "" if common.alone else plan.name
            self.progress = ProgressPrinter(common.display, self.store.read(), name)
            backoff = Backoff(common.options.outage_tries, common.pauses)
            shared = Shared(self.progress, backoff, lock_fd, {})
            self.loop = DriverLoop(self.store, common.chooser, shared, common.wake)
            self._has_started = False
            self._record_start()
            self._locks = stack.pop_all()

    @contextmanager
    def _sole_use(self) -> Iterator[int]:
        """Raises if another driver has the plan, on this machine or elsewhere."""
        say = self._common.display.say
        with sole_driver(self.plan) as lock_fd, claimed(self.plan, say, self._give_up):
            yield lock_fd

    def _record_start(self) -> None:
        if self.status.name != "complete" and not self._has_started:
            self._has_started = True
            self._common.notice.cover(self.plan)
            stops.record_start(self.store, self._common.arguments, self._common.since)

    def follow_stack(self) -> None:
        """A change in the plan that it is stacked on may give work even to one that is complete."""
        if follow_stack(self.store):
            self.look()
            self._record_start()

    @property
    def state(self) -> State:
        return self.status.state

    @property
    def can_go_on(self) -> bool:
        """Whether it has work now, without the user and without waiting for anything outside."""
        due = self.status.steps or self.status.acts
        return bool(self.loop.busy or (due and not self.fault))

    @property
    def is_opening(self) -> bool:
        """Whether it is being got ready: its worktree, `setup` and the checks on the base."""
        here = START.id in self.loop.busy or START.id in self.status.acts
        return here and not self.state.finished(START.id) and not self.state.attempts

    @property
    def needs_no_agent_now(self) -> bool:
        """Whether agents have had their turn, and what is due is the runner's or the user's."""
        return bool(self.state.attempts) and not self.status.steps

    def foreseen(self) -> dict[AgentChoice, set[str]]:
        try:
            choices = self._common.chooser.foreseen(self.store.read())
            refuse_old_hosts(choices)
        except BadInput as problem:
            if not self.needs_no_agent_now:
                raise
            self.obstacle = problem
            return {}
        return choices

    def _give_up(self, fault: Exception) -> None:
        self.fault = self.fault or fault
        self._common.wake.set()

    def look(self) -> None:
        self.status = self.loop.look()

    def close(self, ending: Ending) -> None:
        """Call it once nothing of the plan runs."""
        with self._locks:
            self.loop.cancel()
            # Through a store of its own: a signal may have stopped the other half-way.
            with suppress(ShepherdError, OSError):
                accounts.settle_leftovers(Store(self.plan))
            endings.record(self.plan, ending, self._own_notify)
        self._common.notice.uncover(self.plan)


@contextmanager
def sole_driver(plan: PlanDir) -> Iterator[int]:
    """Lock the plan for this driver. Yields a second lock's descriptor, for agents to inherit."""
    agents = plan.run_dir / "agents.lock"
    driven = f"Another `shepherd run` is driving {plan.name}. Watch it with `shepherd status`."
    leftover = f"An earlier run's agent still holds {agents}. Let it end, then repeat the command."
    with (
        locked(driver_lock(plan), _LOCK_SECONDS, driven),
        locked(agents, _LEFTOVER_SECONDS, leftover) as descriptor,
    ):
        yield descriptor
