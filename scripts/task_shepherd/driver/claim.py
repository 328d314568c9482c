"""Driving a plan that has travelled: holding its claim, and sending its record."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from task_shepherd.errors import NotNow
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.status import PlanStatus
from task_shepherd.runner.travelled import travelled


def claimed(
    plan: PlanDir, warn: Callable[[str], None], give_up: Callable[[Exception], None]
) -> AbstractContextManager[None]:
    """Raises if another machine has the plan, and calls `give_up` if one takes it over later."""
    if not travelled(plan).remote:
        return nullcontext()
    from task_shepherd.travel import claims

    lost = NotNow(f"Another machine has taken {plan.name} over. What was done here is kept.")
    return claims.holding(plan, warn, claims.CLAIM_SECONDS, lambda: give_up(lost))


def keep_record_up(status: PlanStatus, say: Callable[[str], None]) -> None:
    if not travelled(status.plan).remote:
        return
    from task_shepherd.travel.milestones import send_record

    if sent := send_record(status):
        say(sent)
