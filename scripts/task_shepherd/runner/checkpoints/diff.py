"""What a segment changed, from the journal, and its diff, from the stored checkpoints."""

from collections.abc import Iterable

from task_shepherd.engine.progress import SegmentProgress
from task_shepherd.engine.records import Attempt
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner import workdirs
from task_shepherd.runner.checkpoints.model import Change, Changes, new_files, old_files

# In place of a digest that the first release did not record.
UNKNOWN = "unknown"
LARGEST_SHOWN = 2**20
_MOST_SHOWN = 16 * 2**20


def require_segment(state: State, segment_id: str) -> None:
    if segment_id not in state.plan.segments:
        raise BadInput(f"The plan has no segment {segment_id}. `shepherd status` lists them.")


def segment_changes(state: State, segment_id: str, *, unfinished: bool = False) -> Changes:
    """The net of a segment's accepted work, by path from the checkout's root.

    With `unfinished`, also what a step that has not passed had changed when it was last judged.
    """
    return net(map(changes_in, standing_attempts(state.progress[segment_id], unfinished)))


def standing_attempts(progress: SegmentProgress, unfinished: bool = False) -> list[Attempt]:
    """One attempt for each go at a step: its last, which counts from where the first began."""
    attempts: list[Attempt] = []
    last: dict[str, Attempt] = {}
    for attempt in progress.attempts[progress.undone :]:
        if attempt.outcome == "done":
            last.pop(attempt.ticket.step.id, None)
            attempts.append(attempt)
        elif unfinished and attempt.outcome != "suspended":
            last[attempt.ticket.step.id] = attempt
    return sorted([*attempts, *last.values()], key=lambda each: each.closed_at)


def changes_in(attempt: Attempt) -> Changes:
    absent = "" if attempt.checkpoint else UNKNOWN
    return {p: Change(attempt.before.get(p, absent), new) for p, new in attempt.changed.items()}


def net(series: Iterable[Changes]) -> dict[str, Change]:
    """Successive changes as one, without the files that ended as they began."""
    found: dict[str, Change] = {}
    for changes in series:
        for path, change in changes.items():
            found[path] = Change(found.get(path, change).old, change.new)
    return {path: each for path, each in sorted(found.items()) if each.old != each.new}


def patch_of(plan: PlanDir, state: State, changes: Changes, *git_options: str) -> str:
    """The diff of these changes, as `--patch` unless other options are given.

    Files whose content is not stored are left out. Very large ones are only named, as binary
    ones are, and those past the limit of the whole diff are counted.
    """
    # Worktrees share the repository's objects, so the user's checkout has them all.
    home = plan.workdir(state.plan.workdir)
    if not changes or not home.is_dir():
        return ""
    checkpoints = workdirs.checkpoints_in(plan, state, home, rules=False)
    if not checkpoints.trees:
        return ""
    options = git_options or ("--patch",)
    if not any(each in ("--patch", "-p", "-u") or each.startswith("--unified") for each in options):
        return checkpoints.patch(old_files(changes), new_files(changes), *options)
    sizes = {"": 0} | checkpoints.trees.sizes(d for each in changes.values() for d in each)
    shown, notes, room, beyond = {}, [], _MOST_SHOWN, 0
    for path, change in changes.items():
        if change.old not in sizes or change.new not in sizes:
            continue
        old, new = sizes[change.old], sizes[change.new]
        if max(old, new) > LARGEST_SHOWN:
            notes.append(f"Too large to show: {path} ({old} bytes, then {new})")
        elif old + new > room:
            beyond += 1
        else:
            shown[path], room = change, room - old - new
    if beyond:
        notes.append(f"Files left out, since the diff is too long: {beyond}")
    patch = checkpoints.patch(old_files(shown), new_files(shown), *options)
    return "\n".join([patch, *notes] if patch else notes)
