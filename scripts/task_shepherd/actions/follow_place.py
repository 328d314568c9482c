"""Choose the worktree in which a pull request is mended, and the remote that holds its branch."""

from task_shepherd.actions import ActionContext
from task_shepherd.engine.due import Facts
from task_shepherd.engine.events import sparse
from task_shepherd.engine.kinds.follow import Follow
from task_shepherd.engine.records import Workspace
from task_shepherd.errors import BadInput
from task_shepherd.pulls.acting import remote_action
from task_shepherd.pulls.sites import forge_of, remote_for
from task_shepherd.runner.places import repository
from task_shepherd.system.git import remotes, worktrees


@remote_action(Follow)
def perform(context: ActionContext, follow: Follow) -> Facts:
    plan, state, forge = context.plan, context.state, forge_of(follow.site)
    checkout, pull, remote = repository(plan, state), forge.pull(follow.number), follow.site.remote
    if pull.from_fork:
        fork = forge.source_path(pull)
        if not (remote := remote_for(checkout.root, fork)):
            raise BadInput(f"Its branch is in the fork {fork}. Add that with `git remote add`.")
    elif state.worktree and state.worktree.branch == pull.branch:
        return {"remote": remote}
    head = remotes.fetch(checkout.root, follow.site.remote, forge.head_ref(pull))
    root, branch = worktrees.unused_site(checkout, f"pr-{pull.number}")
    workdir = root / plan.workdir(state.plan.workdir).relative_to(checkout.root)
    return {"remote": remote, "own": sparse(Workspace(str(root), str(workdir), branch, head))}
