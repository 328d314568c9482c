"""The actions, step and settings of following a pull request, with their journalled data."""

from collections.abc import Mapping, Sequence
from typing import Literal, NotRequired, TypedDict, final

from task_shepherd.engine.events import StoredWorkspace
from task_shepherd.engine.names import Action, Brief, Nothing, Setting
from task_shepherd.kinds.pulls.model.feedback import Handled, PullSummary, StoredItem

Treatment = Literal["fix", "answer", "escalate", "retry", "ignore"]


class StoredResponse(TypedDict):
    id: int
    action: Treatment
    text: NotRequired[str]


class Responses(TypedDict):
    """`schemas/follow.schema.json`"""

    items: list[StoredResponse]
    questions: NotRequired[list[str]]


class AtHead(TypedDict):
    head: str


class AtCommit(TypedDict):
    commit: str


class InRound(TypedDict):
    round: int


class Polled(TypedDict, total=False):
    """Empty where nothing has changed since the last poll."""

    standing: PullSummary
    items: list[StoredItem]
    # The names of the checks that passed, and the CI runs in which a job is still going.
    passed: list[str]
    busy: list[str]
    pace: Sequence[float]
    standing_authority: bool
    digest: str
    settled: Handled


class ChosenWorktree(TypedDict):
    remote: str
    own: NotRequired[StoredWorkspace]


class Synced(TypedDict):
    head: str
    # The worktree's commit, the base's if it must be merged, and the files they would bring.
    local: str
    base: str
    incoming: Sequence[str]
    # Excerpts of the failed jobs' logs, by item id.
    logs: Mapping[str, str]


# These three are final, so that mypy tells them apart by `in`, and notices a wrong key there.
@final
class Effects(TypedDict, total=False):
    did: list[str]
    standing: PullSummary
    # The head that the forge agreed to merge.
    sent: str
    # Whether the worktree was removed, or else why not.
    removed: bool
    remarks: list[str]
    # The forge did not let this account retry the jobs.
    refused: bool


@final
class PullGone(TypedDict):
    gone: Literal[True]


@final
class RedoRound(TypedDict):
    complaint: str


POLL: Action[Nothing, Polled] = Action("follow_poll")
PLACE: Action[Nothing, ChosenWorktree] = Action("follow_place")
SYNC: Action[AtHead, Synced | PullGone] = Action("follow_sync")
PUSH_FIXES: Action[AtCommit, Effects | PullGone | RedoRound] = Action("follow_push")
REPLY: Action[InRound, Effects | RedoRound] = Action("follow_reply")
RETRY: Action[Nothing, Effects] = Action("follow_retry")
MERGE: Action[AtHead, Effects] = Action("follow_merge")
WIND_UP: Action[Nothing, Effects] = Action("follow_end")
RESPOND: Brief[Nothing, Responses] = Brief("follow", "follow")
MERGE_AUTHORITY: Setting[bool] = Setting("merge-authority", False)
# When any authority to merge last changed, the repository's standing one included.
AUTHORITY_CHANGED_AT: Setting[float] = Setting("merge-authority-changed", 0)
