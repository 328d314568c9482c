"""Running the plan's `notify` command, once for each request."""

import sys
import tempfile

from task_shepherd.briefs.requests import describe_request
from task_shepherd.engine.events import event
from task_shepherd.runner import places
from task_shepherd.runner.situation import Situation
from task_shepherd.runner.store import Store
from task_shepherd.system.processes import ProcessGroup, shell
from task_shepherd.views.plain import plain

_TIMEOUT_SECONDS = 30


def notify(store: Store, situation: Situation) -> None:
    ids = {request.id for request in situation.requests}
    if ids == situation.state.notified:
        return
    with store.transaction() as transaction:
        new = [each for each in situation.requests if each.id not in transaction.state.notified]
        transaction.record(event("user_notified", requests=sorted(ids)))
    if new:
        asked = "\n\n".join(describe_request(store.plan, request) for request in new)
        _run(situation, plain(f"{store.plan.name} needs you.\n\n{asked}\n"))


def _run(situation: Situation, text: str) -> None:
    plan, state = situation.plan, situation.state
    workdir = places.workdir_of(plan, state, "")
    with tempfile.TemporaryFile() as stdin:
        stdin.write(text.encode(errors="replace"))
        stdin.seek(0)
        env = places.environment_in(plan, workdir)
        with ProcessGroup(shell(state.plan.notify), workdir, env, stdin) as group:
            code = group.wait(_TIMEOUT_SECONDS)
    if code != 0:
        how = "timed out" if code is None else f"exited {code}"
        print(f"warning: the plan's `notify` command {how}.", file=sys.stderr)
