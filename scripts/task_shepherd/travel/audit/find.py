"""From a branch or a commit to the plan behind it, in this clone or on the remote."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from task_shepherd.engine.due import PLAN_WORKSPACE
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput, ShepherdError
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.find import project_plans
from task_shepherd.runner.store import Store
from task_shepherd.system.git import exchange, refs, remotes
from task_shepherd.system.git.checkouts import Checkout
from task_shepherd.travel import contents, journals
from task_shepherd.travel.contents import File
from task_shepherd.travel.pull import folder_for, other_files
from task_shepherd.travel.remote import Pushed, Remote

# How far back from the commit a plan's last one is looked for.
_MOST_COMMITS = 1000


class Candidate(NamedTuple):
    name: str
    # Its folder, or its remote and ref.
    source: str
    # Where it is in this clone, or would be.
    folder: Path
    branch: str
    # Its last commit, or for a plan that works in place its last tree.
    end: str
    journal: Callable[[], bytes]
    files: Callable[[], dict[str, File]]
    # None for a plan of this clone.
    pushed: Pushed | None = None


def commit_of(checkout: Checkout, remote: Remote | None, ref: str) -> str:
    """As git reads the name, or else as the remote has a branch of that name now."""
    root = checkout.root
    commit = refs.commit_named(root, ref)
    if not commit and remote and exchange.is_branch_name(root, ref):
        commit = remotes.fetch_branch(root, remote.name, ref.removeprefix(f"{remote.name}/"))
    if not commit:
        raise BadInput(f"{ref!r} names no branch or commit, here or on the remote.")
    return commit


def local_plans(faults: list[str]) -> Iterator[Candidate]:
    for plan in project_plans(archived=True):
        try:
            state = Store(plan).read() if plan.begun and plan.checkout else None
        except ShepherdError as error:
            faults.append(str(error))
            continue
        if state:
            worktree = state.worktree
            yield Candidate(
                plan.name,
                str(plan.path),
                plan.path,
                worktree.branch if worktree else "",
                worktree.head if worktree else state.last_content,
                partial(journals.history, plan),
                partial(_files_in, plan, state),
            )


def _files_in(plan: PlanDir, state: State) -> dict[str, File]:
    return contents.other_files(plan, state)[0]


def pushed_plans(remote: Remote, faults: list[str]) -> Iterator[Candidate]:
    found, unreadable = remote.read_all()
    faults += unreadable.values()
    for pushed in found:
        if branch := pushed.manifest["branches"].get(PLAN_WORKSPACE):
            yield Candidate(
                pushed.manifest["name"],
                f"{remote.name} {pushed.ref}",
                folder_for(remote, pushed),
                branch["name"],
                branch["commit"],
                partial(remote.journal, pushed),
                partial(other_files, remote, pushed),
                pushed,
            )


def behind(
    checkout: Checkout, ref: str, commit: str, candidates: list[Candidate]
) -> list[Candidate]:
    """The plans that fit best: those of a branch of that name, or else the nearest by tree."""
    root = checkout.root
    trees = exchange.trees_of(root, [each.end for each in candidates])
    history = exchange.recent_trees(root, commit, _MOST_COMMITS)
    distance = {tree: number for number, tree in reversed(list(enumerate(history)))}
    full = refs.branch_named(root, ref) or ref
    names = {full, *(full.removeprefix(f"{each}/") for each in remotes.names(root))}
    if named := [each for each in candidates if each.branch in names]:
        return named
    away = [distance.get(trees.get(each.end, ""), _MOST_COMMITS) for each in candidates]
    nearest = min([*away, _MOST_COMMITS - 1])
    return [each for each, steps in zip(candidates, away, strict=True) if steps == nearest]
