"""The worktrees, branches, checkpoints and logs of one plan, and why any of them must stay."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from task_shepherd.engine.records import Workspace
from task_shepherd.engine.state import State
from task_shepherd.errors import ShepherdError
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.checkpoints.diff import changes_in, net, standing_attempts
from task_shepherd.runner.gc.merged import Repository
from task_shepherd.runner.worktrees.unsaved_work import unsaved_files
from task_shepherd.system.files import file_name
from task_shepherd.system.git import holders, refs, reverting, worktrees
from task_shepherd.system.git.files import hidden_from_status
from task_shepherd.text import counted, first_of

# Not all of `.run/`: `put-back` holds the only copies of files, and locks are never deleted.
_LOGS = ("logs", "transcripts", "briefs")
_CHECKPOINT = re.compile(r"refs/task-shepherd/[^/]+/(checkpoints/[0-9a-f]+|[0-9a-f]{40,64})")
_SET_ASIDE = re.compile(r"refs/task-shepherd/[^/]+/(?:set-aside|undone|restored|pulled)/([\da-f]+)")
_MOST_NAMED = 3


class Remnant(NamedTuple):
    kind: Literal["worktree", "branch", "checkpoints", "set aside", "logs"]
    name: str
    size: int
    # Why it stays. Empty for one that can go.
    kept: str = ""
    # What removing it removes: a worktree, refs with what they point at, or folders.
    workspace: Workspace | None = None
    refs: Mapping[str, str] = {}
    folders: tuple[Path, ...] = ()


def earlier_names(plan: PlanDir) -> set[str]:
    """The archives number a name that they have already."""
    return {plan.name, re.sub(r"-\d+$", "", plan.name)}


def checkpoint_refs(plan: PlanDir, state: State, repository: Repository) -> dict[str, str]:
    """Plans of one name share a place for refs, so only those that the journal knows count."""
    known = {each for tree in state.trees.values() for each in (tree.git, tree.head)}
    known |= {attempt.commit for attempt in state.attempts}
    found = _refs_named_after(plan, repository)
    return {ref: at for ref, at in found if at in known and _CHECKPOINT.fullmatch(ref)}


def _refs_named_after(plan: PlanDir, repository: Repository) -> Iterator[tuple[str, str]]:
    for name in sorted(earlier_names(plan)):
        yield from repository.own_refs.get(file_name(name), {}).items()


def worktree(state: State, workspace: Workspace, repository: Repository) -> Iterator[Remnant]:
    root = Path(workspace.root)
    if root.exists():
        try:
            kept = _why_worktree_stays(state, workspace, repository)
        except ShepherdError as error:
            kept = str(error)
        yield Remnant("worktree", workspace.root, _disk_use([root]), kept, workspace)


def _why_worktree_stays(state: State, workspace: Workspace, repository: Repository) -> str:
    root = Path(workspace.root)
    if unsaved := unsaved_files(repository.checkout, state, workspace):
        return f"It alone holds: {', '.join(first_of(list(unsaved), _MOST_NAMED))}."
    if Path.cwd().is_relative_to(root):
        return "You are in it."
    if worktrees.is_gone(workspace):
        return ""
    admin = worktrees.reach(repository.checkout, workspace)
    if (admin / "locked").exists():
        return "It is locked with `git worktree lock`."
    if operation := reverting.unfinished_operation(admin, root):
        return f"A {operation} is under way in it."
    if hidden := sorted(path for path in hidden_from_status(root) if (root / path).exists()):
        return f"git was told to overlook edits to: {', '.join(first_of(hidden, _MOST_NAMED))}."
    if not holders.local_holders(root, refs.head(root)):
        return "Its last commit is on no branch."
    return ""


def branch(
    state: State, workspace: Workspace, repository: Repository, going: Collection[Path]
) -> Iterator[Remnant]:
    """`going` are the worktrees that are removed before it."""
    name, tip = workspace.branch, repository.tip(workspace.branch)
    if not tip:
        return
    root = Path(workspace.root)
    users = {folder for folder, on in repository.checked_out if on == name} - {root}
    kept = ""
    if not repository.keeps(tip, state, workspace):
        pushed = not refs.unpushed(repository.root, tip)
        kept = "It is pushed, but not merged." if pushed else "It is neither merged nor pushed."
    elif root.exists() and root not in going:
        kept = "Its worktree stays."
    elif users:
        kept = f"It is checked out in {min(users)}."
    size = holders.stored_bytes(repository.root, [tip], [workspace.base])
    yield Remnant("branch", name, size, kept, workspace, {refs.HEADS + name: tip})


def checkpoints(state: State, own: Mapping[str, str], repository: Repository) -> Iterator[Remnant]:
    if own:
        base = state.worktree.base if state.worktree else state.start_commit
        size = holders.stored_bytes(repository.root, own.values(), [base])
        safe = _work_is_committed(state, repository)
        kept = "" if safe else "They hold work that is on no branch."
        yield Remnant("checkpoints", counted(len(own), "ref"), size, kept, refs=own)


def _work_is_committed(state: State, repository: Repository) -> bool:
    """Whether all that the plan's steps changed, finished or not, outlasts its checkpoints."""
    site = state.worktree
    attempts = [
        attempt
        for progress in state.progress.values()
        # In a worktree, what a segment left at its end is set aside under a ref of its own.
        for attempt in standing_attempts(progress, unfinished=not (site and progress.finished))
    ]
    changes = net(map(changes_in, sorted(attempts, key=lambda each: each.closed_at)))
    if site is None:
        if state.tickets:
            # Only its checkpoint has the user's files as they were before the open step.
            return False
        ends = [refs.head(repository.root), *repository.targets("")]
        return not changes or any(
            repository.has_changes(changes, state.start_commit, end)
            for end in dict.fromkeys(filter(None, ends))
        )
    head = site.head or site.base
    if not (holders.local_holders(repository.root, head) or repository.is_merged(state, site)):
        return False
    return not changes or repository.has_changes(changes, site.base, head)


def set_aside(plan: PlanDir, state: State, repository: Repository) -> Iterator[Remnant]:
    """Work that `skip`, `undo`, `restore` or `pull` took out. Its ref is named by the time."""
    for ref, commit in _refs_named_after(plan, repository):
        named = _SET_ASIDE.fullmatch(ref)
        if named and state.started_at <= int(named[1], 16) / 1e9 <= state.updated_at:
            size = holders.stored_bytes(repository.root, [commit], [f"{commit}^"])
            yield Remnant("set aside", ref, size, "It was taken out, and may be the only copy.")


def logs(plan: PlanDir) -> Iterator[Remnant]:
    folders = tuple(folder for name in _LOGS if (folder := plan.run_dir / name).is_dir())
    if folders:
        name = ", ".join(each.name for each in folders)
        yield Remnant("logs", name, _disk_use(folders), folders=folders)


def _disk_use(folders: Iterable[Path]) -> int:
    return sum(
        Path(folder, name).lstat().st_blocks * 512
        for top in folders
        for folder, _, names in os.walk(top)
        for name in names
    )
