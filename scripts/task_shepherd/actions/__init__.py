"""What kinds can ask the runner to do: `perform(context) -> Facts` in the module `Act.name`.

The intent is journalled before `perform` and the outcome after it. A crash in between, or a
`resume` after a `ShepherdError`, performs it again, so it looks before it writes.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from task_shepherd.engine.due import PLAN_WORKSPACE, Facts
from task_shepherd.engine.state import State
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.model import Check, Segment
from task_shepherd.runner import places
from task_shepherd.runner.store import Store

if TYPE_CHECKING:
    from task_shepherd.runner.checking import Checked


class ActionContext(NamedTuple):
    store: Store
    state: State
    segment: Segment
    args: Facts
    # An earlier try began, and crashed or failed.
    resumed: bool

    @property
    def plan(self) -> PlanDir:
        return self.store.plan

    def workdir(self, workspace: str = PLAN_WORKSPACE) -> Path:
        return places.usable_workdir(self.plan, self.state, workspace)

    def run_checks(self, checks: Sequence[Check], workdir: Path) -> "Checked":
        """Reuses passes, and records the result as the segment's latest checks."""
        from task_shepherd.runner.checking import Checker

        camera = places.camera_in(self.plan, self.state, workdir)
        checked = Checker(self.plan, self.state, camera, self.segment.id).run(checks)
        self.store.record(*checked.event(self.segment.id))
        return checked
