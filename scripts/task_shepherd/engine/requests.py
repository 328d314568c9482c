"""Requests: everything that is asked of the user, and the wording of the engine's own."""

import json
from collections.abc import Sequence
from typing import NamedTuple, TypedDict

from task_shepherd.engine.due import Ask, Verb
from task_shepherd.engine.events import Files, StaleChoice
from task_shepherd.engine.guards import listed
from task_shepherd.engine.names import Nothing, Question
from task_shepherd.engine.progress import SegmentProgress
from task_shepherd.engine.records import Attempt, CheckRecord, Hold, HoldReason
from task_shepherd.engine.state import START, State
from task_shepherd.text import joined

STALE_CHOICES: Sequence[StaleChoice] = ("recheck", "redo")


class _Gate(TypedDict):
    gate: str


class _Needs(TypedDict):
    needs: Sequence[str]


class _Stale(TypedDict):
    segments: Sequence[str]


class StaleReading(TypedDict):
    choice: StaleChoice


class _Edit(TypedDict):
    # The digest of the edited plan.
    plan: str


class _InWorkspace(TypedDict):
    workspace: str


class _Protected(_InWorkspace):
    files: Files


GATE: Question[_Gate, Nothing] = Question("gate")
NEEDS: Question[_Needs, Nothing] = Question("needs", ("resume", "skip"))
STALE: Question[_Stale, StaleReading] = Question("stale", ("decide", "approve"), "recheck")
PLAN_EDIT: Question[_Edit, Nothing] = Question("plan-edit")
PROTECTED: Question[_Protected, Nothing] = Question("protected")
WORKTREE_GONE: Question[_InWorkspace, Nothing] = Question("worktree-gone", ("resume",))
# No command answers these. They go when their cause does.
PLAN_INVALID: Question[Nothing, Nothing] = Question("plan-invalid", ())
BUDGET: Question[Nothing, Nothing] = Question("budget", ())
POLICY: Question[Nothing, Nothing] = Question("policy", ())


class Request(NamedTuple):
    segment: str
    ask: Ask
    # Asked by the segment's kind, which then hears the answer.
    from_kind: bool = False
    # The plan has a task, so the user may also `revise` that.
    revisable: bool = False

    @property
    def id(self) -> str:
        from hashlib import sha256

        content = [self.segment, self.ask.reason, self.ask.text, self.ask.facts]
        digest = sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
        return f"{self.ask.reason}-{digest[:10]}"


def name_of(segment_id: str) -> str:
    """A segment as the user is told of it, who knows nothing of the hidden first one."""
    return "the plan" if segment_id == START.id else segment_id


def for_hold(progress: SegmentProgress, hold: Hold) -> Ask:
    verbs: list[Verb] = (
        ["resume"] if progress.id == START.id or progress.finished else ["resume", "skip"]
    )
    failing = any(not check.passed for check in progress.checks)
    strays = progress.attempts[-1].strays if progress.attempts else ()
    if (failing or strays) and (hold.reason == "failed" or hold.reason == "blocked"):
        verbs.append("waive")
    if hold.reason == "failed":
        last = progress.attempts[-1]
        text = f"{last.ticket.id} failed, and no retries are left.\n{why_failed(last)}"
    else:
        segment = name_of(progress.id)
        text = _HOLDS[hold.reason].format(segment=segment, step=hold.step, text=hold.text)
    if "waive" in verbs and any(map(is_discredited, progress.checks)):
        text += (
            "\nIf that is what the task asks, `waive` accepts it, as does `preapprove: [tests]`."
        )
    if strays and "waive" in verbs:
        text += f"\nIf you or someone else changed {listed(strays)}, `waive` accepts that."
    return Ask(hold.reason, text, verbs, {"attempts": len(progress.attempts)})


_HOLDS: dict[HoldReason, str] = {
    "blocked": "{step} is blocked:\n{text}",
    "question": "{step} asks:\n{text}",
    "declined": "The gate of {segment} was declined. Resuming asks it again.\n{text}",
    "action": "The runner could not go on with {segment}. Resuming tries again.\n{text}",
}


def for_needs(state: State, segment_id: str, unmet: Sequence[str]) -> Ask:
    needs = ", ".join(f"{need} ({state.progress[need].state})" for need in unmet)
    text = f"{segment_id} needs {needs}. Resuming runs it regardless."
    return NEEDS(text, {"needs": list(unmet)})


def for_stale(state: State) -> Ask:
    stale = [each for each in state.plan.segments if state.progress[each].stale == "ask"]
    text = (
        f"These segments are stale, since work that they rest on has changed: {', '.join(stale)}.\n"
        "`recheck` (or approving) runs their checks again, with any side effects, and redoes "
        "those that fail. `redo` gives each to an agent again."
    )
    return STALE(text, {"segments": stale})


def why_failed(attempt: Attempt) -> str:
    failed = [describe_failure(check) for check in attempt.checks if not check.passed]
    said = [attempt.note or "The agent gave no reason."] if attempt.outcome == "error" else []
    return "\n".join([*said, *failed, *attempt.violations])


def describe_failure(check: CheckRecord) -> str:
    """How a check failed, and on a further line its likely cause if there is one."""
    if is_discredited(check):
        how = "exited 0" if check.exit_code == 0 else "has only known failures"
        return f"Check {how}, but {check.objection}: {check.run}"
    return joined("\n", _how_it_failed(check), check.objection)


def is_discredited(check: CheckRecord) -> bool:
    """Whether it would have passed, but for what became of its tests."""
    return not check.passed and (check.exit_code == 0 or check.known_failures)


def _how_it_failed(check: CheckRecord) -> str:
    if check.outcome == "timed out":
        return f"Check timed out after {check.seconds:.0f} s: {check.run}"
    why = _EXIT_CODES.get(check.exit_code or 0, "")
    return f"Check failed with exit {check.exit_code}{why}: {check.run}"


_EXIT_CODES = {
    126: " (not executable)",
    127: " (command not found)",
    141: " (SIGPIPE: a reader such as `head` or `grep -q` closed a pipe early, "
    "which fails under pipefail)",
}
