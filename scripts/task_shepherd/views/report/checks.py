"""Which tree each check is evidence for, so that an earlier pass never reads as a final one."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from task_shepherd.briefs.remarks import counts_of
from task_shepherd.engine.due import PLAN_WORKSPACE
from task_shepherd.engine.events import StoredCheck, as_json
from task_shepherd.engine.records import Attempt, CheckRecord
from task_shepherd.engine.state import State
from task_shepherd.errors import ShepherdError
from task_shepherd.kinds.task.model.verify import Verify
from task_shepherd.runner import workdirs
from task_shepherd.runner.status import PlanStatus
from task_shepherd.text import counted, joined, one_line
from task_shepherd.views.log import check_outcome

_MOST_NAMED = 20


class PlacedCheck(NamedTuple):
    segment: str
    check: CheckRecord
    # The attempt that ended on the check's tree. None if none did, as after a merge.
    attempt: Attempt | None
    # Whether the command went the same way on the plan's last tree. None where that is not known.
    of_final_tree: bool | None

    def json(self) -> dict[str, object]:
        return {
            "segment": self.segment,
            **as_json(self.check, StoredCheck),
            "after": self.attempt.ticket.id if self.attempt else None,
            "head": (self.attempt.commit or None) if self.attempt else None,
            "of_final_tree": self.of_final_tree,
        }


def latest_checks(state: State) -> list[PlacedCheck]:
    """Every segment's latest checks. Undoing a segment drops its own."""
    final, placed = final_content(state), []
    for progress in (state.progress[each] for each in state.plan.segments):
        ended_on = {attempt.content: attempt for attempt in progress.attempts[progress.undone :]}
        for check in progress.checks:
            attempt = ended_on.get(check.tree)
            placed.append(PlacedCheck(progress.id, check, attempt, _holds(state, check, final)))
    return placed


def final_content(state: State) -> str:
    """The plan's files as the runner last saw them. Empty if it has not since they changed."""
    own = (each for each in state.attempts if each.ticket.step.workspace == PLAN_WORKSPACE)
    last = max((each for each in own if each.content), key=lambda e: e.closed_at, default=None)
    if last is None or last.outcome == "done":
        return state.last_content or _verified_content(state)
    # A step that did not pass has left its changes, unless they were undone or set aside.
    progress = state.progress[last.ticket.segment]
    gone = last in progress.attempts[: progress.undone] or (state.worktree and progress.leftovers)
    return state.last_content if gone else last.content


def _verified_content(state: State) -> str:
    """After a rebase, `verify` may have checked the last commit with no step of an agent's."""
    head = state.worktree and state.worktree.head
    verified = (kind for kind in state.kinds(Verify) if kind.passed and kind.commit == head)
    return next((check.tree for kind in verified for check in kind.progress.checks), "")


def _holds(state: State, check: CheckRecord, final: str) -> bool | None:
    if not final:
        return None
    results = state.passes if check.passed else state.failures
    return (check.run, final) in results


def check_lines(status: PlanStatus) -> list[str]:
    """A line for each command and outcome, with the tree that it was seen on."""
    placed: dict[tuple[str, str, str], PlacedCheck] = {}
    final = final_content(status.state)
    for each in latest_checks(status.state):
        key = _outcome(each), each.check.run, "" if each.check.passed else each.segment
        if key not in placed or _recency(each, final) >= _recency(placed[key], final):
            placed[key] = each
    tree = "the final tree" if status.name == "complete" else "the latest tree"
    if len(placed) <= _MOST_NAMED:
        return [_line(status, each, tree) for each in placed.values()]
    return list(_summary(list(placed.values()), tree))


def _outcome(placed: PlacedCheck) -> str:
    return check_outcome(placed.check._replace(reused=False))


def _recency(placed: PlacedCheck, final: str) -> tuple[bool, float]:
    """A check that ran after a rebase or a merge has no attempt, and so no time."""
    return placed.check.tree == final, placed.attempt.closed_at if placed.attempt else 0


def _line(status: PlanStatus, placed: PlacedCheck, tree: str) -> str:
    check, state = placed.check, status.state
    counts = counts_of(_since_the_start(state, check) if placed.of_final_tree else check)
    what = joined(
        " ",
        f"{_outcome(placed)}: `{one_line(check.run)}`",
        "" if check.passed else f"in {placed.segment}",
        counts and f"({counts})",
    )
    if placed.of_final_tree:
        return f"{what} on {tree}"
    place = f"{what} {_place(status, placed)}"
    if not check.passed or placed.of_final_tree is None:
        return place
    failed = (check.run, final_content(state)) in state.failures
    return f"{place}, {'but it fails' if failed else 'not run'} on {tree}"


def _since_the_start(state: State, check: CheckRecord) -> CheckRecord:
    """With its counts from before the first step that it judged, as the ship question has them."""
    accepted = (at for each in state.progress.values() for at in each.accepted_attempts)
    in_order = sorted(accepted, key=lambda each: each.closed_at)
    first = next((each for at in in_order for each in at.checks if each.run == check.run), check)
    return check._replace(counts_before=first.counts_before)


def _place(status: PlanStatus, placed: PlacedCheck) -> str:
    attempt = placed.attempt
    if attempt is None:
        return f"on the files with the digest {placed.check.tree[:12]}"
    if _is_committed(status, attempt):
        return f"on commit {attempt.commit[:12]}"
    return f"after {attempt.ticket.id}"


def _is_committed(status: PlanStatus, attempt: Attempt) -> bool:
    """Whether the attempt's commit holds all the files that it ended with."""
    if attempt.commit and attempt.outcome == "done" and attempt.ticket.step.committed:
        return True
    plan, state = status.plan, status.state
    home = plan.workdir(state.plan.workdir)
    if not (attempt.commit and attempt.checkpoint and home.is_dir()):
        return False
    try:
        checkpoints = workdirs.checkpoints_in(plan, state, home, rules=False)
        return not checkpoints.uncommitted(checkpoints.recall(attempt.checkpoint))
    except ShepherdError:
        return False


def _summary(placed: list[PlacedCheck], tree: str) -> Iterator[str]:
    counts = Counter((_outcome(each), bool(each.of_final_tree)) for each in placed)
    for (outcome, final), count in counts.items():
        where = f"on {tree}" if final else "at their own steps only"
        yield f"{outcome}: {counted(count, 'check')} {where}"
    yield "`report --json` gives the step and commit of each."
