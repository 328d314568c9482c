"""The driver's loop: look at the plan, set to work what may run, and sleep until that changes."""

import time
from functools import partial

from task_shepherd.driver.agent_choice import AgentChooser
from task_shepherd.driver.options import Options
from task_shepherd.driver.turn import Shared, Turn
from task_shepherd.driver.workers import Workers
from task_shepherd.engine import budget, order
from task_shepherd.engine.due import Ask
from task_shepherd.engine.requests import Request
from task_shepherd.engine.state import State
from task_shepherd.runner import workdirs
from task_shepherd.runner.actions import perform
from task_shepherd.runner.advance import read_and_notify
from task_shepherd.runner.plan_edits import adopt_edit
from task_shepherd.runner.policy_gate import policy_refusal
from task_shepherd.runner.status import PlanStatus
from task_shepherd.runner.store import Store
from task_shepherd.system.processes import end_all


class DriverLoop:
    def __init__(
        self, store: Store, options: Options, casting: AgentChooser, shared: Shared
    ) -> None:
        self._store, self._options, self._casting, self._shared = store, options, casting, shared
        self._crew = Workers(store.plan)
        self._turns: dict[str, Turn] = {}

    def go_on(self) -> PlanStatus:
        """Until the plan is complete or, unless watching, nothing goes on without the user."""
        while True:
            status = self._look()
            pauses = self._dispatch(status)
            working = self._crew.busy or pauses or status.activities
            asking = status.requests and not self._options.watch
            if not working and (asking or status.name == "complete"):
                return status
            self._shared.progress.tell_waits(status)
            moments = [*pauses, *filter(None, [status.wake_at])]
            self._crew.sleep(max(0, min(moments) - time.time()) if moments else None)

    def stop(self) -> None:
        """Ends the agents, and returns when they are gone."""
        self._crew.stopping.set()
        for turn in self._turns.values():
            turn.cancel()
        end_all()
        for turn in self._turns.values():
            turn.agent_alive.acquire()

    def _look(self) -> PlanStatus:
        self._crew.collect()
        self._turns = {each: turn for each, turn in self._turns.items() if each in self._crew.busy}
        adopt_edit(self._store)
        while self._acted_meanwhile(status := read_and_notify(self._store)):
            pass
        self._shared.progress.tell_endings(status)
        for ticket in status.state.tickets:
            idle = ticket.segment in status.steps and ticket.segment not in self._crew.busy
            if idle and ticket.id not in self._shared.held:
                self._hold_back(status, ticket.segment)
        return status

    def _acted_meanwhile(self, status: PlanStatus) -> bool:
        """What goes on beside an open request, such as a poll, keeps no segment busy."""
        return any(
            perform(self._store, segment, act, announced=False)
            for segment, act in status.meanwhile.items()
            if act.not_before <= time.time()
        )

    def _hold_back(self, status: PlanStatus, segment: str) -> None:
        """The runner asks budget and policy before a ticket begins. A second start asks again."""
        state = status.state
        if refusal := budget.refusal(state, segment, status.steps[segment]):
            ask = Ask("budget", f"{refusal}\nGive `run` a new limit to go on.", verbs=())
        elif refusal := policy_refusal(state.plan, workdirs.workdir_of(status.plan, state, "")):
            ask = Ask("policy", refusal, verbs=())
        else:
            return
        del status.steps[segment]
        status.requests.append(Request(segment, ask))

    def _dispatch(self, status: PlanStatus) -> list[float]:
        """Returns when the steps that wait out an outage may start."""
        state, pauses = status.state, []
        if self._has_stragglers(state):
            return []
        busy = list(self._crew.busy)
        # An edit may have removed a busy segment.
        planned = [each for each in busy if each in state.plan.segments]
        due = dict.fromkeys([*planned, *status.acts, *status.steps])
        for segment in order.together(state, due):
            if segment in busy:
                continue
            if act := status.acts.get(segment):
                self._crew.start(segment, partial(perform, segment=segment, act=act))
            elif len(self._turns) < self._options.jobs:
                cast = self._casting.cast(state, segment, status.steps[segment])
                if until := self._shared.backoff.paused_until(cast.host.name):
                    pauses.append(until)
                else:
                    turn = self._turns[segment] = Turn(self._shared, cast, status, segment)
                    self._crew.start(segment, turn.play)
        return pauses

    def _has_stragglers(self, state: State) -> bool:
        """Agents whose tickets were closed by others. Nothing starts beside them."""
        found = False
        for segment, turn in self._turns.items():
            for attempt in state.progress[segment].attempts if turn.agent_alive.locked() else ():
                if turn.ticket and attempt.ticket.id == turn.ticket.id:
                    found = True
                    if attempt.outcome == "suspended":
                        turn.cancel()
        return found
