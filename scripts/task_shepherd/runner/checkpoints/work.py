"""The work that segments have standing in their workdirs, step by step, open steps included."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, cast

from task_shepherd.engine import chores
from task_shepherd.engine.due import PLAN_WORKSPACE, Facts
from task_shepherd.engine.events import Event, Files
from task_shepherd.engine.progress import SegmentProgress
from task_shepherd.engine.records import Attempt, Ticket
from task_shepherd.engine.state import State
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner import workdirs
from task_shepherd.runner.checkpoints.diff import changes_in, standing_attempts
from task_shepherd.runner.checkpoints.model import Change, Changes
from task_shepherd.runner.checkpoints.store import Checkpoints
from task_shepherd.runner.judge import Judge
from task_shepherd.system.git import refs, reverting
from task_shepherd.system.git.errors import GitFailed


class Left(chores.SetAside, total=False):
    """What `set_aside` found."""

    # The ref that keeps what was set aside.
    saved: str
    # The step's changes that are still there, as in an attempt.
    before: Files
    changed: Files


class Span(NamedTuple):
    """HEAD as a ticket opened and as it closed."""

    start: str
    end: str


class StepWork(NamedTuple):
    """What one go at a step changed, or one merge brought."""

    ticket: Ticket
    workspace: str
    at: float
    changes: Changes
    spans: Sequence[Span] = ()
    accepted: bool = True
    # The changes that a guard forbids, which in the user's checkout may be someone else's.
    strays: Sequence[str] = ()
    # False where the first release kept no account of the changes.
    recorded: bool = True

    @property
    def segment(self) -> str:
        return self.ticket.segment

    @property
    def resolves_conflicts(self) -> bool:
        """Its changes count from conflict markers, which nobody wants back."""
        return bool(self.ticket.step.facts.get("conflicts"))


def unfinished_ticket(progress: SegmentProgress) -> Ticket | None:
    """The open ticket, or the last one of a step that has begun and not passed."""
    last = progress.attempts[-1] if len(progress.attempts) > progress.undone else None
    ticket = progress.ticket or (last.ticket if last and last.outcome != "done" else None)
    return ticket if ticket and progress.step(ticket.step.id).baseline else None


def unfinished_work(plan: PlanDir, state: State, segment_id: str) -> StepWork | None:
    """What a step that has not passed has changed: by now, or if it has stopped, by then."""
    progress = state.progress[segment_id]
    if (ticket := unfinished_ticket(progress)) is None:
        return None
    workspace, last = ticket.step.workspace, None if progress.ticket else progress.attempts[-1]
    workdir = workdirs.workdir_of(plan, state, workspace)
    if not workdir.is_dir():
        return None
    # A refused agent goes on mending, and in a worktree it is alone.
    mending = workspace in state.workspaces and not progress.hold
    spans = _spans(state, progress, ticket, refs.head(workdir), to_head=mending)
    if last and last.checkpoint and not mending:
        return StepWork(
            ticket, workspace, last.closed_at, changes_in(last), spans, False, last.strays
        )
    verdict = Judge(plan, state, ticket).verdict([])
    at = last.closed_at if last else float("inf")
    return StepWork(ticket, workspace, at, verdict.changes, spans, False, verdict.strays)


def _spans(
    state: State, progress: SegmentProgress, ticket: Ticket, head: str, *, to_head: bool = False
) -> list[Span]:
    """Those of the tickets in this one's go at its step, where HEAD moved."""
    spans: list[Span] = []
    for attempt in progress.attempts[progress.undone :]:
        if attempt.ticket.step.id != ticket.step.id or attempt.ticket.attempt > ticket.attempt:
            continue
        unknown = attempt.outcome == "suspended" or (
            to_head and attempt.outcome != "done" and attempt.ticket.id == ticket.id
        )
        end = _next_head(state, attempt, head) if unknown else attempt.commit
        spans.append(Span(attempt.ticket.commit, end))
        if attempt.outcome == "done" and attempt.ticket.id != ticket.id:
            spans = []
    if progress.ticket is ticket:
        spans.append(Span(ticket.commit, head))
    return [span for span in spans if span.start and span.end and span.start != span.end]


def _next_head(state: State, attempt: Attempt, head: str) -> str:
    """HEAD when the next ticket opened in the same workdir, or else now."""
    later = [
        ticket
        for ticket in (*(each.ticket for each in state.attempts), *state.tickets)
        if ticket.step.workspace == attempt.ticket.step.workspace
        if ticket.begun_at >= attempt.closed_at and ticket.id != attempt.ticket.id
    ]
    return min(later, key=lambda each: each.begun_at).commit if later else head


def committed(checkpoints: Checkpoints, span: Span) -> Changes:
    """What a span's commits changed. Empty if git no longer has them."""
    with suppress(GitFailed):
        return checkpoints.changes(*map(checkpoints.of_commit, span))
    return {}


class History:
    """Reads the segments' work from a plan's state and events."""

    def __init__(self, plan: PlanDir, state: State, events: Iterable[Event]) -> None:
        self._plan, self._state = plan, state
        home: Path = plan.workdir(state.plan.workdir)
        # Worktrees share the repository's objects, so these serve for all of them.
        self.checkpoints = workdirs.checkpoints_in(plan, state, home, rules=False)
        # By segment and action: when each ended since the segment was last undone, and its result.
        self._results: dict[str, dict[str, list[tuple[float, Facts]]]] = {}
        for event in events:
            if event["type"] == "action_ended" and not event.get("error"):
                results = self._results.setdefault(event["segment"], {})
                results.setdefault(event["name"], []).append((event["at"], event.get("data", {})))
            elif event["type"] == "work_undone":
                for segment_id in event["segments"]:
                    self._results.pop(segment_id, None)

    def work_of(self, segment_ids: Iterable[str]) -> list[StepWork]:
        """Oldest first."""
        found = (work for each in segment_ids for work in self._of(self._state.progress[each]))
        return sorted(found, key=lambda work: work.at)

    def _of(self, progress: SegmentProgress) -> Iterator[StepWork]:
        results = self._results.get(progress.id, {})
        steps = [self._closed(progress, each) for each in standing_attempts(progress)]
        if work := unfinished_work(self._plan, self._state, progress.id):
            steps.append(work)
        elif (ticket := progress.ticket) and not progress.step(ticket.step.id).baseline:
            at, writes = ticket.begun_at, ticket.step.writes
            steps.append(StepWork(ticket, ticket.step.workspace, at, {}, recorded=not writes))
        elif progress.state in ("skipped", "failed") and chores.SET_ASIDE.name not in results:
            given_up = (a for a in standing_attempts(progress, True) if a.outcome != "done")
            steps += [self._closed(progress, each) for each in given_up]
        for at, data in results.get(chores.SET_ASIDE.name, ()):
            yield from self._left(progress, at, cast(Left, data))
        for at, data in results.get("merge", ()):
            merging = [each for each in steps if each.at <= at]
            if (head := data.get("head")) and merging:
                steps = [each for each in steps if each.at > at]
                yield self._merged(merging, at, str(head))
        yield from steps

    def _closed(self, progress: SegmentProgress, attempt: Attempt) -> StepWork:
        ticket, changes, recorded = attempt.ticket, changes_in(attempt), True
        spans = _spans(self._state, progress, ticket, attempt.commit)
        if not attempt.checkpoint:
            # The first release stored no content, but commits have theirs.
            whole = (
                committed(self.checkpoints, Span(spans[0].start, spans[-1].end)) if spans else {}
            )
            changes = {p: whole.get(p, each) for p, each in changes.items()} or whole
            recorded = bool(changes or self._state.workspaces or not ticket.step.writes)
        workspace, done = ticket.step.workspace, attempt.outcome == "done"
        return StepWork(
            ticket, workspace, attempt.closed_at, changes, spans, done, attempt.strays, recorded
        )

    def _left(self, progress: SegmentProgress, at: float, left: Left) -> Iterator[StepWork]:
        changed: Mapping[str, str] = left.get("changed", {})
        if changed:
            last = next(each for each in reversed(progress.attempts) if each.closed_at <= at)
            changes = {p: Change(left.get("before", {}).get(p, ""), d) for p, d in changed.items()}
            head = refs.head(workdirs.workdir_of(self._plan, self._state))
            spans = _spans(self._state, progress, last.ticket, head)
            yield StepWork(last.ticket, PLAN_WORKSPACE, at, changes, spans, False, last.strays)

    def _merged(self, steps: Sequence[StepWork], at: float, head: str) -> StepWork:
        """Parallel work as the plan's branch received it, with any conflicts resolved."""
        spans = [span for each in steps for span in each.spans]
        changes: Changes = {}
        if spans:
            tip = reverting.merged_into(self.checkpoints.root, spans[0].start, head)
            changes = committed(self.checkpoints, Span(tip, head))
        return StepWork(steps[0].ticket, PLAN_WORKSPACE, at, changes, spans)
