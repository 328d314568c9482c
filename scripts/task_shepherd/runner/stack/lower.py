"""How the plan under a stacked one stands, by its journal and by git."""

import re
from contextlib import suppress
from pathlib import Path

from task_shepherd.engine import agenda, stack
from task_shepherd.engine.branch import merged_pull, published
from task_shepherd.engine.events import Lower
from task_shepherd.engine.state import State
from task_shepherd.errors import ShepherdError
from task_shepherd.plan import find
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.gc.merged import Repository
from task_shepherd.runner.store import Store
from task_shepherd.runner.travelled import travelled
from task_shepherd.runner.workdirs import repository
from task_shepherd.system.git import base, refs, remotes


def find_lower(plan: PlanDir, state: State) -> tuple[PlanDir, State] | None:
    """The run that it has followed so far, even if archived. Else the plan of that name."""
    name, known = stack.after(state), stack.lower_of(state)
    plans = [each for each in find.plans_in(plan.checkout) if each != plan] if plan.checkout else []
    # Archiving adds a number to a name that is taken.
    archived = [
        each
        for each in plans
        if _is_archived(each) and re.fullmatch(rf"{re.escape(name)}(-[0-9]+)?", each.name)
    ]
    named = [each for each in plans if each.name == name and not _is_archived(each)]
    found = [(each, Store(each).read()) for each in named]
    started = known["started"] if known else 0
    if found and started in (0, found[0][1].started_at):
        return found[0]
    earlier = [(each, Store(each).read()) for each in archived]
    same = [each for each in earlier if started and each[1].started_at == started]
    return next(iter([*same, *found, *(each for each in earlier if each[0].name == name)]), None)


def _is_archived(plan: PlanDir) -> bool:
    return plan.path.parent.name == find.ARCHIVES.name


def look(plan: PlanDir, state: State, *, fetch: bool) -> tuple[Lower, PlanDir | None]:
    """Also where that plan is. Only with `fetch` is a remote asked."""
    checkout, known = repository(plan, state), stack.lower_of(state)
    lower = (known or _unseen(stack.after(state))).copy()
    try:
        found = find_lower(plan, state)
    except ShepherdError:
        return lower | {"stage": "writing", "why": "cannot be read"}, None
    place, theirs = found or (None, None)
    if theirs:
        _read_journal(lower, theirs, checkout.root)
    else:
        lower["stage"], lower["why"] = "abandoned", "is no plan here"
    remote = remotes.usual(remotes.names(checkout.root))
    if lower["commit"]:
        _read_remote(lower, theirs, checkout.root, remote, fetch)
        if state.worktree and lower["fork"]:
            lower["fork"] = refs.merge_base(checkout.root, lower["fork"], state.worktree.base)
    is_shipped = lower["pushed"] and not (
        place and theirs and _only_travelled(lower, place, theirs)
    )
    if lower["deleted"]:
        lower["stage"], lower["why"] = "abandoned", "has lost its branch on the remote"
    elif is_shipped and (place is None or _is_archived(place)):
        lower["stage"], lower["why"] = "settled", ""
    elif place and theirs and not is_shipped and (why := _why_given_up(place, theirs)):
        lower["stage"], lower["why"] = "abandoned", why
    if lower["commit"] and lower["stage"] != "writing":
        _read_merge(lower, state, theirs, Repository(checkout, ()), remote, fetch)
    return lower, place


def _unseen(name: str) -> Lower:
    return Lower(
        plan=name, started=0, stage="writing", why="", branch="", commit="",
        pushed=False, deleted=False, fork="", ref="", both_merged=False,
    )  # fmt: skip


def _read_journal(lower: Lower, theirs: State, root: Path) -> None:
    left = [theirs.traits(each) for each in theirs.plan.segments if not theirs.finished(each)]
    lower["started"], lower["why"] = theirs.started_at, ""
    if any(each.authors or each.plans or each.lists for each in left):
        lower["stage"] = "writing"
    else:
        lower["stage"] = "settled" if all(each.concludes for each in left) else "judging"
    if site := theirs.worktree:
        commit = "" if site.head == site.base else site.head
        tip = refs.branch_tip(root, site.branch)
        # The user may have added commits. While an agent works, those at the tip are unchecked.
        if commit and not left and tip and refs.is_ancestor(root, commit, tip):
            commit = tip
        lower["branch"], lower["commit"], lower["fork"] = site.branch, commit, site.base
        lower["ref"] = site.base_ref
    else:
        lower["branch"] = lower["commit"] = lower["fork"] = ""
        lower["ref"] = theirs.plan.worktree.base if theirs.plan.worktree else ""
    if not lower["commit"] and lower["stage"] != "writing":
        lower["stage"], lower["why"] = "abandoned", "has left no work on a branch"


def _read_remote(lower: Lower, theirs: State | None, root: Path, remote: str, fetch: bool) -> None:
    commit, branch = lower["commit"], lower["branch"]
    tracked = f"{refs.REMOTES}{remote}/{branch}"
    recorded = commit in published(theirs) if theirs else lower["pushed"]
    lower["pushed"] = recorded or refs.is_ancestor(root, commit, tracked)
    if not lower["pushed"]:
        lower["deleted"] = False
    elif fetch and remote:
        with suppress(ShepherdError):
            lower["deleted"] = not remotes.tip(root, remote, branch)


def _only_travelled(lower: Lower, place: PlanDir, theirs: State) -> bool:
    """`shepherd push` puts a branch on the remote, whatever becomes of its work."""
    return lower["commit"] in travelled(place).tips and lower["commit"] not in published(theirs)


def _why_given_up(place: PlanDir, theirs: State) -> str:
    is_complete = not agenda.agenda(theirs)
    if _is_archived(place) and not (is_complete and agenda.outcome(theirs) == "passed"):
        return "was archived before its work was pushed"
    ships = (each for each in theirs.plan.segments if theirs.traits(each).delivers)
    declined = any(theirs.progress[each].state == "skipped" for each in ships)
    return "has ended without its push" if declined else ""


def _read_merge(
    lower: Lower, state: State, theirs: State | None, git: Repository, remote: str, fetch: bool
) -> None:
    """A squash counts, and so does a merge on a forge that no `follow` has seen."""
    pull = theirs and merged_pull(theirs)
    names = _targets(git.root, lower["ref"], remote)
    if pull and not any(each.endswith(f"/{pull.base}") for each in names):
        names.insert(0, f"{remote}/{pull.base}")
    for name in names:
        if fetch and (lower["pushed"] or pull):
            base.latest(git.root, name, "")
        target = refs.commit_named(git.root, name)
        is_named = pull and name.endswith(f"/{pull.base}")
        if target and (is_named or git.has_reached(lower["commit"], target)):
            own = state.worktree
            lower["stage"], lower["why"], lower["ref"] = "merged", "", name
            has_work = own is not None and own.head not in ("", own.base)
            lower["both_merged"] = bool(own and has_work and git.has_reached(own.head, target))
            return


def _targets(root: Path, ref: str, usual: str) -> list[str]:
    """The branches that work from this base may be merged into, the remote's first."""
    remote = next((each for each in remotes.names(root) if ref.startswith(f"{each}/")), usual)
    name = ref.removeprefix(f"{remote}/")
    trunk = remotes.default_branch(root, ask=False, or_local=True)
    found = [name and remote and f"{remote}/{name}", name, trunk]
    return list(dict.fromkeys(filter(None, found)))
