"""The plans of a project and where each stands, those that need the user first."""

from typing import Literal, NamedTuple

from task_shepherd.errors import DamagedJournal, ShepherdError
from task_shepherd.plan import find
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.store import Store
from task_shepherd.views.overview import Overview, read_overview, summary_json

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
    def rank(self) -> tuple[bool, int, float]:
        elsewhere = self.source != "project"
        if self.overview is None:
            return elsewhere, 1, 0
        status = self.overview.status
        if status.name == "complete":
            return elsewhere, 4, -status.state.updated_at
        stage = 3 if not self.overview.begun else 2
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
    listed = [_read(plan, source) for plan, source in sources.items()]
    return sorted(listed, key=lambda each: each.rank)


def _read(plan: PlanDir, source: PlanSource) -> ListedPlan:
    try:
        return ListedPlan(plan, source, read_overview(Store(plan)))
    except (ShepherdError, OSError) as error:
        return ListedPlan(plan, source, None, error)
