"""What of a plan is sent: its folder's files and its commits. Checkpoints never are."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Final, NamedTuple

from task_shepherd.engine import arrival, guards
from task_shepherd.engine.records import Workspace
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput
from task_shepherd.globs import matcher
from task_shepherd.plan.directory import JOURNAL_FILE, RUN_DIR, PlanDir
from task_shepherd.plan.find import ARCHIVES, HAND_WRITTEN, PLANS
from task_shepherd.plan.model import is_url
from task_shepherd.runner.checkpoints.work import unfinished_ticket
from task_shepherd.system import ignores
from task_shepherd.system.git import exchange, refs, worktrees
from task_shepherd.system.git.checkouts import Checkout
from task_shepherd.system.git.config import ignored_among
from task_shepherd.travel.manifest import Branch

LARGEST_FILE: Final = 20 * 2**20


class File(NamedTuple):
    data: bytes
    executable: bool = False


def is_hand_written(plan: PlanDir, checkout: Checkout) -> bool:
    return plan.path.parent in (checkout.root / HAND_WRITTEN / each for each in ("", "archives"))


def has_own_folder(plan: PlanDir, checkout: Checkout) -> bool:
    """Elsewhere a plan's folder may hold anything, even the project."""
    kept = plan.path.parent in (checkout.root / PLANS, checkout.root / ARCHIVES)
    return kept or is_hand_written(plan, checkout)


def may_travel(name: str) -> bool:
    """Whether a path from a plan's folder stays inside it, and is none of the runner's or git's."""
    parts = name.casefold().split("/")
    runners = parts[0] == RUN_DIR or parts[0].startswith(JOURNAL_FILE) or name == ".gitignore"
    return name.isprintable() and not runners and {"", ".", "..", ".git"}.isdisjoint(parts)


def other_files(plan: PlanDir, state: State) -> tuple[dict[str, File], list[str]]:
    """The files besides those that the journal holds, such as scripts; and those that stay."""
    checkout = plan.checkout
    assert checkout
    if has_own_folder(plan, checkout):
        # The rule that keeps all of `.shepherd/plans` out of git says nothing about a file.
        rules = [checkout.root / ".gitignore"]
        names = exchange.unignored_in(checkout.git_dir, plan.path, rules)
    else:
        named = (each for segment in state.plan.segments.values() for each in segment.references)
        names = [n for n in named if not is_url(n) and (plan.path / n).is_file()]
    names = [n for n in names if may_travel(n) and n not in state.files and not ignores.is_cache(n)]
    if plan.path.parent not in (checkout.root / PLANS, checkout.root / ARCHIVES):
        names = sorted(set(names) - ignored_among(plan.path, names))
    copied = matcher(state.plan.worktree.copy if state.plan.worktree else ())
    workdir = plan.workdir(state.plan.workdir)
    files, staying = {}, []
    for name in names:
        path = plan.path / name
        unfit = path.is_symlink() or not path.is_file() or path.stat().st_size > LARGEST_FILE
        if unfit or copied(os.path.relpath(path, workdir)):
            staying.append(name)
        else:
            files[name] = File(path.read_bytes(), bool(path.stat().st_mode & 0o100))
    return files, staying


def branches(root: Path, state: State, *, complete: bool) -> dict[str, Branch]:
    """By workspace. Refuses a branch that lacks the commit which the journal has for it."""
    return {
        key: Branch(
            name=each.branch,
            commit=_commit_to_send(root, state, key, each),
            worktree=not (complete and worktrees.is_gone(each)),
        )
        for key, each in state.workspaces.items()
    }


def _commit_to_send(root: Path, state: State, key: str, workspace: Workspace) -> str:
    recorded, tip = workspace.head or workspace.base, refs.branch_tip(root, workspace.branch)
    unfinished = [
        ticket
        for progress in state.under_way
        if (ticket := unfinished_ticket(progress)) and ticket.step.workspace == key
    ]
    acting = any(each.acting for each in state.progress.values())
    if not refs.commit_named(root, recorded):
        lacks = True
    elif any(each.step.facts.get("conflicts") for each in unfinished):
        # A merge or rebase that is half done starts again on the next machine.
        return recorded
    elif not tip:
        # Once a pull request is merged, its branch is deleted with the worktree.
        tip, lacks = recorded, not worktrees.is_gone(workspace)
    else:
        amended = (unfinished or acting) and not refs.is_ancestor(root, tip, recorded)
        lacks = not (tip == recorded or refs.is_ancestor(root, recorded, tip) or amended)
    if lacks:
        raise BadInput(
            f"The branch {workspace.branch} lacks {recorded[:12]}, the commit that the journal's "
            "evidence is for. Nothing was sent. Put the branch back on that commit, and use "
            "`shepherd undo` or `revise` to change the work."
        )
    return tip


def commits(
    plan: PlanDir, state: State, root: Path, tips: list[str], known: list[str]
) -> list[str]:
    """The branches, and the earlier commits that were amended away but are still evidence."""
    bases = [each.base for each in state.workspaces.values()]
    for tip in tips:
        if copies := _copies_in(plan, state, root, tip, [*bases, *known]):
            raise BadInput(
                f"A commit on the plan's branch holds {guards.listed(copies)}, which "
                "`worktree.copy` brought from your checkout and may be secret. Nothing was sent. "
                "Have it taken out of every commit, with `shepherd revise` or `undo`."
            )
    earlier = exchange.heads_beyond(root, set(_named_commits(state)) - {""}, [*tips, *known])
    clean = (e for e in earlier if not _copies_in(plan, state, root, e, [*bases, *tips, *known]))
    return [*tips, *clean]


def _named_commits(state: State) -> Iterator[str]:
    yield from (commit for each in state.workspaces.values() for commit in (each.base, each.head))
    yield from (each.commit for each in state.attempts if each.outcome == "done")
    yield from (state.trees[each.tree].head for each in arrival.baselines(state))
    if state.leftovers:
        yield state.trees[state.leftovers[1]].head


def _copies_in(plan: PlanDir, state: State, root: Path, tip: str, known: list[str]) -> list[str]:
    if not (state.plan.worktree and state.plan.worktree.copy):
        return []
    copied, workdir = matcher(state.plan.worktree.copy), plan.workdir(state.plan.workdir)
    return sorted(
        path
        for path in exchange.added_paths(root, tip, known)
        if copied(os.path.relpath(root / path, workdir)) and os.path.lexists(root / path)
    )
