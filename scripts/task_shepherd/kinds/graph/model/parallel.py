"""Work beside other work: in a worktree of its own, and done only once it is merged."""

from collections.abc import Mapping
from typing import Required, TypedDict

from task_shepherd.engine import order
from task_shepherd.engine.chores import SetUp, add_setup_time
from task_shepherd.engine.due import PLAN_WORKSPACE, Ask, Due, End, Step, workspace_of
from task_shepherd.engine.events import StoredWorkspace
from task_shepherd.engine.kind import Place
from task_shepherd.engine.names import Action, Attempts, Brief, Nothing, Question
from task_shepherd.engine.progress import Baseline
from task_shepherd.engine.questions import StepResult
from task_shepherd.engine.records import Answer, Attempt, CheckRecord, Outcome, Workspace
from task_shepherd.engine.state import State
from task_shepherd.kinds.work.model import Work
from task_shepherd.plan.model import Check
from task_shepherd.text import joined


class BranchedOff(SetUp):
    site: StoredWorkspace


class MergeConflicts(TypedDict, total=False):
    conflicts: list[str]


class MergeFailure(MergeConflicts, total=False):
    """Why a merge was turned back. Empty if it was not."""

    text: str


class MergeResult(TypedDict, total=False):
    head: str
    remarks: list[str]
    # In place of those: the failure, and the snapshot that the next attempt is judged from.
    setback: MergeFailure
    tree: str


class Retired(TypedDict, total=False):
    removed: Required[bool]
    remarks: list[str]


BRANCH_OFF: Action[Nothing, BranchedOff] = Action("branch_off")
MERGE: Action[MergeConflicts, MergeResult] = Action("merge", lock="merge")
RETIRE: Action[Nothing, Retired] = Action("retire_worktree", needs_worktree=False)
PARALLEL: Brief[MergeFailure, StepResult] = Brief("parallel")
MERGE_FAILED: Question[Attempts, Nothing] = Question("merge-failed", ("resume", "skip"))


def own_checks(state: State, segment_id: str) -> list[Check]:
    """What must pass on the merged tree, less what the user has waived."""
    kind = state.kind(segment_id)
    waived = {check.run for check in kind.waived} if isinstance(kind, Parallel) else set()
    segment = state.segment(segment_id)
    checks = dict.fromkeys([*state.plan.checks_for(segment), *segment.checks])
    return [check for check in checks if check.run not in waived]


def sibling_checks(state: State, segment_id: str) -> dict[Check, str]:
    """The further checks of merged segments that this one does not build on, with their owners."""
    # Items do not run one another's checks: a thousand of them would run half a million.
    own_list = state.segment(segment_id).item_of
    checks = {
        check: each.id
        for each in state.plan.segments.values()
        if each.checks
        and not (own_list and each.item_of)
        and isinstance(kind := state.kind(each.id), Parallel)
        and kind.merged
        and segment_id not in order.descendants(state.plan, [each.id])
        for check in own_checks(state, each.id)
        if not check.this_step_only
    }
    own = {check.run for check in (*state.plan.checks, *state.segment(segment_id).checks)}
    return {check: owner for check, owner in checks.items() if check.run not in own}


class Parallel(Work):
    def start(self) -> None:
        super().start()
        self.workspace = workspace_of(self.id)
        self.prepared = self.merged = self.retired = False
        self.waived: list[CheckRecord] = []
        # Why the last merge was turned back, and how many have been since the user last resumed.
        self.failure: MergeFailure = {}
        self.failures = 0
        self.remarks: list[str] = []

    def arrived(self, remotes: Mapping[str, str]) -> None:
        if self.failure.get("conflicts") and 0 < self.failures <= self.segment.on_error.retries:
            # The merge that stopped at them stayed behind, so it is made again.
            self.done, self.failure, self.failures = True, {}, self.failures - 1

    def due(self) -> Due:
        if self.failures > self.segment.on_error.retries:
            return self._given_up()
        if not self.done:
            return self.step()
        if not self.merged and not self.segment.read_only:
            return MERGE({"conflicts": self.failure.get("conflicts", [])}, f"merging {self.id}")
        if not self.retired:
            return RETIRE({}, f"removing the worktree of {self.id}")
        return End(note=joined("\n", self.progress.note, *self.remarks))

    def step(self) -> Step:
        prepare = None if self.prepared else BRANCH_OFF({}, f"making the worktree of {self.id}")
        step = PARALLEL(super().step(), self.failure)
        return step._replace(workspace=self.workspace, prepare=prepare)

    def _given_up(self) -> Ask | End:
        kept = self.state.workspaces[self.workspace]
        text = (
            f"{self.id} could not be merged, and no retries are left.\n"
            f"{self.failure['text']}\nThe plan's branch is as it was. The work is in {kept.root}."
        )
        if self.segment.item_of or self.segment.on_error.then == "continue":
            return End("failed", text)
        return MERGE_FAILED(text, {"attempts": len(self.progress.attempts)})

    def place(self) -> Place:
        return "own worktree"

    def merge_failure(self) -> str:
        return "" if self.done else self.failure.get("text", "")

    def step_done(self, attempt: Attempt) -> None:
        super().step_done(attempt)
        self.waived = [check for check in attempt.checks if check.waived]

    def answered(self, answer: Answer) -> None:
        self.failures = 0
        self.progress.start_afresh()

    def acted(self, outcome: Outcome) -> None:
        if (branched := BRANCH_OFF.result(outcome)) is not None:
            self.prepared = True
            self.remarks += branched["remarks"]
            add_setup_time(self.state, branched)
            self.state.add_worktree(self.workspace, Workspace(**branched["site"]))
        elif (merge := MERGE.result(outcome)) is not None:
            self._merge_ended(merge)
        elif (retired := RETIRE.result(outcome)) is not None:
            self.retired = True
            self.remarks += retired.get("remarks", [])
            if retired["removed"]:
                self.state.remove_worktree(self.workspace)

    def _merge_ended(self, merge: MergeResult) -> None:
        # The merge brought in other segments' files, which is no change between steps.
        self.state.forget_snapshot(self.workspace)
        # Siblings' checks say nothing of this work, and a failure carries its own check's output.
        own = {check.run for check in own_checks(self.state, self.id)}
        passed = [check for check in self.progress.checks if check.passed and check.run in own]
        self.failure = merge.get("setback", {})
        self.progress.checks = () if self.failure else (*passed, *self.waived)
        if self.failure:
            self.done, self.failures = False, self.failures + 1
            self.progress.step(self.id).failures = self.failures
            self.state.judge_from(self.id, self.id, Baseline(self.workspace, merge["tree"]))
        else:
            self.merged = True
            self.remarks += merge["remarks"]
            self.state.move_branch(PLAN_WORKSPACE, merge["head"])
            self.state.move_branch(self.workspace, merge["head"])
