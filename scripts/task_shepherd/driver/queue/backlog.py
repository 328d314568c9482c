"""The plans that `run --all` takes, and those that are made while it watches."""

import re

from task_shepherd.bundle import bundled
from task_shepherd.engine import stack
from task_shepherd.errors import ShepherdError
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.find import project_plans
from task_shepherd.plan.model import PLAN_FILE
from task_shepherd.runner.activity import driver_lock
from task_shepherd.runner.advance import follow_stack
from task_shepherd.runner.stack.lower import find_lower
from task_shepherd.runner.status import PlanStatus, read_status
from task_shepherd.runner.store import Store
from task_shepherd.system.files import read_if_there, signature
from task_shepherd.system.locks import is_locked

_STARTER = bundled("shepherds", "templates", "starter", PLAN_FILE)


class Backlog:
    """It looks into a plan again only when that has changed."""

    def __init__(self) -> None:
        self._judged: dict[PlanDir, object] = {}
        self._changing: dict[PlanDir, object] = {}
        # Of those that are stacked: the plan below, whose changes are theirs too.
        self._lower: dict[PlanDir, PlanDir] = {}
        # With why.
        self.left_out: dict[PlanDir, str] = {}

    @property
    def is_settled(self) -> bool:
        return not self._changing

    def take(self, having: set[PlanDir], *, at_once: bool = False) -> list[PlanDir]:
        """Those that are to join. Unless `at_once`, only if they are as at the last call: their
        author may still be writing."""
        now = {plan: self._signature(plan) for plan in _in_order() if plan not in having}
        changed = {plan: sign for plan, sign in now.items() if self._judged.get(plan) != sign}
        ready = [plan for plan in changed if at_once or self._changing.get(plan) == changed[plan]]
        self._changing = {plan: sign for plan, sign in changed.items() if plan not in ready}
        self._judged |= {plan: changed[plan] for plan in ready}
        return [plan for plan in ready if self._wants(plan, at_once)]

    def let_go(self, plan: PlanDir) -> None:
        """It joins again only once someone has done something to it."""
        self._judged[plan] = self._signature(plan)

    def _signature(self, plan: PlanDir) -> object:
        lower = self._lower.get(plan)
        below = lower and signature(lower.journal)
        return signature(plan.path / PLAN_FILE), signature(plan.journal), below

    def _may_have_to_follow(self, status: PlanStatus, at_start: bool) -> bool:
        """Whether a plan that it is stacked on has changed, or is about to."""
        below = _stack_under(status)
        if below:
            self._lower[status.plan] = below[0]
        if status.name != "complete":
            return False
        plans = [*reversed(below), status.plan] if at_start else [status.plan]
        # From the bottom, and each is asked, so that all have heard of what is below them.
        has_work = [_has_work(each) for each in plans]
        return any(has_work)

    def _wants(self, plan: PlanDir, at_start: bool) -> bool:
        self.left_out.pop(plan, None)
        try:
            status = read_status(plan, Store(plan).read())
            follows = stack.is_stacked(status.state) and self._may_have_to_follow(status, at_start)
        except (ShepherdError, OSError):
            # Taking it reports the fault.
            return True
        if is_locked(driver_lock(plan)):
            self.left_out[plan] = "Another `shepherd run` has it."
        elif not at_start and _has_just_failed(status):
            # Two runs that watch would hand it back and forth all night.
            self.left_out[plan] = "Another `shepherd run` has stopped on it."
        elif any(not ticket.driven for ticket in status.state.tickets) and not _was_driven(status):
            self.left_out[plan] = "An agent has begun a step with `next`. Name it to take it over."
        elif not plan.begun and read_if_there(plan.path / PLAN_FILE) == _STARTER.read_bytes():
            self.left_out[plan] = "It is still the example that `new` wrote."
        return (status.name != "complete" or follows) and plan not in self.left_out


def _stack_under(status: PlanStatus) -> list[PlanDir]:
    """The nearest first."""
    plans, state = [status.plan], status.state
    while stack.is_stacked(state) and (found := find_lower(plans[-1], state)):
        if found[0] in plans:
            break
        plans.append(found[0])
        state = found[1]
    return plans[1:]


def _has_work(plan: PlanDir) -> bool:
    store = Store(plan)
    if plan.begun and not is_locked(driver_lock(plan)):
        follow_stack(store)
    return read_status(plan, store.read()).name == "ready"


def _in_order() -> list[PlanDir]:
    """By name, with issue-9 before issue-10."""
    return sorted(project_plans(), key=lambda p: re.sub("[0-9]+", lambda n: n[0].zfill(20), p.name))


def _has_just_failed(status: PlanStatus) -> bool:
    record = status.state.driver
    return bool(record and record.reason == "error" and record.at == status.state.updated_at)


def _was_driven(status: PlanStatus) -> bool:
    return bool(status.state.driver and not status.state.driver.taken_over)
