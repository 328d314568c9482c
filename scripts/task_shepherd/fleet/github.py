"""What only GitHub is asked: who put a label on, and many threads in one call."""

from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from task_shepherd.forges.github import api, reading
from task_shepherd.forges.github.api import Api
from task_shepherd.forges.model import Author, Comment, Issue, Repository

THREADS_PER_CALL: Final = 50
_LABELLED = f"""{api.ISSUE} lastEditedAt
    timelineItems(last: 100, itemTypes: [LABELED_EVENT, RENAMED_TITLE_EVENT]) {{ nodes {{
        __typename
        ... on LabeledEvent {{ id createdAt label {{ name }} actor {{ __typename login }} }}
        ... on RenamedTitleEvent {{ createdAt }}
    }} }}"""


class Labelled(NamedTuple):
    issue: Issue
    # The last time that the label was put on.
    event: str
    by: Author
    # Its text is no longer what that person saw.
    edited: bool


def labelled(repository: Repository, label: str) -> Iterator[Labelled]:
    """The open issues that have the label. Text and history are of one moment."""
    filters = "states: [OPEN] labels: [$label]"
    for node in Api(repository).listing(
        "issues", _LABELLED, filters, "$label: String!", label=label
    ):
        events = node["timelineItems"]["nodes"]
        puts = [e for e in events if "label" in e and e["label"]["name"].lower() == label.lower()]
        if puts:
            put, actor = puts[-1], puts[-1]["actor"] or {"login": "ghost"}
            edits = [node["lastEditedAt"], *(e["createdAt"] for e in events if "label" not in e)]
            edited = any(at and at >= put["createdAt"] for at in edits)
            by = Author(actor["login"], bot=actor.get("__typename") != "User")
            yield Labelled(reading.issue(node), put["id"], by, edited)


def comments_on(repository: Repository, threads: Sequence[tuple[bool, int]]) -> list[list[Comment]]:
    """Each thread is whether it is a pull request, and its number. One that is gone fails all."""
    client, comments = Api(repository), api.first_page("comments")
    found = client.repository(
        " ".join(
            f"t{at}: {'pullRequest' if pull else 'issue'}(number: {number:d}) {{ id {comments} }}"
            for at, (pull, number) in enumerate(threads)
        )
    )
    nodes = (
        client.whole(found[f"t{at}"], "PullRequest" if pull else "Issue", "comments")
        for at, (pull, _) in enumerate(threads)
    )
    return [[reading.comment(each) for each in said if not each["isMinimized"]] for said in nodes]
