"""Noticing a protected file that changed while no step was open."""

from task_shepherd.engine import guards
from task_shepherd.engine.agenda import AgendaItem
from task_shepherd.engine.due import PLAN_WORKSPACE, Step
from task_shepherd.engine.kind import Scope
from task_shepherd.engine.progress import Baseline, SegmentProgress
from task_shepherd.engine.requests import PROTECTED, Request
from task_shepherd.engine.state import State
from task_shepherd.errors import ShepherdError
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner import workdirs
from task_shepherd.runner.checkpoints.model import Checkpoint
from task_shepherd.runner.checkpoints.store import Checkpoints

_SHOWN_BYTES = 600


class ProtectedFiles:
    """Looks at each workspace once."""

    def __init__(self, plan: PlanDir, state: State, just_seen: str | None = None) -> None:
        self.plan, self.state, self._just_seen = plan, state, just_seen
        self._looks: dict[str, tuple[Checkpoints, Checkpoint, Checkpoint]] = {}

    def request(self, item: AgendaItem) -> Request | None:
        progress = self.state.progress[item.segment]
        under_way = [record.baseline for record in progress.steps.values() if record.baseline]
        workspace = under_way[0].workspace if under_way else PLAN_WORKSPACE
        scope = self.state.kind(progress.id).scope(Step(progress.id))
        if not scope.protect or not self._at_rest(workspace):
            return None
        try:
            return self._request(progress, scope, workspace, under_way)
        except (ShepherdError, OSError):
            # No lock is held, so `cleanup` may have removed the worktree during the look.
            if self._at_rest(workspace):
                raise
            return None

    def _request(
        self, progress: SegmentProgress, scope: Scope, workspace: str, under_way: list[Baseline]
    ) -> Request | None:
        checkpoints, left, now = self._look(workspace)
        accepted = self.state.last_snapshots[workspace].accepted
        # A step under way answers for its own changes when it closes; one that failed has not.
        suspects = {
            *(under_way[0].accepted if under_way else accepted),
            *checkpoints.changes(left, now),
        }
        workdir = checkpoints.from_root(checkpoints.workdir)
        paths = guards.protected(sorted(suspects), scope.protect, workdir)
        proper = {p: accepted.get(p, was) for p, was in checkpoints.digests(left, paths).items()}
        found = checkpoints.digests(now, guards.forbidden(proper, scope, workdir))
        files = {path: digest for path, digest in found.items() if digest != proper[path]}
        if not files:
            return None
        text = (
            f"Protected, but changed between steps: {guards.listed([*files], workdir)}. "
            f"Approve the change, or put it back.{_excerpt(checkpoints, files)}"
        )
        return Request(progress.id, PROTECTED(text, {"workspace": workspace, "files": files}))

    def _at_rest(self, workspace: str) -> bool:
        state = self.state
        return (
            workspace in state.last_snapshots
            and not any(ticket.step.workspace == workspace for ticket in state.tickets)
            and not any(progress.acting for progress in state.progress.values())
            and workdirs.workdir_of(self.plan, state, workspace).is_dir()
        )

    def _look(self, workspace: str) -> tuple[Checkpoints, Checkpoint, Checkpoint]:
        if workspace not in self._looks:
            workdir = workdirs.usable_workdir(self.plan, self.state, workspace)
            checkpoints = workdirs.checkpoints_in(self.plan, self.state, workdir)
            left = checkpoints.recall(self.state.last_snapshots[workspace].tree)
            now = left if workspace == self._just_seen else checkpoints.take(left.rules)
            self._looks[workspace] = checkpoints, left, now
        return self._looks[workspace]


def _excerpt(checkpoints: Checkpoints, files: dict[str, str]) -> str:
    """One small file is shown whole, so that the user sees what is being approved."""
    path = checkpoints.root / next(iter(files))
    if len(files) > 1 or path.is_symlink() or not path.is_file():
        return ""
    # An ignored file may well hold secrets.
    if path.stat().st_size > _SHOWN_BYTES or files[next(iter(files))][0] == guards.IGNORED_MARK:
        return ""
    return f"\nIt now reads:\n{path.read_text('utf-8', 'replace').rstrip()}"
