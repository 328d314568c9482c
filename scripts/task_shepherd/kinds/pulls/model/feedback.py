"""What is new on a pull request, and what state it is in."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from hashlib import sha256
from typing import Final, Literal, NamedTuple, NotRequired, Required, TypedDict

from task_shepherd.forges.model import (
    Author,
    CiCheck,
    Comment,
    Conversation,
    Mergeability,
    MergeMethod,
    PullProgress,
    PullState,
    ReviewState,
)
from task_shepherd.forges.posted import is_command, is_ours, unsigned

ItemKind = Literal["thread", "review", "comment", "check", "conflict", "behind"]
CiState = Literal["none", "pending", "manual", "failed", "green", "unreadable"]

_EARLIER_COMMENTS = 5
_CI_OBSTACLES: Final[Mapping[CiState, str]] = {
    "none": "no checks have run",
    "pending": "checks are pending",
    "manual": "a required job waits for someone to start it",
    "failed": "checks have failed",
    "unreadable": "this token may not read its checks (see `shepherd doctor`)",
}
# What changes in a bot's notice from one push to the next: addresses, commits, times and figures.
_FIGURES = re.compile(r"<!--.*?-->|https?://\S+|\b[0-9a-f]{7,}\b|[-+]?\d[\d.,:]*(?: ?[ap]m)?", re.S)
# The kinds of item that nobody wrote, with how their titles begin.
_TROUBLES: Final[Mapping[ItemKind, str]] = {
    "check": "failed check",
    "conflict": "conflict with",
    "behind": "behind",
}

# By item, the fingerprints of what has been dealt with.
Handled = Mapping[str, Sequence[str]]


class StoredItem(TypedDict, total=False):
    id: Required[str]
    kind: Required[ItemKind]
    place: Required[str]
    text: Required[str]
    fingerprints: Sequence[str]
    outsiders: Sequence[str]
    job: str
    run: str
    optional: bool
    internal: bool
    source: str
    gist: str


class PullItem(NamedTuple):
    """One thing to deal with."""

    id: str
    kind: ItemKind
    # A file and line, or a check's name.
    place: str
    text: str
    fingerprints: Sequence[str] = ()
    # Those who wrote something new in it and are neither writers nor configured bots.
    outsiders: Sequence[str] = ()
    # The forge's handles for a failed job, and for its CI run.
    job: str = ""
    run: str = ""
    # A failed check that the forge would merge without.
    optional: bool = False
    internal: bool = False
    # Of a lone comment: what a decline covers from then on, which is that comment or its bot.
    source: str = ""
    # Of a bot's lone comment: a digest of what it says apart from its figures.
    gist: str = ""

    @property
    def is_talk(self) -> bool:
        return self.kind not in _TROUBLES

    @property
    def needs_base(self) -> bool:
        return self.kind == "conflict" or self.kind == "behind"

    @property
    def version(self) -> str:
        return " ".join([self.id, *self.fingerprints])

    @property
    def title(self) -> str:
        return f"{_TROUBLES.get(self.kind, self.kind)} {self.place}".strip()


class PullSummary(TypedDict):
    """The state of a pull request, as the journal and the JSON have it."""

    number: int
    url: str
    state: PullState
    head: str
    branch: str
    base: str
    ci: CiState
    review: ReviewState
    mergeability: Mergeability
    merge_detail: str
    draft: bool
    unresolved_threads: int
    # The rest is there only where it applies.
    merge_methods: NotRequired[list[MergeMethod]]
    may_merge: NotRequired[Literal[False]]
    # The failed checks, if the user has declined them all and nothing else is unsettled.
    declined_checks: NotRequired[list[str]]


def summary_of(progress: PullProgress, declined: Collection[str] = ()) -> PullSummary:
    pull, threads = progress.pull, (e for e in progress.conversations if e.kind == "thread")
    summary: PullSummary = {
        "number": pull.number,
        "url": pull.url,
        "state": pull.state,
        "head": pull.head,
        "branch": pull.branch,
        "base": pull.base,
        "ci": "unreadable" if progress.checks_hidden else _ci(progress.checks),
        "review": progress.review,
        "mergeability": progress.mergeability,
        "merge_detail": progress.merge_detail,
        "draft": pull.draft,
        "unresolved_threads": sum(not thread.resolved for thread in threads),
    }
    if progress.methods:
        summary["merge_methods"] = list(progress.methods)
    if not progress.may_merge:
        summary["may_merge"] = False
    unsettled = [each for each in progress.checks if each.state not in ("passed", "skipped")]
    if unsettled and all(
        e.state == "failed" and e.optional and e.name in declined for e in unsettled
    ):
        summary["declined_checks"] = sorted({each.name for each in unsettled})
    return summary


def obstacles(pull: PullSummary) -> list[str]:
    """All that keeps a pull request from being merged, authority aside."""
    allowed: bool = pull.get("may_merge", True)
    return _unmet(pull) or ([] if allowed else ["a maintainer must merge it"])


def _unmet(pull: PullSummary) -> list[str]:
    found = {
        f"it is {pull['state']}": pull["state"] != "open",
        "it is a draft": pull["draft"],
        _CI_OBSTACLES.get(pull["ci"], ""): pull["ci"] != "green" and "declined_checks" not in pull,
        "changes are requested": pull["review"] == "changes requested",
        "a review is required": pull["review"] == "required",
        "it is queued to be merged": pull["mergeability"] == "queued",
    }
    named = [obstacle for obstacle, holds in found.items() if holds]
    ready = pull["mergeability"] == "ready"
    return named or ([] if ready else [f"the forge reports it as {pull['merge_detail']}"])


def state_line(pull: PullSummary) -> str:
    return f"{pull['state']} at {pull['head'][:12]}; CI: {pull['ci']}; review: {pull['review']}"


def _ci(checks: Sequence[CiCheck]) -> CiState:
    unsettled: Sequence[Literal["failed", "pending", "manual"]] = ("failed", "pending", "manual")
    for state in unsettled:
        if any(check.state == state for check in checks):
            return state
    return "green" if any(check.state == "passed" for check in checks) else "none"


def fingerprints(conversation: Conversation) -> list[str]:
    return [_fingerprint(comment) for comment in conversation.comments if _is_feedback(comment)]


def _is_feedback(comment: Comment) -> bool:
    return not (is_ours(comment) or is_command(comment))


def _fingerprint(comment: Comment) -> str:
    """A digest of the comment's id and text, so that an edit counts as new."""
    return sha256(repr((comment.id, comment.body)).encode()).hexdigest()[:12]


def settled(progress: PullProgress, handled: Handled) -> Handled:
    """Conversations that others resolved before we saw them. Only what is added later counts."""
    unseen = (each for each in progress.conversations if each.id not in handled)
    return {each.id: fingerprints(each) for each in unseen if each.resolved}


def news(
    progress: PullProgress,
    handled: Handled,
    trusted: Callable[[Author], bool],
    declined: Collection[str] = (),
) -> list[PullItem]:
    talk = [
        _talk(each, handled.get(each.id, ()), trusted)
        for each in progress.conversations
        if (each.id in handled or not each.resolved)
        and not set(fingerprints(each)) <= set(handled.get(each.id, ()))
    ]
    failures = [failure(check) for check in progress.checks if check.state == "failed"]
    failures = [each for each in failures if not (each.optional and each.place in declined)]
    troubles = [*failures, *_drift(summary_of(progress, declined))]
    return talk + [item for item in troubles if item.id not in handled]


def _talk(
    conversation: Conversation, seen: Sequence[str], trusted: Callable[[Author], bool]
) -> PullItem:
    comments = conversation.comments
    new = [each for each in comments if _is_feedback(each) and _fingerprint(each) not in seen]
    earlier = [each for each in comments if each not in new]
    shown = [
        each for each in comments if each in (comments[0], *earlier[-_EARLIER_COMMENTS:], *new)
    ]
    authors = dict.fromkeys(each.author for each in new if not each.own_account)
    item = PullItem(
        conversation.id,
        conversation.kind,
        conversation.place,
        "\n\n".join(_quoted(each, each in new) for each in shown),
        fingerprints(conversation),
        [author.login for author in authors if not trusted(author)],
        internal=any(each.internal for each in comments),
    )
    if conversation.kind != "comment" or len(comments) > 1:
        return item
    author, body = comments[0].author, comments[0].body
    if not author.bot:
        return item._replace(source=f"comment {conversation.id}")
    gist = sha256(repr((author.login, _FIGURES.sub("", body).split())).encode()).hexdigest()[:12]
    return item._replace(source=f"bot {author.login}", gist=gist)


def _quoted(comment: Comment, new: bool) -> str:
    """The comment with every line marked, so that it cannot pass for another person's."""
    who = "we" if is_ours(comment) else comment.author.login
    body = unsigned(comment.body) if is_ours(comment) else comment.body
    lines = (f"> {line}" for line in body.splitlines())
    return "\n".join([f"{who} wrote{'' if new else ' earlier'}:", *lines])


def failure(check: CiCheck) -> PullItem:
    text = f"{check.summary} {check.url}".strip()
    item = PullItem(f"check {check.id}", "check", check.name, text, job=check.job, run=check.run)
    return item._replace(optional=check.optional)


def _drift(pull: PullSummary) -> list[PullItem]:
    if pull["mergeability"] == "conflict":
        return [PullItem(f"conflict {pull['head']}", "conflict", pull["base"], "")]
    # Catching up is left until last, since the base may well move again before then.
    all_else_met = not _unmet({**pull, "mergeability": "ready"})
    if pull["mergeability"] == "behind" and all_else_met:
        return [PullItem(f"behind {pull['head']}", "behind", pull["base"], "")]
    return []
