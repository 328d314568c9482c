"""Replaying a plan's arrival on another machine: what moves, what lapses, and what is then due."""

from collections.abc import Mapping
from typing import Final, TypedDict

from task_shepherd.engine import steering, tickets
from task_shepherd.engine.due import Act, Due, Step
from task_shepherd.engine.events import Files, PlanArrived
from task_shepherd.engine.names import Action, Nothing, Setting
from task_shepherd.engine.progress import Baseline
from task_shepherd.engine.state import START, State

# Leave that the user of one machine gave, which the user of the next must give again.
AUTHORITY: Final = ("push-authority", "merge-authority", "allow-shell")


class SetUpHere(TypedDict):
    remarks: list[str]
    # By workspace: the files that differ from one machine to the next, and are nobody's work.
    files: dict[str, Files]


SET_UP_HERE: Action[Nothing, SetUpHere] = Action("set_up_here", needs_worktree=False)
HAS_ARRIVED: Setting[bool] = Setting("arrived", False)
# The tickets from before the last arrival, whose agents this machine cannot reach.
LEFT_BEHIND: Setting[frozenset[str]] = Setting("tickets-left-behind", frozenset())
# Until the worktrees are set up: `State.last_snapshots`, which would miss their copied files.
WAITING: Setting[Mapping[str, Baseline] | None] = Setting("arrived-snapshots", None)


def arrived(state: State, event: PlanArrived) -> None:
    for key, (root, workdir) in event.get("places", {}).items():
        state.workspaces[key] = state.workspaces[key]._replace(root=root, workdir=workdir)
    for ticket in state.tickets:
        # Its agent, and whatever that had not committed, stayed behind.
        steering.suspend(state, state.progress[ticket.segment])
    state.implementer = state.session = ""
    LEFT_BEHIND.put(state, frozenset(each.ticket.id for each in state.attempts))
    state.driver = None
    for key in AUTHORITY:
        state.settings.pop(key, None)
    # A sandbox that was asked for stays. Doing without one is each user's own choice.
    if event.get("sandbox"):
        state.settings["sandbox"] = True
    elif not state.settings.get("sandbox"):
        state.settings.pop("sandbox", None)
    HAS_ARRIVED.put(state, True)
    if state.workspaces:
        WAITING.put(state, {**(WAITING.get(state) or {}), **state.last_snapshots})
        state.last_snapshots = {}
    for segment_id in (START.id, *state.plan.segments):
        if state.progress[segment_id].begun:
            state.kind(segment_id).arrived(event.get("remotes", {}))


def needs_worktrees(due: Due) -> bool:
    """Requests and polls do not, so they are not kept waiting for `setup`."""
    if isinstance(due, Act):
        return due.needs_worktree and not (due.probe or due.not_before)
    return isinstance(due, Step)


def set_up(state: State, result: SetUpHere) -> None:
    state.last_snapshots = {**(WAITING.get(state) or {}), **state.last_snapshots}
    WAITING.put(state, None)
    for workspace, files in result["files"].items():
        tickets.accept_files(state, workspace, files)
        if last := state.last_snapshots.get(workspace):
            last.accepted.update(files)


def baselines(state: State) -> list[Baseline]:
    """Those that something is still to be judged against."""
    unfinished = (each for each in state.progress.values() if not each.finished)
    steps = (record.baseline for each in unfinished for record in each.steps.values())
    snapshots = (*state.last_snapshots.values(), *(WAITING.get(state) or {}).values())
    return [*filter(None, steps), *snapshots]
