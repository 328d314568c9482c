"""What a skipped or failed segment left: set aside in a worktree or for an item, else named."""

from collections.abc import Sequence

from task_shepherd.engine import chores, fold, guards
from task_shepherd.engine.due import PLAN_WORKSPACE
from task_shepherd.engine.events import Event
from task_shepherd.engine.state import State
from task_shepherd.runner import workdirs
from task_shepherd.runner.actions import ActionContext
from task_shepherd.runner.checkpoints import replacing
from task_shepherd.runner.checkpoints.model import Change, Changes, new_files, old_files
from task_shepherd.runner.checkpoints.removal import Removal, is_off_branch, own_commits
from task_shepherd.runner.checkpoints.store import Checkpoints
from task_shepherd.runner.checkpoints.work import Left, Span, StepWork, committed, unfinished_work
from task_shepherd.runner.commands import command
from task_shepherd.system.git import reverting
from task_shepherd.text import joined


def set_aside(context: ActionContext, args: chores.Leftovers) -> Left:
    plan, state, segment = context.plan, context.state, context.segment.id
    workdir = workdirs.workdir_of(plan, state)
    if not workdir.is_dir():
        return {}
    checkpoints = workdirs.checkpoints_in(plan, state, workdir, rules=False)
    if not checkpoints.checkout:
        return {}
    events = context.store.events()
    replacing.roll_back(checkpoints, events)
    root = checkpoints.root
    if state.worktree and (
        operation := reverting.unfinished_operation(checkpoints.checkout.git_dir, root)
    ):
        return _give_up(checkpoints, operation)
    work = unfinished_work(plan, _state_before(events, state.progress[segment].ended_seq), segment)
    if work is None or not work.changes:
        return {}
    # What an item left could fail the checks of all the others.
    if state.worktree or context.segment.item_of:
        return _take_out(checkpoints, work)
    there = checkpoints.digests(checkpoints.take(), work.changes)
    left = {path: each for path, each in work.changes.items() if there[path] != each.old}
    text = (
        f"Its unfinished changes are still there: {guards.listed(list(left))}. "
        f"To see them: {command('diff', plan, segment)}"
    )
    return _staying(left, text) if left else {}


def _state_before(events: Sequence[Event], seq: int) -> State:
    """The state that still knew whose each change was, which a segment's ending forgets."""
    state = State()
    for event in events[: seq - 1]:
        fold.apply(state, event)
    return state


def _staying(changes: Changes, text: str) -> Left:
    before = {path: old for path, old in old_files(changes).items() if old}
    return {"text": text, "before": before, "changed": new_files(changes)}


def _give_up(checkpoints: Checkpoints, operation: str) -> Left:
    """No later step could work in the middle of a merge or rebase."""
    now = checkpoints.take()
    saved = replacing.reverter(checkpoints).record(now.tree, now.head, f"An unfinished {operation}")
    ref = checkpoints.keep_tree(saved, "set-aside")
    reverting.abandon(checkpoints.root, operation)
    text = (
        f"Its unfinished {operation} was given up. The worktree's files, with anyone's edits, "
        f"are kept as they were. To see them: git show {ref}"
    )
    return {"text": text, "saved": ref, "head": checkpoints.take().head}


def _take_out(checkpoints: Checkpoints, work: StepWork) -> Left:
    whole, now, remarks = work.changes, checkpoints.take(), []
    in_head = checkpoints.digests(checkpoints.of_commit(now.head), whole)
    # What others have committed since, they have taken over.
    last = work.spans[-1].end if work.spans else work.ticket.commit
    staying = set(committed(checkpoints, Span(last, now.head))) & whole.keys()
    if work.spans and (_is_pushed(checkpoints, work) or is_off_branch(checkpoints, PLAN_WORKSPACE)):
        staying |= {p for span in work.spans for p in committed(checkpoints, span) if p in whole}
        work = work._replace(spans=[])

    def without(paths: set[str]) -> StepWork:
        """Of those files, only what is not committed comes out."""
        there = checkpoints.digests(now, paths)
        loose = {p: Change(in_head[p], there[p]) for p in paths if there[p] == whole[p].new}
        return work._replace(changes={p: c for p, c in whole.items() if p not in paths} | loose)

    work = without(staying)
    removal = Removal(checkpoints, PLAN_WORKSPACE, [work])
    if mixed := sorted(removal.conflicts):
        there = checkpoints.digests(now, mixed)
        entire = {path: Change(work.changes[path].old, there[path]) for path in mixed}
        work = work._replace(changes={**work.changes, **entire})
        removal = Removal(checkpoints, PLAN_WORKSPACE, [work])
    if removal.conflicts:
        staying |= removal.conflicts
        rest = {path: each for path, each in work.changes.items() if path not in removal.conflicts}
        removal = Removal(checkpoints, PLAN_WORKSPACE, [work._replace(changes=rest)])
    replacement = removal.replacement(
        f"Revert the unfinished work of segment {work.segment} of the plan {checkpoints.plan.name}"
    )
    left: Left = {}
    if any(replacement):
        kept = replacing.keep(checkpoints, removal.now, replacement.files, "set-aside")
        replacing.note_intent(checkpoints, replacement, kept.ref)
        replacing.replace(checkpoints, replacement, kept.ref)
        left = {"saved": kept.ref, "head": replacement.head.new if replacement.head else ""}
        paths = guards.listed(sorted({*replacement.files, *removal.in_head}))
        remarks.append(f"Its unfinished changes were set aside, under {kept.ref}: {paths}.")
        if mixed := [path for path in mixed if path in replacement.files]:
            remarks.append(f"Later edits to the same lines went with them: {guards.listed(mixed)}.")
        remarks += [f"To get them back: {kept.command}"] if kept.command else []
    if staying:
        paths = guards.listed(sorted(staying))
        remarks.append(f"Still on the branch, since pushed or built on by others: {paths}.")
    if removal.unstored:
        paths = guards.listed(removal.unstored)
        remarks.append(f"Still in the worktree, since no checkpoint can hold them: {paths}.")
    stays = {p: Change(whole[p].old, in_head[p]) for p in staying if whole[p].old != in_head[p]}
    return {**_staying(stays, joined("\n", *remarks)), **left}


def _is_pushed(checkpoints: Checkpoints, work: StepWork) -> bool:
    root, own = checkpoints.root, own_commits(checkpoints, [work])
    start, end = work.spans[0].start, work.spans[-1].end
    pushed = reverting.commit_marks(root, end, start) - reverting.commit_marks(
        root, end, start, unpushed=True
    )
    return bool(own & pushed)
