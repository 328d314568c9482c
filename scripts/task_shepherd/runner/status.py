"""Where a plan stands: the journal's agenda, together with what the runner can see around it."""

import time
from typing import Literal, NamedTuple

from task_shepherd.engine import agenda, order
from task_shepherd.engine.agenda import AgendaItem
from task_shepherd.engine.branch import is_task
from task_shepherd.engine.due import Act, Ask, Step
from task_shepherd.engine.requests import POLICY, Request
from task_shepherd.engine.state import State
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner import workdirs
from task_shepherd.runner.activity import Activity, activities
from task_shepherd.runner.plan_edits import pending_edit


class PlanStatus(NamedTuple):
    plan: PlanDir
    state: State
    # The last event that it takes account of. The store goes on changing `state`.
    seq: int
    # Open or ready to begin, by segment. The open ones come first.
    steps: dict[str, Step]
    # Due now, and due later.
    acts: dict[str, Act]
    later: dict[str, Act]
    # What goes on beside an open request.
    meanwhile: dict[str, Act]
    requests: list[Request]
    # Checks and actions that some process is running now.
    activities: list[Activity]

    @property
    def name(self) -> Literal["ready", "blocked", "waiting", "complete"]:
        if self.steps or self.acts:
            return "ready"
        if self.requests and not self.activities:
            first = self.requests[0]
            return "blocked" if first.ask.blocks or first.id in self.state.declined else "waiting"
        return "waiting" if self.activities or self.later else "complete"

    @property
    def reason(self) -> str:
        """Why it is blocked or waiting."""
        if self.activities:
            return self.activities[0].reason
        return self.requests[0].ask.reason if self.requests else "outside"

    @property
    def outcome(self) -> Literal["passed", "partial"]:
        return agenda.outcome(self.state)

    @property
    def wake_at(self) -> float | None:
        acts = (*self.later.values(), *self.meanwhile.values())
        return min((act.not_before for act in acts if not act.probe), default=None)

    def side_by_side(self) -> dict[str, Step]:
        """The steps that may all run at once."""
        return {each: self.steps[each] for each in order.together(self.state, self.steps)}

    def ticket_id(self, segment: str) -> str:
        """Of the open ticket, or of the one that beginning would open."""
        progress, step = self.state.progress[segment], self.steps[segment]
        return (
            progress.ticket.id
            if progress.ticket
            else f"{step.id}@{progress.step(step.id).attempts + 1}"
        )


def read_status(
    plan: PlanDir, state: State, now: float | None = None, just_seen: str | None = None
) -> PlanStatus:
    """Work out where the plan stands. It records nothing.

    The workspace `just_seen` is taken to be as last recorded. Never act on such a status.
    """
    now = now or time.time()
    found = PlanStatus(plan, state, state.seq, {}, {}, {}, {}, [], activities(plan))
    busy = {activity.segment for activity in found.activities}
    items = [item for item in agenda.agenda(state) if item.segment not in busy]
    held = _lost_worktrees(plan, state, items) or _protected_changes(plan, state, items, just_seen)
    found.requests.extend({repr(each.ask): each for each in held.values()}.values())
    for segment, due, from_kind in items:
        if isinstance(due, Ask):
            found.requests.append(Request(segment, due, from_kind, is_task(state)))
            if due.meanwhile:
                found.meanwhile[segment] = due.meanwhile
        elif isinstance(due, Step) and segment not in held:
            found.steps[segment] = due
        elif isinstance(due, Act) and segment not in held:
            (found.later if due.not_before > now else found.acts)[segment] = due
    _apply_policy(found)
    edit = pending_edit(plan, state)
    if edit and edit.request:
        requests = [edit.request, *found.requests]
        return found._replace(steps={}, acts={}, later={}, meanwhile={}, requests=requests)
    return found


def _lost_worktrees(plan: PlanDir, state: State, items: list[AgendaItem]) -> dict[str, Request]:
    if not state.workspaces:
        return {}
    from task_shepherd.runner.worktrees.lost import request_for

    return {item.segment: lost for item in items if (lost := request_for(plan, state, item))}


def _protected_changes(
    plan: PlanDir, state: State, items: list[AgendaItem], just_seen: str | None
) -> dict[str, Request]:
    if not state.last_snapshots:
        return {}
    from task_shepherd.runner.protected_files import ProtectedFiles

    files = ProtectedFiles(plan, state, just_seen)
    return {item.segment: request for item in items if (request := files.request(item))}


def _apply_policy(found: PlanStatus) -> None:
    state = found.state
    starts = [segment for segment in found.steps if not state.progress[segment].ticket]
    if not (starts and (state.plan.policy_ref or state.plan.checkpoint_ref)):
        return
    from task_shepherd.runner.policy_gate import policy_refusal

    if refusal := policy_refusal(state.plan, workdirs.workdir_of(found.plan, state, "")):
        found.requests.append(Request(starts[0], POLICY(refusal, {})))
        for segment in starts:
            del found.steps[segment]
