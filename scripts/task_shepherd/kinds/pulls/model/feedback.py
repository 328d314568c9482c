"""What is new on a pull request, and where it stands."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from hashlib import sha256
from typing import NamedTuple

from task_shepherd.engine.due import Facts
from task_shepherd.forges.model import Author, CiCheck, Comment, Conversation, PullProgress
from task_shepherd.forges.posted import is_ours, unsigned

CHECK, CONFLICT, BEHIND = "check", "conflict", "behind"
_EARLIER_COMMENTS = 5
_CI_OBSTACLES = {
    "none": "no checks have run",
    "pending": "checks are pending",
    "manual": "a required job waits for someone to start it",
    "failed": "checks have failed",
}

# By item, the fingerprints of what has been dealt with.
Handled = Mapping[str, Sequence[str]]


class Item(NamedTuple):
    """One thing to deal with."""

    id: str
    # thread, review, comment, check, conflict or behind
    kind: str
    # A file and line, or a check's name.
    place: str
    text: str
    fingerprints: Sequence[str] = ()
    # Those who wrote something new in it and are neither members nor configured bots.
    outsiders: Sequence[str] = ()
    # As in `Check`.
    job: str = ""
    run: str = ""

    @property
    def is_talk(self) -> bool:
        return self.kind not in (CHECK, CONFLICT, BEHIND)

    @property
    def version(self) -> str:
        return " ".join([self.id, *self.fingerprints])

    @property
    def title(self) -> str:
        names = {CHECK: "failed check", CONFLICT: "conflict with", BEHIND: "behind"}
        return f"{names.get(self.kind, self.kind)} {self.place}".strip()


class Standing(NamedTuple):
    number: int
    url: str
    state: str
    head: str
    branch: str
    base: str
    # none, pending, manual, failed or green
    ci: str
    review: str
    mergeability: str
    merge_detail: str
    draft: bool = False
    unresolved_threads: int = 0

    @property
    def obstacles(self) -> list[str]:
        """All that keeps it from being merged, authority aside."""
        found = {
            f"it is {self.state}": self.state != "open",
            "it is a draft": self.draft,
            _CI_OBSTACLES.get(self.ci, ""): self.ci != "green",
            "changes are requested": self.review == "changes requested",
            "a review is required": self.review == "required",
            "it is queued to be merged": self.mergeability == "queued",
        }
        named = [obstacle for obstacle, holds in found.items() if holds]
        ready = self.mergeability == "ready"
        return named or ([] if ready else [f"the forge reports it as {self.merge_detail}"])

    @property
    def summary(self) -> str:
        return f"{self.state} at {self.head[:12]}; CI: {self.ci}; review: {self.review}"


def standing_of(progress: PullProgress) -> Standing:
    pull = progress.pull
    where = (pull.number, pull.url, pull.state, pull.head, pull.branch, pull.base)
    merging = (progress.mergeability, progress.merge_detail, pull.draft)
    unresolved = sum(e.kind == "thread" and not e.resolved for e in progress.conversations)
    return Standing(*where, _ci(progress.checks), progress.review, *merging, unresolved)


def _ci(checks: Iterable[CiCheck]) -> str:
    states = {check.state for check in checks}
    unsettled = (state for state in ("failed", "pending", "manual") if state in states)
    return next(unsettled, "green" if "passed" in states else "none")


def fingerprints(conversation: Conversation) -> list[str]:
    return [_fingerprint(comment) for comment in conversation.comments if not is_ours(comment)]


def _fingerprint(comment: Comment) -> str:
    """Of the text too, so that an edit is new."""
    return sha256(repr((comment.id, comment.body)).encode()).hexdigest()[:12]


def settled(progress: PullProgress, handled: Handled) -> Facts:
    """Conversations that others resolved before we saw them. Only what is added later counts."""
    unseen = (each for each in progress.conversations if each.id not in handled)
    return {each.id: fingerprints(each) for each in unseen if each.resolved}


def news(progress: PullProgress, handled: Handled, trusted: Callable[[Author], bool]) -> list[Item]:
    talk = [
        _talk(each, handled.get(each.id, ()), trusted)
        for each in progress.conversations
        if (each.id in handled or not each.resolved)
        and not set(fingerprints(each)) <= set(handled.get(each.id, ()))
    ]
    failures = [failure(check) for check in progress.checks if check.state == "failed"]
    troubles = [*failures, *_drift(standing_of(progress))]
    return talk + [item for item in troubles if item.id not in handled]


def _talk(
    conversation: Conversation, seen: Sequence[str], trusted: Callable[[Author], bool]
) -> Item:
    comments = conversation.comments
    new = [each for each in comments if not is_ours(each) and _fingerprint(each) not in seen]
    earlier = [each for each in comments if each not in new]
    shown = [
        each for each in comments if each in (comments[0], *earlier[-_EARLIER_COMMENTS:], *new)
    ]
    authors = dict.fromkeys(each.author for each in new if not each.own_account)
    return Item(
        conversation.id,
        conversation.kind,
        conversation.place,
        "\n\n".join(_quoted(each, each in new) for each in shown),
        fingerprints(conversation),
        [author.login for author in authors if not trusted(author)],
    )


def _quoted(comment: Comment, new: bool) -> str:
    """Every line is marked, so that a comment cannot pass for another person's."""
    who = "we" if is_ours(comment) else comment.author.login
    body = unsigned(comment.body) if is_ours(comment) else comment.body
    lines = (f"> {line}" for line in body.splitlines())
    return "\n".join([f"{who} wrote{'' if new else ' earlier'}:", *lines])


def failure(check: CiCheck) -> Item:
    text = f"{check.summary} {check.url}".strip()
    return Item(f"check {check.id}", CHECK, check.name, text, job=check.job, run=check.run)


def _drift(standing: Standing) -> list[Item]:
    if standing.mergeability == "conflict":
        return [Item(f"conflict {standing.head}", CONFLICT, standing.base, "")]
    # Catching up is left until last, since the base may well move again before then.
    all_else_met = not standing._replace(mergeability="ready").obstacles
    if standing.mergeability == "behind" and all_else_met:
        return [Item(f"behind {standing.head}", BEHIND, standing.base, "")]
    return []
