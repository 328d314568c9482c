"""The actions that belong to no kind: when each is due, and what its outcome does to the state."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict

from task_shepherd.engine import arrival, items, stack, steering
from task_shepherd.engine.due import PLAN_WORKSPACE, Act, Step
from task_shepherd.engine.events import Files, StoredCheck
from task_shepherd.engine.names import Action, Nothing, Setting
from task_shepherd.engine.progress import Baseline, SegmentProgress
from task_shepherd.engine.records import CheckRecord, Outcome, Reply
from task_shepherd.engine.state import START, State
from task_shepherd.plan.model import Check
from task_shepherd.text import joined


class Rechecked(TypedDict):
    passed: bool


class StepChecks(TypedDict):
    step: str
    workspace: str


class StartResults(TypedDict):
    checks: Sequence[StoredCheck]


class Leftovers(TypedDict):
    # The checkpoint that the abandoned step began on, and whether it was meant to commit.
    start: str
    committed: bool


class SetAside(TypedDict, total=False):
    # What the user is told. Empty if nothing was left.
    text: str
    # Where the branch is now, if it was moved.
    head: str
    # The changes that stay where they are.
    changed: Files


class CarriedOver(TypedDict, total=False):
    # The files that were brought back, and the checkpoint from before that. Absent if none were.
    files: list[str]
    start: str


class Broken(TypedDict):
    segment: str
    text: str


class FinalResults(TypedDict):
    broken: Sequence[Broken]


class Recipe(TypedDict):
    copy: list[str]
    setup: list[str]


class SetUp(TypedDict):
    remarks: list[str]
    # How long it took. Absent where there is no `setup`.
    seconds: NotRequired[float]


# The plan's `copy` and `setup` as they were last carried out, and the time that they have taken.
APPLIED_RECIPE: Setting[Recipe | None] = Setting("applied-recipe", None)
SETUP_TIME: Setting[float] = Setting("setup-time", 0)

SET_UP_AGAIN: Action[Recipe, SetUp] = Action("set_up_again", needs_worktree=False)
BRING_BACK: Action[Nothing, SetUp] = Action("bring_worktree_back", needs_worktree=False)
RECHECK: Action[Nothing, Rechecked] = Action("recheck")
CHECK_START: Action[StepChecks, StartResults] = Action("check_start")
SET_ASIDE: Action[Leftovers, SetAside] = Action("set_aside", needs_worktree=False)
CHECK_FINAL: Action[Nothing, FinalResults] = Action("check_final")
CARRY_OVER: Action[StepChecks, CarriedOver] = Action("carry_over")
NAMES = {
    each.name for each in (RECHECK, CHECK_START, SET_ASIDE, CHECK_FINAL, SET_UP_AGAIN, CARRY_OVER)
} | {arrival.SET_UP_HERE.name, BRING_BACK.name}


def before_step(state: State, segment_id: str, step: Step) -> Step:
    """The step, to be preceded by its checks at the start and its share of a failed batch."""
    progress = state.progress[segment_id]
    if step.prepare or not step.writes or progress.step(step.id).baseline:
        return step
    args = StepChecks(step=step.id, workspace=step.workspace)
    if progress.checked_start != step.id and checks_at_start(state, segment_id, step):
        return step._replace(prepare=CHECK_START(args, f"running the checks before {step.id}"))
    if progress.batch and progress.carried is None:
        return step._replace(prepare=CARRY_OVER(args, f"checking what was done for {step.id}"))
    return step


def checks_at_start(state: State, segment_id: str, step: Step) -> list[Check]:
    proves = state.plan.proves(state.segment(segment_id))
    return [each for each in state.kind(segment_id).checks(step) if proves or each.known_failures]


def due(state: State, workable: Sequence[str]) -> tuple[str, Act] | None:
    """What must be done before any segment goes on, with the segment that it is recorded under."""
    if state.leftovers:
        segment_id, start, committed = state.leftovers
        args = Leftovers(start=start, committed=committed)
        return segment_id, SET_ASIDE(args, f"looking at what {segment_id} left")
    if workable and stack.NEEDS_WORKTREE.get(state):
        return START.id, BRING_BACK({}, "getting the worktree ready again")
    if workable and (recipe := _edited_recipe(state)):
        return START.id, SET_UP_AGAIN(recipe, "setting the worktree up as the edited plan says")
    if not state.unchecked_work or not all(state.traits(each).concludes for each in workable):
        return None
    if state.tickets or all(_has_passed(state, check) for check in lasting_checks(state)):
        return None
    return START.id, CHECK_FINAL({}, "running every segment's checks on the final tree")


def _edited_recipe(state: State) -> Recipe | None:
    setup = state.plan.worktree
    if not (setup and state.worktree and state.finished(START.id)):
        return None
    recipe = Recipe(copy=list(setup.copy), setup=list(setup.setup))
    return None if APPLIED_RECIPE.get(state) in (None, recipe) else recipe


def note_setup(state: State, recipe: Recipe, result: SetUp) -> None:
    APPLIED_RECIPE.put(state, recipe)
    add_setup_time(state, result)


def add_setup_time(state: State, result: SetUp) -> None:
    SETUP_TIME.put(state, SETUP_TIME.get(state) + result.get("seconds", 0))


def lasting_checks(state: State) -> dict[Check, str]:
    """The checks that must still hold on the final tree, each with the last segment that has it."""
    return {
        check: segment.id
        for segment in state.plan.segments.values()
        if state.plan.proves(segment) and state.traits(segment.id).authors
        if (progress := state.progress[segment.id]).state == "done" and not progress.imported
        for check in state.kind(segment.id).checks(Step(segment.id, writes=not segment.read_only))
        if not check.this_step_only
        if not any(each.waived and each.run == check.run for each in progress.checks)
    }


def _has_passed(state: State, check: Check) -> bool:
    return (check.run, state.last_content) in state.passes


def acted(state: State, progress: SegmentProgress, outcome: Outcome) -> bool:
    """Apply an outcome. False if it is of none of these actions, and so is the kind's."""
    if (rechecked := RECHECK.result(outcome)) is not None:
        progress.stale = None
        if not rechecked["passed"]:
            steering.redo(state, progress.id)
    elif (results := CHECK_START.result(outcome)) is not None:
        progress.checked_start = CHECK_START.args(outcome)["step"]
        progress.start_checks = tuple(CheckRecord(**check) for check in results["checks"])
        for check in progress.start_checks:
            state.note_result(check)
    elif (set_up := SET_UP_AGAIN.result(outcome)) is not None:
        note_setup(state, SET_UP_AGAIN.args(outcome), set_up)
        progress.note = joined(
            "\n", *dict.fromkeys([*progress.note.split("\n"), *set_up["remarks"]])
        )
    elif (back := BRING_BACK.result(outcome)) is not None:
        stack.NEEDS_WORKTREE.put(state, False)
        add_setup_time(state, back)
    elif (here := arrival.SET_UP_HERE.result(outcome)) is not None:
        arrival.set_up(state, here)
    elif (aside := SET_ASIDE.result(outcome)) is not None:
        _set_aside(state, progress, aside)
    elif (carried := CARRY_OVER.result(outcome)) is not None:
        _carry_over(state, progress, CARRY_OVER.args(outcome), carried)
    elif (final := CHECK_FINAL.result(outcome)) is not None:
        state.unchecked_work = False
        for broken in final["broken"]:
            _mend_or_fail(state, state.progress[broken["segment"]], broken["text"])
    else:
        return False
    return True


def _set_aside(state: State, progress: SegmentProgress, aside: SetAside) -> None:
    state.leftovers = None
    if text := aside.get("text"):
        progress.leftovers, progress.note = text, joined("\n", progress.note, text)
    if state.worktree:
        state.move_branch(PLAN_WORKSPACE, aside.get("head", ""))
    if not aside.get("changed"):
        progress.cleared = len(progress.attempts)
    items.split_failed_batches(state)


def _carry_over(
    state: State, progress: SegmentProgress, step: StepChecks, carried: CarriedOver
) -> None:
    progress.carried = carried.get("files", [])
    if progress.carried:
        # The files count as this step's work, so its guards judge them and its commit has them.
        state.forget_snapshot(step["workspace"])
        state.judge_from(progress.id, step["step"], Baseline(step["workspace"], carried["start"]))


def _mend_or_fail(state: State, progress: SegmentProgress, text: str) -> None:
    """Give a segment whose check has broken one chance to mend it. After that it has failed."""
    if progress.broke:
        progress.state, progress.note, progress.ended_seq = "failed", text, state.seq
        return
    progress.broke = True
    advice = (
        "Mend that and keep the later work. If that work rightly outdated the check, close with "
        "`--status blocked` and say so."
    )
    steering.reopen(state, Reply(progress.id, "runner", f"{text}\n{advice}"), later="recheck")
