"""Shipping: finding what there is to push, pushing it, and opening its pull request."""

from pathlib import Path

from task_shepherd.engine import revisions, stack
from task_shepherd.engine.events import as_json
from task_shepherd.engine.names import PLAN_EDITION, Nothing
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput, NotNow
from task_shepherd.forges import posted
from task_shepherd.forges.model import Pull
from task_shepherd.kinds.pulls.actions import push_authority, stacked
from task_shepherd.kinds.pulls.actions.remote import checkout_of
from task_shepherd.kinds.pulls.model.remote import Site, StoredSite
from task_shepherd.kinds.pulls.model.ship import Offer, PushArgs, Ship, ShipResult
from task_shepherd.kinds.pulls.model.summary import Change
from task_shepherd.kinds.pulls.sites import forge_of, push_address, upstream_of
from task_shepherd.kinds.task.model.verify import was_rebased
from task_shepherd.runner.actions import ActionContext
from task_shepherd.runner.travelled import travelled
from task_shepherd.runner.workdirs import workdir_of
from task_shepherd.system.git import base, diffs, refs, remotes
from task_shepherd.system.git.errors import GitFailed
from task_shepherd.system.git.files import uncommitted
from task_shepherd.system.git.refs import is_ancestor
from task_shepherd.text import counted, first_of, one_line

_MOST_COMMITS_LISTED = 20
_MOST_FILES_LISTED = 15


def find_offer(context: ActionContext, ship: Ship, _args: Nothing) -> ShipResult:
    """Find what there is to ship, whether its pull request exists, and whether to ask."""
    site, worktree = ship.link.site, context.state.worktree
    base_ref, named = worktree.base_ref if worktree else "", ship.options.get("upstream", "")
    upstream = upstream_of(checkout_of(context), site, base_ref, named) if site.forge else None
    offer = _offer(context, ship, upstream)
    pull = _open_pull(ship, offer) if site.forge else None
    if site.forge and not pull:
        into = _base_branch(context, ship.destination(offer))
        same_branch = into == offer["branch"] and not upstream
        nothing_new = same_branch or (worktree and worktree.base == offer["commit"])
        offer["into"] = "" if nothing_new else into
    found: ShipResult = {"offer": offer}
    if pull:
        found["pull"] = {"number": pull.number, "url": pull.url}
    if (ship.drafted or not offer["into"]) and push_authority.is_given(context):
        offer["held"] = push_authority.objections(context, ship, offer, pull)
        if not offer["held"]:
            found["authorized"] = ship.unread_shipment(offer)
    return found


def _pulls(ship: Ship, offer: Offer) -> list[Pull]:
    return forge_of(ship.destination(offer)).pulls_from(offer["branch"], ship.fork(offer))


def _open_pull(ship: Ship, offer: Offer) -> Pull | None:
    return next((pull for pull in _pulls(ship, offer) if pull.state == "open"), None)


def _offer(context: ActionContext, ship: Ship, upstream: Site | None) -> Offer:
    checkout, worktree = checkout_of(context), context.state.worktree
    # A fork lags behind, and the upstream's own commits are no part of the work.
    remote = (upstream or ship.link.site).remote
    branch = worktree.branch if worktree else refs.current_branch(checkout)
    commit = refs.branch_tip(checkout, branch)
    if not commit:
        raise BadInput(f"{checkout} is on no branch with a commit, so there is nothing to push.")
    root = Path(worktree.root) if worktree else checkout
    left = set(uncommitted(root)) - context.state.byproducts if root.is_dir() else set()
    lower = [worktree.base] if worktree and stack.is_stacked(context.state) else []
    commits = first_of(refs.unpushed(checkout, commit, *lower, remote=remote), _MOST_COMMITS_LISTED)
    address, log = push_address(checkout, ship.link.site.remote), "\n".join(commits)
    offer = Offer(
        branch=branch, commit=commit, address=address, log=log, uncommitted=bool(left), into=""
    )
    if upstream:
        offer["upstream"] = as_json(upstream, StoredSite)
    if PLAN_EDITION.get(context.state) == 1:
        return offer
    if (there := _replaceable(context, ship, branch)) and not is_ancestor(checkout, there, commit):
        offer["replaces"] = there
    if start := worktree.base if worktree else _published_ancestor(checkout, commit, remote):
        news = stacked.news(context.state) or _base_news(checkout, context.state, commit)
        offer["change"] = _change(checkout, start, commit, news)
    return offer


def _published_ancestor(checkout: Path, commit: str, remote: str) -> str:
    """Where a push in place starts from: the parent of the oldest commit that it would take."""
    lines = refs.unpushed(checkout, commit, remote=remote)
    return refs.commit_named(checkout, f"{lines[-1].split()[0]}^") if lines else commit


def _change(checkout: Path, start: str, commit: str, base_news: str) -> Change:
    counts = diffs.line_counts(checkout, start, commit)
    listed = [
        f"{one_line(path)} {'+{} -{}'.format(*lines) if lines else '(binary)'}"
        for path, lines in counts.items()
    ]
    return Change(
        files=len(counts),
        added=sum(each[0] for each in counts.values() if each),
        removed=sum(each[1] for each in counts.values() if each),
        listed=first_of(listed, _MOST_FILES_LISTED),
        base=base_news,
    )


def _base_news(checkout: Path, state: State, commit: str) -> str:
    if not (state.worktree and state.worktree.base_ref):
        return ""
    ref, pinned = state.worktree.base_ref, state.worktree.base
    now = base.latest(checkout, ref, pinned)
    if now.warning:
        return f"Base: {now.warning}"
    if is_ancestor(checkout, now.commit, commit):
        how = ", onto which `verify` rebased it" if was_rebased(state) else ""
        return f"Base: the branch is up to date with {ref}{how}."
    theirs = (
        diffs.incoming(checkout, commit, now.commit)
        if refs.merge_base(checkout, commit, now.commit)
        else []
    )
    both = sorted(set(theirs) & set(diffs.changed_between(checkout, pinned, commit)))
    shared = (
        f", among them {one_line(', '.join(first_of(both, 5)))}"
        if both
        else ", none of those above"
    )
    changed = counted(len(theirs), "file")
    return f"Base: {ref} has moved since the checks ran. It changed {changed}{shared}."


def _base_branch(context: ActionContext, site: Site) -> str:
    """The branch that the work started from, if the remote has it, or else the default one."""
    if lower := stacked.lower_branch(context.state):
        return lower
    remote = site.remote
    started_from = stacked.base_ref(context.state).removeprefix(f"{remote}/")
    if started_from and remotes.tip(checkout_of(context), remote, started_from):
        return started_from
    return forge_of(site).default_branch()


def watch_branch(context: ActionContext, ship: Ship, _args: Nothing) -> ShipResult:
    """See whether the branch or the authority has changed while the user is being asked."""
    assert ship.offer
    tip = refs.branch_tip(checkout_of(context), ship.offer["branch"])
    moved = tip and tip != ship.offer["commit"]
    newly_authorized = "held" not in ship.offer and push_authority.is_given(context)
    return {"moved": True} if moved or newly_authorized else {}


def push(context: ActionContext, ship: Ship, _args: PushArgs) -> ShipResult:
    """Push the approved commit, wherever its branch has moved since."""
    assert ship.approved
    checkout, remote, approved = checkout_of(context), ship.link.site.remote, ship.approved
    branch, commit, address = approved["branch"], approved["commit"], approved["address"]
    if ship.unasked and not push_authority.is_given(context):
        return {"moved": True}
    if stack.after(context.state) and _has_lost_its_base(context, ship):
        return {"moved": True}
    if push_address(checkout, remote) != address:
        raise NotNow(f"The push was approved for {address}, and {remote} points elsewhere now.")
    folder = remotes.pushing_folder(checkout, workdir_of(context.plan, context.state), remote)
    there = _replaceable(context, ship, branch)
    try:
        remotes.push(folder, remote, branch, commit, there)
    except GitFailed:
        if not (context.resumed and _arrived_before(context, remote, branch, commit)):
            raise
    now = refs.branch_tip(checkout, branch)
    moved = f"{branch} has since moved to {now}, which was not approved and was not pushed."
    remarks = [moved] if now and now != commit else []
    if there and not is_ancestor(checkout, there, commit):
        remarks.append(f"It was a forced push, which replaced the plan's own {there[:12]}.")
    return {"remarks": remarks + _retargeted(context, ship)}


def _has_lost_its_base(context: ActionContext, ship: Ship) -> bool:
    """Of a stacked plan: whether what was approved rests on what has since changed."""
    offer = ship.offer
    if offer is None or stacked.has_changed(context):
        return True
    return bool(offer["into"]) and offer["into"] != _base_branch(context, ship.destination(offer))


def _retargeted(context: ActionContext, ship: Ship) -> list[str]:
    offer, state = ship.offer, context.state
    is_unstacked = stack.after(state) and not stack.is_stacked(state)
    if not (is_unstacked and offer and ship.pull and (pull := _open_pull(ship, offer))):
        return []
    site = ship.destination(offer)
    return stacked.retarget(state, forge_of(site), pull, _base_branch(context, site))


def _replaceable(context: ActionContext, ship: Ship, branch: str) -> str:
    """The remote branch's tip, if it is our own, and so may give way to an amended commit."""
    ours = {ship.last_pushed, *travelled(context.plan).tips} - {""}
    if not ours:
        return ""
    if revisions.texts(context.state):
        # `follow` may have pushed since, and `verify` has then rebased its commits too.
        ours |= {each.commit for each in context.state.attempts if each.outcome == "done"}
    tip = remotes.tip(checkout_of(context), ship.link.site.remote, branch)
    return tip if tip in ours else ""


def _arrived_before(context: ActionContext, remote: str, branch: str, commit: str) -> bool:
    """Whether the remote branch holds the commit, from a push that a crash left unrecorded."""
    checkout = checkout_of(context)
    return is_ancestor(checkout, commit, remotes.fetch_branch(checkout, remote, branch))


def open_pull(context: ActionContext, ship: Ship, _args: Nothing) -> ShipResult:
    """Open the pull request with the approved text, or adopt the one that is there."""
    assert ship.approved and ship.offer
    forge, approved = forge_of(ship.destination(ship.offer)), ship.approved
    key = ship.link.post_key(approved["commit"])
    for pull in _pulls(ship, ship.offer):
        if pull.state == "open" or posted.key_in(pull.body) == key:
            break
    else:
        pull = forge.open_pull(
            approved["branch"],
            approved["into"],
            approved["title"],
            posted.signed(approved["body"], key, labelling=not ship.unasked),
            fork=ship.fork(ship.offer),
            draft=ship.unasked,
        )
    return {"pull": {"number": pull.number, "url": pull.url}}
