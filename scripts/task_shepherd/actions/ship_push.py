"""Push the approved commit, wherever its branch has moved since."""

from task_shepherd.actions import ActionContext
from task_shepherd.engine.due import Facts
from task_shepherd.engine.kinds.ship import Ship
from task_shepherd.errors import NotNow
from task_shepherd.pulls.acting import checkout_of, remote_action
from task_shepherd.pulls.sites import push_address
from task_shepherd.runner.places import workdir_of
from task_shepherd.system.git import refs, remotes
from task_shepherd.system.git.errors import GitFailed
from task_shepherd.system.git.refs import is_ancestor


@remote_action(Ship)
def perform(context: ActionContext, ship: Ship) -> Facts:
    checkout, remote = checkout_of(context), ship.site.remote
    branch, commit, address = (ship.approved[key] for key in ("branch", "commit", "address"))
    if push_address(checkout, remote) != address:
        raise NotNow(f"The push was approved for {address}, and {remote} points elsewhere now.")
    folder = remotes.pushing_folder(checkout, workdir_of(context.plan, context.state), remote)
    try:
        replacing = ship.last_pushed
        ours = replacing and remotes.tip(checkout, remote, branch) == replacing
        remotes.push(folder, remote, branch, commit, replacing if ours else "")
    except GitFailed:
        if not (context.resumed and _arrived_before(context, remote, branch, commit)):
            raise
    now = refs.branch_tip(checkout, branch)
    moved = f"{branch} has since moved to {now}, which was not approved and was not pushed."
    return {"remarks": [moved] if now and now != commit else []}


def _arrived_before(context: ActionContext, remote: str, branch: str, commit: str) -> bool:
    """A push that a crash left unrecorded may have been built upon."""
    checkout = checkout_of(context)
    return is_ancestor(checkout, commit, remotes.fetch_branch(checkout, remote, branch))
