"""A plan's threads: the issue and the pull requests on which it posts and is answered."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from hashlib import sha256
from typing import NamedTuple, cast

from task_shepherd.engine.state import State
from task_shepherd.fleet import github
from task_shepherd.fleet.record import OWN_ISSUE
from task_shepherd.forges import posted
from task_shepherd.forges.model import Comment, Forge, ForgeError, Issue
from task_shepherd.kinds.pulls.model.follow import Follow
from task_shepherd.kinds.pulls.model.remote import UPSTREAM
from task_shepherd.kinds.pulls.model.ship import ShipOptions, shipped


class Thread(NamedTuple):
    is_pull: bool
    number: int


# Without the threads that are gone.
Said = Mapping[Thread, Sequence[Comment]]


def threads_of(state: State) -> list[Thread]:
    """New posts go to the last."""
    issues, pulls = list[int](), list[int]()
    # Otherwise its numbers are another repository's.
    if not UPSTREAM.get(state):
        ships = (each for each in state.plan.segments.values() if each.kind == "ship")
        issues = [cast(ShipOptions, each.options).get("issue", 0) for each in ships]
        pulls = [each.number for each in state.kinds(Follow)]
        pulls += [ship.pull["number"]] if (ship := shipped(state)) and ship.pull else []
    found = [Thread(False, each) for each in (*issues, OWN_ISSUE.get(state))]
    found += [Thread(True, each) for each in pulls]
    return [each for each in dict.fromkeys(found) if each.number]


def read(forge: Forge, threads: Iterable[Thread]) -> dict[Thread, list[Comment]]:
    wanted, said = list(dict.fromkeys(threads)), dict[Thread, list[Comment]]()
    size = github.THREADS_PER_CALL if forge.repository.forge == "github" else 1
    for start in range(0, len(wanted), size):
        said |= _read(forge, wanted[start : start + size])
    return said


def _read(forge: Forge, threads: Sequence[Thread]) -> dict[Thread, list[Comment]]:
    try:
        if forge.repository.forge == "github":
            return dict(zip(threads, github.comments_on(forge.repository, threads), strict=True))
        return {each: _notes(forge, each) for each in threads}
    except ForgeError as error:
        if error.status not in (404, 410):
            raise
    if not (half := len(threads) // 2):
        return {}
    return _read(forge, threads[:half]) | _read(forge, threads[half:])


def _notes(forge: Forge, thread: Thread) -> list[Comment]:
    if not thread.is_pull:
        return forge.issue_comments(Issue("", thread.number, "", "", ""))
    talks = forge.progress(thread.number).conversations
    # A reply stands in its discussion, and ids give the order in time.
    return sorted((note for each in talks for note in each.comments), key=lambda n: int(n.id))


def key_for(state: State, *parts: object) -> str:
    """A name for one post that is the same in every job. Its first part names the plan."""
    return f"{_prefix(state)}{digest(parts)}"


def _prefix(state: State) -> str:
    return f"ci.{digest(state.started_at)}."


def digest(value: object) -> str:
    return sha256(repr(value).encode()).hexdigest()[:12]


class Talk:
    """What has been said on one plan's threads."""

    def __init__(self, state: State, said: Said) -> None:
        self._prefix, self._own_issue = _prefix(state), Thread(False, OWN_ISSUE.get(state))
        self.said = {each: list(said[each]) for each in threads_of(state) if each in said}

    def own_keys(self, thread: Thread | None = None) -> set[str]:
        """Of the plan's own posts."""
        comments = (c for each, said in self.said.items() if thread in (None, each) for c in said)
        return {key for key in posted.keys_posted(comments) if key.startswith(self._prefix)}

    def others(self) -> Iterator[tuple[Thread, Comment, frozenset[str]]]:
        """What others have said since the plan came there, each with the keys of the posts above.

        Anything earlier was meant for another plan.
        """
        for thread, comments in self.said.items():
            above: frozenset[str] = frozenset()
            for comment in comments:
                if key := posted.key_in(comment.body):
                    if posted.is_ours(comment) and key.startswith(self._prefix):
                        above |= {key}
                elif above or thread == self._own_issue:
                    yield thread, comment, above
