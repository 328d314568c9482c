"""Read a pull request. Where all is as it was, nothing is returned and nothing is journalled."""

import json
from hashlib import sha256

from task_shepherd.actions import ActionContext
from task_shepherd.config.settings import read_config
from task_shepherd.engine.due import Facts
from task_shepherd.engine.events import sparse
from task_shepherd.engine.kinds.follow import Follow
from task_shepherd.engine.remote import feedback
from task_shepherd.pulls import standing_authority
from task_shepherd.pulls.acting import remote_action
from task_shepherd.pulls.sites import forge_of
from task_shepherd.pulls.trust import trust
from task_shepherd.runner.places import repository


@remote_action(Follow)
def perform(context: ActionContext, follow: Follow) -> Facts:
    checkout, forge = repository(context.plan, context.state), forge_of(follow.site)
    config, handled = read_config(checkout.root), follow.triage.handled
    progress = forge.progress(follow.number)
    is_open = progress.pull.state == "open"
    items = feedback.news(progress, handled, trust(forge, config.bots)) if is_open else []
    found = {
        "standing": feedback.standing_of(progress)._asdict(),
        "items": [sparse(item) for item in items],
        "passed": sorted({check.name for check in progress.checks if check.state == "passed"}),
        "busy": sorted({check.run for check in progress.checks if check.state == "pending"}),
        "pace": [config.poll_fixing, config.poll_pending, config.poll_idle],
        "standing_authority": standing_authority.holds(checkout),
    }
    digest = sha256(json.dumps(found).encode()).hexdigest()[:16]
    settled = feedback.settled(progress, handled)
    unchanged = digest == follow.watch.digest and not settled
    return {} if unchanged else {**found, "digest": digest, "settled": settled}
