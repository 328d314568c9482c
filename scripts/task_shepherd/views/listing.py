"""The plans of a project and where each stands, those that need the user first."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from task_shepherd.engine import budget
from task_shepherd.errors import DamagedJournal, ShepherdError
from task_shepherd.plan import find
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.store import Store
from task_shepherd.text import counted, joined
from task_shepherd.views import usage
from task_shepherd.views.overview import Overview, read_overview, summary_json
from task_shepherd.views.usage import Usage

PlanSource = Literal["project", "bundled", "archived"]


class ListedPlan(NamedTuple):
    plan: PlanDir
    source: PlanSource
    overview: Overview | None
    # Why the plan cannot be read.
    error: Exception | None = None

    @property
    def fault(self) -> str:
        return "damaged" if isinstance(self.error, DamagedJournal) else "invalid"

    @property
    def price(self) -> str:
        """Empty where no host reported a cost."""
        spent = total_usage([self])
        return "" if spent.cost is None else spent.price

    @property
    def rank(self) -> tuple[bool, int, float]:
        elsewhere = self.source != "project"
        if self.overview is None:
            return elsewhere, 1, 0
        status = self.overview.status
        if status.name == "complete":
            return elsewhere, 4, -status.state.updated_at
        stage = 1 if self.overview.stop else 2 if self.overview.begun else 3
        return elsewhere, 0 if self.overview.needs_user else stage, -status.state.updated_at

    def json(self) -> dict[str, object]:
        where = {"name": self.plan.name, "plan": str(self.plan.path), "source": self.source}
        if self.overview is None:
            return {**where, "state": self.fault, "needs_user": True, "error": str(self.error)}
        return {**where, **summary_json(self.overview)}


def list_plans(*, archived: bool = False) -> list[ListedPlan]:
    current = find.project_plans()
    names = {plan.name for plan in current}
    sources: dict[PlanDir, PlanSource] = dict.fromkeys(current, "project")
    sources |= {plan: "bundled" for plan in find.bundled_plans() if plan.name not in names}
    if archived:
        sources = {**dict.fromkeys(find.project_plans(archived=True), "archived"), **sources}
    listed = [read_listed(plan, source) for plan, source in sources.items()]
    return sorted(listed, key=lambda each: each.rank)


def read_listed(plan: PlanDir, source: PlanSource) -> ListedPlan:
    try:
        return ListedPlan(plan, source, read_overview(Store(plan)))
    except (ShepherdError, OSError) as error:
        return ListedPlan(plan, source, None, error)


def total_usage(plans: Sequence[ListedPlan]) -> Usage:
    spent = [usage.total(each.overview.status.state) for each in plans if each.overview]
    costs = [each.cost for each in spent if each.cost is not None]
    tokens = [each.tokens for each in spent if each.tokens is not None]
    unreported = any(each.partial or (each.steps and each.cost is None) for each in spent)
    return Usage(
        sum(each.steps for each in spent),
        round(sum(costs), 6) if costs else None,
        sum(tokens) if tokens else None,
        bool(costs) and unreported,
    )


def _working_time(plans: Sequence[ListedPlan]) -> float:
    return sum(budget.spent(each.overview.status.state).time for each in plans if each.overview)


def state_counts(plans: Sequence[ListedPlan]) -> Counter[str]:
    return Counter(each.overview.verdict[0] if each.overview else each.fault for each in plans)


def spending(plans: Sequence[ListedPlan]) -> str:
    """What these plans have taken together. Empty before the first step."""
    spent = total_usage(plans)
    if not spent.steps:
        return ""
    cost = "" if spent.cost is None else spent.price
    tokens = "" if spent.tokens is None else counted(spent.tokens, "token")
    work = f"{usage.duration(_working_time(plans))} of work"
    partial = " Some steps reported no cost." if spent.partial else ""
    return f"In all: {joined(', ', cost, tokens, counted(spent.steps, 'attempt'), work)}.{partial}"


def totals_json(plans: Sequence[ListedPlan]) -> dict[str, object]:
    spent = total_usage(plans)
    return {
        "plans": len(plans),
        "states": state_counts(plans),
        "attempts": spent.steps,
        "seconds": round(_working_time(plans), 3),
        **spent.json(),
    }


def without_bundled(plans: Sequence[ListedPlan]) -> list[ListedPlan]:
    return [each for each in plans if each.source != "bundled"]
