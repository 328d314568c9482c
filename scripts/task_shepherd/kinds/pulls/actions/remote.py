"""What every action on a forge starts from, and how it reports a failure that may pass."""

from collections.abc import Callable
from pathlib import Path
from typing import cast

from task_shepherd.engine.events import as_json
from task_shepherd.engine.names import Action, Given, Result
from task_shepherd.engine.state import K
from task_shepherd.errors import NotNow
from task_shepherd.forges.model import ForgeError, PullProgress
from task_shepherd.kinds.pulls.model.remote import FailedCall, RemoteOptions, StoredSite
from task_shepherd.kinds.pulls.sites import locate
from task_shepherd.runner.actions import ActionContext, Performer, performs
from task_shepherd.runner.workdirs import repository
from task_shepherd.system.git.errors import RemoteUnreachable

_SIGNED_OUT = 401


class TryAgain(Exception):
    """The remote changed under an action, which will find out how on its next try."""


def performs_remotely(
    action: Action[Given, Result], kind: type[K], work: Callable[[ActionContext, K, Given], Result]
) -> tuple[str, Performer]:
    """As `performs`, with the segment's kind. A refusal blocks; other failures are tried again.

    An action is repeated after a failure or a crash, so it looks before every write.
    """

    def perform(context: ActionContext, args: Given) -> Result | FailedCall:
        own = context.state.kind(context.segment.id)
        assert isinstance(own, kind)
        try:
            return work(context, own, args)
        except ForgeError as error:
            if error.status == _SIGNED_OUT:
                return FailedCall(setback=str(error), signed_out=True)
            if error.refused:
                raise
            return FailedCall(setback=str(error), retry_after=error.retry_after)
        except RemoteUnreachable as error:
            return FailedCall(setback=str(error), retry_after=0)
        except TryAgain as error:
            return FailedCall(setback=str(error))

    return performs(cast("Action[Given, Result | FailedCall]", action), perform)


def checkout_of(context: ActionContext) -> Path:
    return repository(context.plan, context.state).root


def refuse_pending_review(progress: PullProgress) -> None:
    if progress.pending_review:
        raise NotNow(
            f"You have begun a review of {progress.pull.url} and not submitted it. GitHub would "
            "put this post into that, where nobody sees it. Submit or discard it, then resume."
        )


def find_forge(context: ActionContext, args: RemoteOptions) -> StoredSite:
    workdir = context.plan.workdir(context.state.plan.workdir)
    return as_json(locate(workdir, args["remote"], args["forge"]), StoredSite)
