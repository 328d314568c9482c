"""Work beside other work: in a worktree of its own, and done only once it is merged."""

from task_shepherd.engine import order
from task_shepherd.engine.due import PLAN_WORKSPACE, Act, Ask, Due, End, Facts, Step, workspace_of
from task_shepherd.engine.kind import Place
from task_shepherd.engine.records import Answer, Attempt, CheckRecord, Outcome, Workspace
from task_shepherd.engine.state import Baseline, State
from task_shepherd.kinds.work.model import Work
from task_shepherd.plan.model import Check


def own_checks(state: State, segment_id: str) -> list[Check]:
    """What must pass on the merged tree, less what the user has waived."""
    kind = state.kind(segment_id)
    waived = {check.run for check in kind.waived} if isinstance(kind, Parallel) else set()
    checks = dict.fromkeys([*state.plan.checks, *state.segment(segment_id).checks])
    return [check for check in checks if check.run not in waived]


def sibling_checks(state: State, segment_id: str) -> dict[Check, str]:
    """The further checks of merged segments that this one does not build on, with their owners."""
    checks = {
        check: each.id
        for each in state.plan.segments.values()
        if each.checks
        and isinstance(kind := state.kind(each.id), Parallel)
        and kind.merged
        and segment_id not in order.descendants(state.plan, [each.id])
        for check in own_checks(state, each.id)
    }
    own = {check.run for check in (*state.plan.checks, *state.segment(segment_id).checks)}
    return {check: owner for check, owner in checks.items() if check.run not in own}


class Parallel(Work):
    def start(self) -> None:
        super().start()
        self.prepared = self.merged = self.tidied = False
        self.waived: list[CheckRecord] = []
        # Why the last merge was turned back, and how many have been since the user last resumed.
        self.setback: Facts = {}
        self.setbacks = 0
        self.remarks: list[str] = []

    @property
    def workspace(self) -> str:
        return workspace_of(self.id)

    def due(self) -> Due:
        if self.setbacks > self.segment.on_error.retries:
            return self._given_up()
        if not self.done:
            return self.step()
        if not self.merged and not self.segment.read_only:
            args = {"conflicts": self.setback.get("conflicts", [])}
            return Act("merge", args, f"merging {self.id}", lock="merge")
        if not self.tidied:
            return Act(
                "retire_worktree", doing=f"removing the worktree of {self.id}", needs_worktree=False
            )
        return End(note="\n".join(filter(None, [self.progress.note, *self.remarks])))

    def step(self) -> Step:
        prepare = Act("branch_off", doing=f"making the worktree of {self.id}")
        return (
            super()
            .step()
            ._replace(
                brief="parallel",
                workspace=self.workspace,
                facts=self.setback,
                prepare=None if self.prepared else prepare,
            )
        )

    def _given_up(self) -> Ask | End:
        kept = self.state.workspaces[self.workspace]
        text = (
            f"{self.id} could not be merged, and no retries are left.\n"
            f"{self.setback['text']}\nThe plan's branch is as it was. The work is in {kept.root}."
        )
        if self.segment.on_error.then == "continue":
            return End("failed", text)
        return Ask(
            "merge-failed", text, ("resume", "skip"), {"attempts": len(self.progress.attempts)}
        )

    def place(self) -> Place:
        return "own worktree"

    def merge_failure(self) -> str:
        return "" if self.done else str(self.setback.get("text", ""))

    def step_done(self, attempt: Attempt) -> None:
        super().step_done(attempt)
        self.waived = [check for check in attempt.checks if check.waived]

    def answered(self, answer: Answer) -> None:
        self.setbacks = 0
        self.progress.start_afresh()

    def acted(self, outcome: Outcome) -> None:
        data = outcome.data
        self.remarks += data.get("remarks", ())
        if outcome.name == "branch_off":
            self.prepared = True
            self.state.workspaces[self.workspace] = Workspace(**data["site"])
        elif outcome.name == "merge":
            self._merge_ended(data)
        else:
            self.tidied = True
            if data["removed"]:
                del self.state.workspaces[self.workspace]

    def _merge_ended(self, data: Facts) -> None:
        # The merge brought in other segments' files, which is no change between steps.
        self.state.last_snapshots.pop(self.workspace, None)
        # Siblings' checks say nothing of this work, and a setback carries its own failure.
        own = {check.run for check in own_checks(self.state, self.id)}
        passed = [check for check in self.progress.checks if check.passed and check.run in own]
        self.setback = data.get("setback", {})
        self.progress.checks = () if self.setback else (*passed, *self.waived)
        if self.setback:
            self.done, self.setbacks = False, self.setbacks + 1
            record = self.progress.step(self.id)
            record.failures, record.baseline = self.setbacks, Baseline(self.workspace, data["tree"])
        else:
            self.merged = True
            self.state.move_branch(PLAN_WORKSPACE, data["head"])
            self.state.move_branch(self.workspace, data["head"])
