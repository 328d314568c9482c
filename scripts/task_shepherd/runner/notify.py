"""Running the plan's `notify` command, once for each request."""

import sys
import tempfile

from task_shepherd.runner import workdirs
from task_shepherd.runner.request_text import describe_request
from task_shepherd.runner.status import PlanStatus
from task_shepherd.runner.store import Store
from task_shepherd.system.processes import ProcessGroup, shell
from task_shepherd.text import plain

_TIMEOUT_SECONDS = 30


def notify(store: Store, status: PlanStatus) -> None:
    ids = {request.id for request in status.requests}
    if ids == status.state.notified:
        return
    with store.transaction() as transaction:
        new = [each for each in status.requests if each.id not in transaction.state.notified]
        transaction.record({"type": "user_notified", "requests": sorted(ids)})
    if new:
        asked = "\n\n".join(describe_request(store.plan, request) for request in new)
        _run(status, plain(f"{store.plan.name} needs you.\n\n{asked}\n"))


def _run(status: PlanStatus, text: str) -> None:
    plan, state = status.plan, status.state
    workdir = workdirs.workdir_of(plan, state, "")
    with tempfile.TemporaryFile() as stdin:
        stdin.write(text.encode(errors="replace"))
        stdin.seek(0)
        env = workdirs.environment_in(plan, workdir)
        with ProcessGroup(shell(state.plan.notify), workdir, env, stdin) as group:
            code = group.wait(_TIMEOUT_SECONDS)
    if code != 0:
        how = "timed out" if code is None else f"exited {code}"
        print(f"warning: the plan's `notify` command {how}.", file=sys.stderr)
