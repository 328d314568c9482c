"""The last look at a task: bring it up to date with its base, then try the final code."""

from collections.abc import Mapping
from typing import Final, Required, TypedDict

from task_shepherd.engine.due import PLAN_WORKSPACE, Due, End, Facts, implementer_step
from task_shepherd.engine.kind import Kind
from task_shepherd.engine.names import Action, Attempts, Brief, Nothing, Question
from task_shepherd.engine.questions import StepResult
from task_shepherd.engine.records import Answer, Attempt, CheckRecord, Outcome
from task_shepherd.engine.state import State
from task_shepherd.text import joined

REOPENINGS: Final = 3
_NO_MANUAL_CHECK = (
    "No manual check is on record: the project has no `verify-*` skill, and the implementer gave "
    "no evidence of a documented one."
)

_NOTHING_TO_TRY = (
    "No manual check was made, and no agent started: the project has no `verify-*` skill, and its "
    "documents describe no such check."
)


class RebaseArgs(TypedDict, total=False):
    # Another base by name, or else the target and conflicts of a rebase left to the implementer.
    base: str
    onto: str
    conflicts: list[str]
    recheck: bool


class RebaseTrouble(TypedDict, total=False):
    onto: Required[str]
    conflicts: list[str]
    # The conflict markers were committed.
    committed: bool
    failed: list[str]


class Rebased(TypedDict, total=False):
    base_ref: Required[str]
    remarks: Required[list[str]]
    base: str
    head: str
    trouble: RebaseTrouble


class VerifySkills(TypedDict):
    # The paths of the project's `verify-*` skills, by name.
    skills: dict[str, str]


class VerifySurvey(VerifySkills, total=False):
    # There is no manual check to make, and the checks pass on this commit. No agent is needed.
    passed: str


class VerifyFacts(VerifySkills):
    changes: int


class VerifyRuling(TypedDict):
    # There was no manual check and no change, and no check ran.
    idle: bool


class VerifyStatus(TypedDict):
    verified_commit: str | None
    reopened: int


REBASE: Action[RebaseArgs, Rebased] = Action("rebase")
FIND_SKILLS: Action[Nothing, VerifySurvey] = Action("find_verify_skills")
MEND_REBASE: Brief[RebaseTrouble, StepResult] = Brief("rebase")
VERIFY: Brief[VerifyFacts, StepResult] = Brief("verify")
VERIFY_CAP: Question[Attempts, Nothing] = Question("verify-cap", ("resume", "skip"))
REBASE_CAP: Question[Attempts, Nothing] = Question("rebase-cap", ("resume", "skip"))


def verified_commit(state: State) -> str:
    """The commit that a `verify` segment last passed unchanged, if any."""
    return next((kind.commit for kind in reversed(state.kinds(Verify)) if kind.commit), "")


def was_rebased(state: State) -> bool:
    return any(kind.has_rebased for kind in state.kinds(Verify))


def note_rebase(state: State, rebased: Rebased) -> None:
    head, base = rebased.get("head", ""), rebased.get("base", "")
    state.move_branch(PLAN_WORKSPACE, head, base, rebased["base_ref"])


class Verify(Kind):
    def start(self) -> None:
        self.up_to_date = self.passed = False
        # Whether the code has changed in this segment, by a rebase or by the implementer.
        self.has_new_code = self.has_rebased = False
        # What the last rebase left to the implementer, and whether that is still to be mended.
        self.trouble: RebaseTrouble = {"onto": ""}
        self.must_mend = False
        self.mendings = self.changes = 0
        self.remarks: list[str] = []
        # None until looked for.
        self.skills: dict[str, str] | None = None
        self.commit = ""

    def arrived(self, remotes: Mapping[str, str]) -> None:
        self.skills = None
        if self.must_mend and self.trouble.get("conflicts") and not self.trouble.get("committed"):
            # The rebase that stopped at them stayed behind, so it is made again.
            self.must_mend, self.progress.step(f"{self.id}.rebase").baseline = False, None
            self.trouble = {"onto": ""}

    def due(self) -> Due:
        if self.passed:
            return End(note=joined("\n", *self.remarks, self.progress.note))
        if self.must_mend:
            return self._mending()
        if self.state.worktree and not self.up_to_date:
            onto, conflicts = self.trouble["onto"], self.trouble.get("conflicts", [])
            args: RebaseArgs = {"onto": onto, "conflicts": conflicts, "recheck": True}
            return REBASE(args, "bringing the branch up to date with its base")
        if self.changes > REOPENINGS:
            text = (
                f"{self.id} was reopened {REOPENINGS} times and changed the code again, so "
                "the final code is not verified. Resume to go on verifying, or skip it."
            )
            return VERIFY_CAP(text, {"attempts": len(self.progress.attempts)})
        if self.skills is None:
            return FIND_SKILLS({}, "looking for the project's verify skills")
        facts: VerifyFacts = {"changes": self.changes, "skills": self.skills}
        return VERIFY(implementer_step(self.id, VERIFY.name), facts)

    def _mending(self) -> Due:
        if self.mendings <= self.segment.on_error.retries:
            return implementer_step(f"{self.id}.rebase", MEND_REBASE.name, self.trouble)
        text = (
            f"The rebase onto {self.trouble['onto'][:12]} is not finished after {self.mendings} "
            "attempts. Resume to try again, or finish it yourself in the worktree and then resume."
        )
        return REBASE_CAP(text, {"attempts": len(self.progress.attempts)})

    def acted(self, outcome: Outcome) -> None:
        if (found := FIND_SKILLS.result(outcome)) is not None:
            self.skills = found["skills"]
            if commit := found.get("passed"):
                self._pass_without_agent(commit)
        elif (rebased := REBASE.result(outcome)) is not None:
            note_rebase(self.state, rebased)
            self.remarks += rebased["remarks"]
            if "head" in rebased:
                self.has_new_code = self.has_rebased = True
            self.trouble = rebased.get("trouble") or {"onto": ""}
            self.must_mend = bool(self.trouble["onto"])
            self.up_to_date = not self.must_mend

    def is_rebasing(self) -> bool:
        return bool(self.trouble["onto"]) and not self.progress.finished

    @property
    def has_directions(self) -> bool:
        """Whether the plan or the user has said what to try."""
        segment = self.segment
        given = segment.instructions or segment.criteria or segment.references
        return bool(given or self.progress.replies)

    def _pass_without_agent(self, commit: str) -> None:
        progress = self.progress
        self.passed, self.commit, progress.note = True, commit, ""
        own_check = not all(map(self._passed_elsewhere, progress.checks))
        progress.was_idle = not (own_check or (self.has_new_code and progress.checks))
        ran = "" if progress.was_idle else "The checks passed on the final code."
        self.remarks.append(joined(" ", ran, _NOTHING_TO_TRY))
        if self.state.worktree:
            self.state.move_branch(PLAN_WORKSPACE, commit)

    def rule(self, attempt: Attempt) -> Facts:
        if not VERIFY.matches(attempt.ticket.step):
            return {}
        manual = VERIFY.result(attempt).get("evidence") or self.skills or self.segment.instructions
        ran = not all(each.reused for each in attempt.checks)
        # A check of its own is reused too, from the run before the step or from `shepherd check`.
        ran = ran or any(not self._passed_elsewhere(each) for each in attempt.checks)
        return VerifyRuling(idle=not (manual or ran or attempt.changed or self.has_new_code))

    def _passed_elsewhere(self, check: CheckRecord) -> bool:
        others = (each for each in self.state.attempts if each.ticket.segment != self.id)
        return any(each.run == check.run for attempt in others for each in attempt.checks)

    def step_done(self, attempt: Attempt) -> None:
        self.progress.was_idle = bool(attempt.ruling and attempt.ruling.get("idle"))
        self.has_new_code = self.has_new_code or bool(attempt.changed)
        if MEND_REBASE.matches(attempt.ticket.step):
            self.must_mend, self.mendings = False, self.mendings + 1
        elif attempt.changed:
            self.changes += 1
        else:
            self.passed, self.commit = True, attempt.commit
            self.remarks.append(self._how_verified(VERIFY.result(attempt).get("evidence", "")))

    def _how_verified(self, evidence: str | list[object]) -> str:
        if evidence:
            told = evidence if isinstance(evidence, str) else "; ".join(map(str, evidence))
            return f"The implementer's evidence: {told}"
        if self.skills:
            return f"The implementer was given the project's {', '.join(self.skills)}."
        return "" if self.segment.instructions else _NO_MANUAL_CHECK

    def answered(self, answer: Answer) -> None:
        self.must_mend, self.mendings, self.changes = False, 0, 0

    def status(self) -> VerifyStatus:
        return {"verified_commit": self.commit or None, "reopened": min(self.changes, REOPENINGS)}
