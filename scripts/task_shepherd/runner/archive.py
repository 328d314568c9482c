"""Putting a plan away, with its journal."""

import os
import shutil
from pathlib import Path

from task_shepherd.engine import agenda
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput, NotNow
from task_shepherd.plan import find
from task_shepherd.plan.directory import JOURNAL_FILE, PlanDir
from task_shepherd.runner.activity import driver_lock, refuse_if_active
from task_shepherd.runner.journal import set_aside
from task_shepherd.runner.status import PlanStatus
from task_shepherd.runner.store import Store
from task_shepherd.system.files import read_if_there, replace_file, unused
from task_shepherd.system.locks import is_locked

_TARGET_NOTE = "archive-target"


def archive_if_over(store: Store, status: PlanStatus) -> PlanStatus:
    """A driver that has the plan does this itself, when it lets go."""
    is_over = status.name == "complete" and status.state.plan.auto_archive
    if is_over and not is_locked(driver_lock(store.plan)):
        return status._replace(plan=PlanDir.at(archive(store)))
    return status


def archive(store: Store, *, unfinished: bool = False) -> Path:
    plan = store.plan
    if plan.path.parent.name == "archives":
        raise BadInput(f"{plan.path} is archived already.")
    with store.lock():
        refuse_if_active(plan)
        started = _interrupted_target(plan)
        if started and (started / JOURNAL_FILE).exists():
            return _move_records(plan, started)
        if unfinished and not plan.journal.exists():
            if plan.begun:
                # The folder was deleted or renamed, and only its recovery copy holds the name.
                shutil.copyfile(str(plan.journal_copy), plan.journal)
            else:
                plan.begun_mark.unlink(missing_ok=True)
        state = store.read()
        if state.started_at and agenda.agenda(state) and not unfinished:
            raise NotNow(f"{plan.name} is under way. The user can archive it with `--force`.")
        target = started or _destination(plan)
        # First, since a copy without its journal would mean a lost plan.
        if plan.journal_copy and plan.journal_copy.exists():
            plan.journal_copy.replace(set_aside(plan.journal_copy, "archived"))
        if _is_only_a_plan(plan):
            return plan.path.rename(target)
        replace_file(plan.run_dir / _TARGET_NOTE, os.fsencode(os.path.relpath(target, plan.path)))
        # This folder may hold anything, even the project, so the author's files stay.
        for name, text in state.files.items():
            replace_file(target / name.replace("../", ""), text.encode())
        return _move_records(plan, target)


def can_go_back(plan: PlanDir, state: State) -> bool:
    """Whether `undo` and `reopen` still take the plan."""
    if plan.path.parent.name != "archives":
        return True
    return plan.path.parent.match(str(find.ARCHIVES)) and state.plan.auto_archive


def unarchived(store: Store) -> Store:
    """The plan under way again, if it archived itself. The user first sees its result only then."""
    plan = store.plan
    if not (plan.path.parent.match(str(find.ARCHIVES)) and store.read().plan.auto_archive):
        if plan.path.parent.name == "archives":
            raise BadInput(
                f"{plan.name} is archived or has not begun, so it has no step to go back to."
            )
        return store
    target = unused(find.ignored_folder(plan.path.parent.with_name(find.PLANS.name)) / plan.name)
    return Store(PlanDir.at(plan.path.rename(target)))


def _interrupted_target(plan: PlanDir) -> Path | None:
    """Where an earlier `archive` was moving this run of the plan when it was killed."""
    noted = read_if_there(plan.run_dir / _TARGET_NOTE)
    if not noted:
        return None
    target = (plan.path / os.fsdecode(noted)).resolve()
    begun_again = plan.journal.exists() and (target / JOURNAL_FILE).exists()
    return (
        target if target.parent == _destination(plan).parent.resolve() and not begun_again else None
    )


def _move_records(plan: PlanDir, target: Path) -> Path:
    """The journal goes first, so the plan is whole until then. The note of `target` goes last."""
    plan.begun_mark.unlink(missing_ok=True)
    for path in (*sorted(plan.path.glob(f"{JOURNAL_FILE}*")), plan.run_dir):
        shutil.move(path, target / path.name)
    return target


def _is_only_a_plan(plan: PlanDir) -> bool:
    return any(plan.path.parent.match(str(folder)) for folder in (find.PLANS, find.HAND_WRITTEN))


def _destination(plan: PlanDir) -> Path:
    if plan.path.parent.match(str(find.HAND_WRITTEN)):
        folder = plan.path.parent / "archives"
        folder.mkdir(exist_ok=True)
    elif plan.path.parent.match(str(find.PLANS)):
        folder = find.ignored_folder(plan.path.parent.with_name(find.ARCHIVES.name))
    else:
        folder = find.ignored_folder(
            (plan.checkout.root if plan.checkout else plan.path) / find.ARCHIVES
        )
    return unused(folder / plan.name)
