"""Performing an action: its intent is journalled before it, and its outcome after it.

A crash in between, or a `resume` after a failure, performs it again, so it looks before it writes.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

from task_shepherd.engine import agenda, catalog, chores
from task_shepherd.engine.due import PLAN_WORKSPACE, Act, Ask, Facts, Step
from task_shepherd.engine.events import ActionEnded, Event
from task_shepherd.engine.names import Action, Given, Result
from task_shepherd.engine.state import State
from task_shepherd.errors import DamagedJournal, NotNow, ReplayFailed, ShepherdError
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.model import Check, Segment
from task_shepherd.runner import workdirs
from task_shepherd.runner.activity import announce, claim_segment
from task_shepherd.runner.store import Store
from task_shepherd.system.files import file_name
from task_shepherd.system.git import refs
from task_shepherd.system.git.errors import GitBusy, GitKilled
from task_shepherd.system.locks import locked

if TYPE_CHECKING:
    from task_shepherd.runner.checks import Checked

_IN_A_SANDBOX = (
    "An agent's sandbox, such as Codex's, may forbid this. Start the conversation again as "
    "`shepherd init` advises, or run this plan's commands outside the sandbox."
)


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
        return workdirs.usable_workdir(self.plan, self.state, workspace)

    def run_checks(self, checks: Sequence[Check], workdir: Path) -> "Checked":
        """Reuses passes, and records the result as the segment's latest checks."""
        from task_shepherd.runner.checks import Checker

        checkpoints = workdirs.checkpoints_in(self.plan, self.state, workdir)
        checked = Checker(self.plan, self.state, checkpoints, self.segment.id).run(checks)
        self.store.record(*checked.event(self.segment.id))
        return checked


Performer = Callable[[ActionContext], Facts]


def performs(
    action: Action[Given, Result], function: Callable[[ActionContext, Given], Result]
) -> tuple[str, Performer]:
    """An entry of a feature's `ACTIONS`. mypy holds the function to the action's types."""
    return action.name, lambda context: function(context, cast(Given, context.args))


def perform(store: Store, segment: str, act: Act, *, announced: bool = True) -> bool:
    """Perform an action; a failure blocks the segment. False if another process has it in hand."""
    if act.probe:
        return _probe(store, segment, act)
    plan = store.plan
    with ExitStack() as stack:
        try:
            stack.enter_context(claim_segment(plan, segment))
        except NotNow:
            return False
        if announced:
            stack.enter_context(announce(plan, segment, "action", act.doing or act.name))
        if act.lock:
            stack.enter_context(locked(plan.run_dir / f"{file_name(act.lock)}.act.lock", -1, ""))
        with store.transaction() as transaction:
            state = transaction.state
            if not _still_due(state, segment, act):
                return True
            progress = state.progress[segment]
            resumed = act.name in (progress.acting, progress.failed_action)
            transaction.record(
                {"type": "action_started", "segment": segment, "name": act.name, "args": act.args}
            )
        head = _head_under_suspended_step(plan, state)
        ended = _attempt(store, state, segment, act, resumed)
        with store.transaction() as transaction:
            trees, ended["tree"] = _last_snapshot(plan, transaction.state)
            ended["moved"] = _moved(plan, transaction.state, head) if head else {}
            transaction.record(*trees, ended)
    return True


def _probe(store: Store, segment: str, act: Act) -> bool:
    """Perform an action that only looks, and record it only if it found something."""
    ended = _attempt(store, store.read(), segment, act, resumed=False)
    if not (ended["data"] or ended["error"]):
        return False
    with store.transaction() as transaction:
        if _still_due(transaction.state, segment, act):
            transaction.record(ended)
    return True


def _still_due(state: State, segment: str, act: Act) -> bool:
    due = next((item.due for item in agenda.agenda(state) if item.segment == segment), None)
    beside = (
        due.prepare if isinstance(due, Step) else due.meanwhile if isinstance(due, Ask) else None
    )
    return act in (due, beside)


def _table_with(name: str, kind: str) -> Mapping[str, Performer]:
    if name in chores.NAMES:
        from task_shepherd.runner.chores import ACTIONS

        return ACTIONS
    table: Mapping[str, Performer] = catalog.table_of(kind, "actions")
    return table


def _attempt(store: Store, state: State, segment: str, act: Act, resumed: bool) -> ActionEnded:
    table = _table_with(act.name, state.kind_name(segment))
    data: Facts = {}
    error = ""
    try:
        data = table[act.name](
            ActionContext(store, state, state.segment(segment), act.args, resumed)
        )
    except (DamagedJournal, ReplayFailed, GitKilled, GitBusy):
        raise
    except (ShepherdError, OSError) as failure:
        error = str(failure) or repr(failure)
        if "Read-only file system" in error:
            error += f"\n{_IN_A_SANDBOX}"
    return {
        "type": "action_ended",
        "segment": segment,
        "name": act.name,
        "args": act.args,
        "data": data,
        "error": error,
    }


def _head_under_suspended_step(plan: PlanDir, state: State) -> str:
    """HEAD of the plan's worktree, if a suspended step is still to be judged there."""
    workdir = workdirs.workdir_of(plan, state)
    waiting = any(
        record.baseline and record.baseline.workspace == PLAN_WORKSPACE
        for segment in state.suspended
        for record in state.progress[segment].steps.values()
    )
    return refs.head(workdir) if waiting and state.worktree and workdir.is_dir() else ""


def _moved(plan: PlanDir, state: State, since: str) -> dict[str, str]:
    """What a merge or a rebase brought in, which is not that step's work."""
    checkpoints = workdirs.checkpoints_in(plan, state, workdirs.workdir_of(plan, state))
    old, new = map(checkpoints.of_commit, (since, refs.head(checkpoints.root) or since))
    return {path: change.new for path, change in checkpoints.changes(old, new).items()}


def _last_snapshot(plan: PlanDir, state: State) -> tuple[list[Event], str]:
    """Snapshot the workdir, so that a rebase or merge is not taken for a change between steps."""
    workdir = workdirs.workdir_of(plan, state)
    if not (state.last_snapshots and state.protected_globs and workdir.is_dir()):
        return [], ""
    checkpoints = workdirs.checkpoints_in(plan, state, workdir)
    now = checkpoints.take()
    return checkpoints.keep(now), now.id
