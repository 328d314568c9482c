"""Run the jobs again that are suspected of being flaky. A job that was retried has a new id."""

from task_shepherd.actions import ActionContext
from task_shepherd.engine.due import Facts
from task_shepherd.engine.kinds.follow import Follow
from task_shepherd.engine.remote.feedback import failure
from task_shepherd.pulls.acting import remote_action
from task_shepherd.pulls.sites import forge_of


@remote_action(Follow)
def perform(context: ActionContext, follow: Follow) -> Facts:
    forge = forge_of(follow.site)
    wanted = {item.id: item for item in follow.triage.to_retry if item.run not in follow.watch.busy}
    failed = (check for check in forge.progress(follow.number).checks if check.state == "failed")
    forge.retry([check for check in failed if failure(check).id in wanted])
    return {"did": [f"retried {item.place}" for item in wanted.values()]}
