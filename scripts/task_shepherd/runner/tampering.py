"""Noticing a protected file that changed while no step was open."""

from task_shepherd.engine import guards
from task_shepherd.engine.agenda import Item
from task_shepherd.engine.due import PLAN_WORKSPACE, Ask, Step
from task_shepherd.engine.requests import Request
from task_shepherd.engine.state import State
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner import places
from task_shepherd.system.line_ends import converted_by_git
from task_shepherd.system.snapshot import Camera, Tree

_SHOWN_BYTES = 600


class ProtectedFiles:
    """Looks at each workspace once."""

    def __init__(self, plan: PlanDir, state: State) -> None:
        self.plan, self.state = plan, state
        self._looks: dict[str, tuple[Camera, Tree, Tree]] = {}

    def request(self, item: Item) -> Request | None:
        run = self.state.run(item.segment)
        under_way = [record.baseline for record in run.steps.values() if record.baseline]
        workspace = under_way[0].workspace if under_way else PLAN_WORKSPACE
        globs = self.state.kind(run.id).scope(Step(run.id)).protect
        if not globs or not self._at_rest(workspace):
            return None
        camera, left, now = self._look(workspace)
        accepted = self.state.resting[workspace].accepted
        changed = guards.changes(left.files, now.files)
        # A step under way answers for its own changes when it closes; one that failed has not.
        suspects = {**(under_way[0].accepted if under_way else accepted), **changed}
        workdir = camera.from_root(camera.workdir)
        proper = Tree(left.head, {**left.files, **accepted}, left.rules)
        differing = [
            path
            for path in guards.protected(sorted(suspects), globs, workdir)
            if now.files.get(path, "") != proper.files.get(path, "")
        ]
        converted = converted_by_git(camera, proper, now, differing) if differing else set()
        files = {path: now.files.get(path, "") for path in differing if path not in converted}
        if not files:
            return None
        text = (
            f"Protected, but changed between steps: {guards.listed([*files], workdir)}. "
            f"Approve the change, or put it back.{_excerpt(camera, files)}"
        )
        facts = {"workspace": workspace, "files": files}
        return Request(run.id, Ask("protected", text, facts=facts))

    def _at_rest(self, workspace: str) -> bool:
        state = self.state
        return (
            workspace in state.resting
            and not any(ticket.step.workspace == workspace for ticket in state.tickets)
            and not any(run.acting for run in state.runs.values())
            and places.workdir_of(self.plan, state, workspace).is_dir()
        )

    def _look(self, workspace: str) -> tuple[Camera, Tree, Tree]:
        if workspace not in self._looks:
            workdir = places.usable_workdir(self.plan, self.state, workspace)
            camera = places.camera_in(self.plan, self.state, workdir)
            left = places.recall(self.state, camera, self.state.resting[workspace].tree)
            self._looks[workspace] = camera, left, camera.take(left.rules, save=False)
        return self._looks[workspace]


def _excerpt(camera: Camera, files: dict[str, str]) -> str:
    """One small file is shown whole, so that the user sees what is being approved."""
    path = camera.root / next(iter(files))
    if len(files) > 1 or path.is_symlink() or not path.is_file():
        return ""
    # An ignored file may well hold secrets.
    if path.stat().st_size > _SHOWN_BYTES or files[next(iter(files))][0] == guards.IGNORED_MARK:
        return ""
    return f"\nIt now reads:\n{path.read_text('utf-8', 'replace').rstrip()}"
