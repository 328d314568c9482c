"""What every action on a forge starts from, and how it reports a failure that may pass."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TypeVar

from task_shepherd.engine.due import Facts
from task_shepherd.forges.model import ForgeError
from task_shepherd.kinds.pulls.model.remote import RemoteKind
from task_shepherd.kinds.pulls.sites import locate
from task_shepherd.runner.actions import ActionContext
from task_shepherd.runner.workdirs import repository
from task_shepherd.system.git.errors import RemoteUnreachable

_SIGNED_OUT = 401

K = TypeVar("K", bound=RemoteKind)


def remote_action(
    kind: type[K],
) -> Callable[[Callable[[ActionContext, K], Facts]], Callable[[ActionContext], Facts]]:
    """Hands the action its segment's kind. A refusal blocks; any other failure is a setback.

    An action is repeated after a setback or a crash, so it looks before every write.
    """

    def decorate(action: Callable[[ActionContext, K], Facts]) -> Callable[[ActionContext], Facts]:
        @wraps(action)
        def perform(context: ActionContext) -> Facts:
            own = context.state.kind(context.segment.id)
            assert isinstance(own, kind)
            try:
                return action(context, own)
            except ForgeError as error:
                if error.status == _SIGNED_OUT:
                    return {"setback": str(error), "signed_out": True}
                if error.refused:
                    raise
                return {"setback": str(error), "retry_after": error.retry_after}
            except RemoteUnreachable as error:
                return {"setback": str(error), "retry_after": 0}

        return perform

    return decorate


def checkout_of(context: ActionContext) -> Path:
    return repository(context.plan, context.state).root


def find_forge(context: ActionContext) -> Facts:
    workdir = context.plan.workdir(context.state.plan.workdir)
    return locate(workdir, context.args["remote"], context.args["forge"])._asdict()
