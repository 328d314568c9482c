"""Noticing a protected file that changed while no step was open."""

from task_shepherd.engine import guards
from task_shepherd.engine.agenda import AgendaItem
from task_shepherd.engine.due import PLAN_WORKSPACE, Step
from task_shepherd.engine.requests import PROTECTED, Request
from task_shepherd.engine.state import State
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner import workdirs
from task_shepherd.runner.snapshots.line_ends import converted_by_git
from task_shepherd.runner.snapshots.snapshotter import Snapshotter, Tree

_SHOWN_BYTES = 600


class ProtectedFiles:
    """Looks at each workspace once."""

    def __init__(self, plan: PlanDir, state: State) -> None:
        self.plan, self.state = plan, state
        self._looks: dict[str, tuple[Snapshotter, Tree, Tree]] = {}

    def request(self, item: AgendaItem) -> Request | None:
        progress = self.state.progress[item.segment]
        under_way = [record.baseline for record in progress.steps.values() if record.baseline]
        workspace = under_way[0].workspace if under_way else PLAN_WORKSPACE
        globs = self.state.kind(progress.id).scope(Step(progress.id)).protect
        if not globs or not self._at_rest(workspace):
            return None
        snapshotter, left, now = self._look(workspace)
        accepted = self.state.last_snapshots[workspace].accepted
        changed = guards.changes(left.files, now.files)
        # A step under way answers for its own changes when it closes; one that failed has not.
        suspects = {**(under_way[0].accepted if under_way else accepted), **changed}
        workdir = snapshotter.from_root(snapshotter.workdir)
        proper = Tree(left.head, {**left.files, **accepted}, left.rules)
        differing = [
            path
            for path in guards.protected(sorted(suspects), globs, workdir)
            if now.files.get(path, "") != proper.files.get(path, "")
        ]
        converted = converted_by_git(snapshotter, proper, now, differing) if differing else set()
        files = {path: now.files.get(path, "") for path in differing if path not in converted}
        if not files:
            return None
        text = (
            f"Protected, but changed between steps: {guards.listed([*files], workdir)}. "
            f"Approve the change, or put it back.{_excerpt(snapshotter, files)}"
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

    def _look(self, workspace: str) -> tuple[Snapshotter, Tree, Tree]:
        if workspace not in self._looks:
            workdir = workdirs.usable_workdir(self.plan, self.state, workspace)
            snapshotter = workdirs.snapshotter_in(self.plan, self.state, workdir)
            left = workdirs.recall(
                self.state, snapshotter, self.state.last_snapshots[workspace].tree
            )
            self._looks[workspace] = snapshotter, left, snapshotter.take(left.rules, save=False)
        return self._looks[workspace]


def _excerpt(snapshotter: Snapshotter, files: dict[str, str]) -> str:
    """One small file is shown whole, so that the user sees what is being approved."""
    path = snapshotter.root / next(iter(files))
    if len(files) > 1 or path.is_symlink() or not path.is_file():
        return ""
    # An ignored file may well hold secrets.
    if path.stat().st_size > _SHOWN_BYTES or files[next(iter(files))][0] == guards.IGNORED_MARK:
        return ""
    return f"\nIt now reads:\n{path.read_text('utf-8', 'replace').rstrip()}"
