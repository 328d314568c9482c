"""What a forge tells us and what we ask of it, in words that fit every forge."""

from collections.abc import Sequence
from typing import Final, Literal, NamedTuple, Protocol

from task_shepherd.errors import NotNow

# In place of a forge's name, for a host that could be any.
UNCLEAR: Final = "unclear"

CheckState = Literal["passed", "skipped", "pending", "manual", "failed"]
MergeMethod = Literal["squash", "merge", "rebase"]
PullState = Literal["open", "merged", "closed"]
ReviewState = Literal["approved", "changes requested", "required", "none"]
# "blocked" stands for any requirement of the repository; "unknown" is still being computed.
Mergeability = Literal["ready", "conflict", "behind", "blocked", "unknown", "queued"]


class ForgeError(NotNow):
    """A call that failed, or whose answer was not whole. A write may still have happened."""

    def __init__(self, message: str, status: int = 0, retry_after: float = 0) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after

    @property
    def refused(self) -> bool:
        """The forge understood and said no, so that asking again soon will not help."""
        return 400 <= self.status < 500 and not self.retry_after

    @property
    def withheld(self) -> bool:
        """There is no such thing, or none for this account, which is still signed in."""
        return self.refused and self.status != 401


class Repository(NamedTuple):
    forge: str
    host: str
    path: str


class Author(NamedTuple):
    login: str
    id: str = ""
    # True only where the forge has said so with the comment; `Forge.can_write` knows more.
    writes: bool = False
    bot: bool = False


class Comment(NamedTuple):
    id: str
    author: Author
    body: str
    # Written under the account that we use, whether by us or by the user.
    own_account: bool = False
    # Others may edit a comment too, so its text need not be its author's. GitLab does not tell an
    # edit from other changes, such as resolving.
    edited: bool = False
    # Shown only to the project's members. Its text and its answer must not be made public.
    internal: bool = False


class Conversation(NamedTuple):
    """Only a `thread` takes replies and can be resolved. A `review` sums up its threads."""

    id: str
    kind: Literal["thread", "review", "comment"]
    comments: Sequence[Comment]
    place: str = ""
    resolved: bool = False


class CiCheck(NamedTuple):
    id: str
    name: str
    state: CheckState
    url: str = ""
    summary: str = ""
    # The forge's handles for the log and for a retry; empty for a check that runs elsewhere.
    job: str = ""
    run: str = ""
    # The forge would merge without it.
    optional: bool = False


class Pull(NamedTuple):
    """A pull request or a merge request."""

    id: str
    number: int
    url: str
    title: str
    body: str
    state: PullState
    head: str
    branch: str
    base: str
    author: str
    draft: bool = False
    from_fork: bool = False


class PullProgress(NamedTuple):
    """A pull request with everything that has been said about it and run on its head."""

    pull: Pull
    conversations: Sequence[Conversation]
    checks: Sequence[CiCheck]
    review: ReviewState
    mergeability: Mergeability
    # The forge's own word for `mergeability`.
    merge_detail: str
    # The ways to merge that the repository allows, the usual one first. Empty if a queue chooses.
    methods: Sequence[MergeMethod] = ()
    # False where this account may not merge, as from a fork.
    may_merge: bool = True
    # This account has begun a review and not submitted it. A reply would vanish into that.
    pending_review: bool = False
    # The token may not read the checks, so `checks` says nothing.
    checks_hidden: bool = False


class Issue(NamedTuple):
    id: str
    number: int
    url: str
    title: str
    body: str
    confidential: bool = False


class Forge(Protocol):
    """Every read is whole or raises ForgeError. Every write is sent once, as it is given."""

    repository: Repository

    def account(self) -> str: ...

    def default_branch(self) -> str: ...

    def parent(self) -> str:
        """The path of the repository that this one is a fork of, if any."""

    def hides_checks(self) -> bool:
        """Whether the token is refused the results of CI."""

    def can_write(self, author: Author) -> bool:
        """Write access on GitHub, Developer or above on GitLab. `Author(login)` is enough.

        False also where the forge will not say. An outage raises.
        """

    def pull(self, number: int) -> Pull: ...

    def open_pulls(self) -> list[Pull]: ...

    def pulls_from(self, branch: str, fork: str = "") -> list[Pull]:
        """Those from a branch of this repository, or of the fork at that path. Newest first."""

    def head_ref(self, pull: Pull) -> str:
        """The ref under which this repository serves the head, even of a fork."""

    def source_path(self, pull: Pull) -> str:
        """The path of the repository that holds the branch."""

    def progress(self, number: int, manual_jobs_block: bool = False) -> PullProgress:
        """With `manual_jobs_block`, even a manual job that may fail has to be started first."""

    def job_log(self, job: str) -> str: ...

    def retry(self, checks: Sequence[CiCheck]) -> None: ...

    def open_pull(
        self, branch: str, base: str, title: str, body: str, *, fork: str = "", draft: bool = False
    ) -> Pull: ...

    def retarget(self, pull: Pull, base: str) -> None: ...

    def comment(self, pull: Pull, body: str, internal: bool = False) -> None: ...

    def reply(self, pull: Pull, thread: str, body: str) -> None: ...

    def resolve(self, pull: Pull, thread: str) -> None: ...

    def review(self, pull: Pull, body: str, request_changes: bool) -> bool:
        """Returns whether changes were requested, which a forge may not let this account do."""

    def merge(self, pull: Pull, method: MergeMethod) -> None:
        """Merges or queues `pull.head` and no other commit. Read the state back to know which."""

    def issue(self, number: int) -> Issue: ...

    def open_issues(self, label: str = "") -> list[Issue]: ...

    def own_latest_issues(self) -> list[Issue]:
        """The last hundred that this account opened, in any state."""

    def issue_comments(self, issue: Issue) -> list[Comment]: ...

    def labels(self) -> dict[str, str]:
        """The labels that an issue can have, each with its description."""

    def open_issue(self, title: str, body: str, labels: Sequence[str] = ()) -> Issue: ...

    def comment_on_issue(self, issue: Issue, body: str) -> None: ...

    def edit_issue(self, issue: Issue, title: str, body: str = "") -> None:
        """Without a body, the text is left alone."""
