"""Holding the claim on a plan that has travelled, for as long as it is driven."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from task_shepherd.errors import NotNow
from task_shepherd.plan.directory import PlanDir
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
