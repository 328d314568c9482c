"""Which plans are over, what they have left, and removing the part that can go."""

import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from task_shepherd.engine import agenda
from task_shepherd.engine.state import State
from task_shepherd.errors import ShepherdError
from task_shepherd.plan import find
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner import workdirs
from task_shepherd.runner.activity import refuse_if_active
from task_shepherd.runner.gc import remains
from task_shepherd.runner.gc.merged import Repositories, Repository
from task_shepherd.runner.gc.remains import Remnant
from task_shepherd.runner.store import Store
from task_shepherd.system.git import holders, worktrees
from task_shepherd.system.git.refs import HEADS


class Left(NamedTuple):
    """What one plan has left."""

    plan: PlanDir
    why: Literal["archived", "merged"]
    remnants: Sequence[Remnant]
    # Why nothing of it can be looked at or removed now.
    error: str = ""

    @property
    def removable(self) -> list[Remnant]:
        return [each for each in self.remnants if not each.kept]


def survey(only: Collection[PlanDir] = ()) -> list[Left]:
    """Of these plans, or of all. It removes nothing."""
    project = _Project(only)
    found = (project.left_by(plan) for plan in project.over if not only or plan in only)
    return [each for each in found if each.remnants or each.error]


def not_merged(only: Collection[PlanDir] = ()) -> list[PlanDir]:
    """The complete plans that `survey` passes over, since their branches are not merged."""
    project = _Project(only)
    return [
        plan
        for plan, state in project.states.items()
        if plan not in project.over and (not only or plan in only)
        if state.worktree and not agenda.agenda(state)
    ]


def remove(shown: Sequence[Left]) -> list[Left]:
    """Remove what was shown as removable and still is. Returns each remnant's fate."""
    project = _Project([each.plan for each in shown])
    return [_removed(project, each) if each.removable else each for each in shown]


def _removed(project: "_Project", shown: Left) -> Left:
    store, agreed = Store(shown.plan), {_identity(each) for each in shown.removable}
    if shown.plan not in project.over:
        return shown._replace(remnants=[], error="It is no longer archived or merged.")
    try:
        with store.lock():
            if store.read().seq != project.states[shown.plan].seq:
                return shown._replace(remnants=[], error="It has changed just now.")
            now, fates = project.left_by(shown.plan), list[Remnant]()
            for each in now.remnants:
                fates.append(each if each.kept else _remove(project, now, each, agreed, fates))
            return now._replace(remnants=fates)
    except (ShepherdError, OSError) as error:
        return shown._replace(remnants=[], error=str(error))


def _identity(remnant: Remnant) -> tuple[object, ...]:
    return remnant.kind, remnant.name, *remnant.refs.items()


def _remove(
    project: "_Project",
    left: Left,
    remnant: Remnant,
    agreed: Collection[tuple[object, ...]],
    earlier: Sequence[Remnant],
) -> Remnant:
    if _identity(remnant) not in agreed:
        return remnant._replace(kept="It has changed since it was listed.")
    if remnant.workspace and any(e.kept for e in earlier if e.workspace == remnant.workspace):
        return remnant._replace(kept="Its worktree stays.")
    try:
        for folder in remnant.folders:
            shutil.rmtree(folder)
        if repository := project.repository(left.plan):
            # For a branch, this has git forget a worktree whose folder was deleted by hand.
            site = remnant.workspace
            if site and (remnant.kind == "worktree" or not Path(site.root).exists()):
                worktrees.remove(repository.checkout, site)
            if remnant.refs:
                holders.delete_refs(repository.root, dict(remnant.refs))
    except (ShepherdError, OSError) as error:
        return remnant._replace(kept=f"It could not be removed: {error}")
    return remnant


def is_archived(plan: PlanDir) -> bool:
    return plan.path.parent.name == find.ARCHIVES.name


class _Project:
    """Every plan's state, since a name, a folder or a branch may have served several of them."""

    def __init__(self, others: Collection[PlanDir]) -> None:
        self.states: dict[PlanDir, State] = {}
        self._unreadable: dict[PlanDir, str] = {}
        for plan in dict.fromkeys([*find.project_plans(archived=True), *others]):
            try:
                self.states[plan] = Store(plan).read()
            except (ShepherdError, OSError) as error:
                self._unreadable |= {plan: str(error)} if plan.begun else {}
        self._repositories = Repositories(self.states.values())
        self.over = {plan: None for plan in self.states if self._is_over(plan)}
        self.over |= {plan: None for plan in self._unreadable if is_archived(plan)}
        # By folder or ref, its plan: one that is not over, or else the last to have used it.
        self._owners: dict[str, PlanDir] = {}
        # By branch, a plan that is not over and starts from it.
        self._built_on: dict[str, PlanDir] = {}
        for plan in sorted(self.states, key=self._precedence):
            self._note_what_it_uses(plan)

    def repository(self, plan: PlanDir) -> Repository | None:
        with suppress(ShepherdError):
            return self._repositories.at(workdirs.repository(plan, self.states[plan]))
        return None

    def _precedence(self, plan: PlanDir) -> tuple[bool, float]:
        return plan not in self.over, self.states[plan].started_at

    def _is_over(self, plan: PlanDir) -> bool:
        state = self.states[plan]
        if is_archived(plan):
            return True
        if not state.worktree or agenda.agenda(state) or not (repository := self.repository(plan)):
            return False
        return repository.is_merged(state, state.worktree)

    def _note_what_it_uses(self, plan: PlanDir) -> None:
        state, repository = self.states[plan], self.repository(plan)
        used = [name for at in state.workspaces.values() for name in (at.root, HEADS + at.branch)]
        used += remains.checkpoint_refs(plan, state, repository) if repository else []
        self._owners |= dict.fromkeys(used, plan)
        if plan not in self.over:
            bases = [each.base_ref for each in state.workspaces.values()]
            bases += [state.plan.worktree.base] if state.plan.worktree else []
            self._built_on |= dict.fromkeys(bases, plan)

    def left_by(self, plan: PlanDir) -> Left:
        left = Left(plan, "archived" if is_archived(plan) else "merged", [])
        if plan in self._unreadable:
            return left._replace(error=self._unreadable[plan])
        names = remains.earlier_names(plan)
        if other := next((e for e in self._unreadable if names & remains.earlier_names(e)), None):
            return left._replace(error=f"{other.path} cannot be read, and may use the same things.")
        try:
            refuse_if_active(plan)
            return left._replace(remnants=[*self._in_git(plan), *remains.logs(plan)])
        except (ShepherdError, OSError) as error:
            return left._replace(error=str(error))

    def _in_git(self, plan: PlanDir) -> Iterator[Remnant]:
        state, repository = self.states[plan], self.repository(plan)
        if repository is None:
            return
        sites = state.workspaces.values()
        own = [at for at in sites if self._owners[at.root] == plan]
        folders = [each for at in own for each in remains.worktree(state, at, repository)]
        yield from folders
        going = [Path(each.name) for each in folders if not each.kept]
        for site in (at for at in sites if self._owners[HEADS + at.branch] == plan):
            for each in remains.branch(state, site, repository, going):
                if not each.kept and (stacked := self._built_on.get(site.branch)):
                    each = each._replace(kept=f"The plan {stacked.name} starts from it.")
                yield each if site in own else each._replace(workspace=None)
        refs = remains.checkpoint_refs(plan, state, repository)
        mine = {ref: at for ref, at in refs.items() if self._owners[ref] == plan}
        yield from remains.checkpoints(state, mine, repository)
        yield from remains.set_aside(plan, state, repository)
