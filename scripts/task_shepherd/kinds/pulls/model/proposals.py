"""Proposed changes to the issue tracker, and the user's choice among them."""

import re
from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Literal, NamedTuple, NotRequired, Required, TypedDict

from task_shepherd.errors import BadInput
from task_shepherd.forges.model import Issue
from task_shepherd.text import first_of, joined

ProposalAction = Literal["comment", "edit", "create"]

CONFIDENTIAL = "[confidential]"
_CHOICE = re.compile(
    r"(?:(?:approve|accept|apply)\s+)?(?:only\s+)?"
    r"(?:(?P<none>none)|(?P<all>all)(?:,?\s+(?:except|but)\s+(?P<less>.+))?|(?P<some>.+))"
)


class ListedIssue(NamedTuple):
    number: int
    title: str
    # Of the title and body as read, so that an edit replaces nothing that came later.
    digest: str


class StoredProposal(TypedDict, total=False):
    action: Required[ProposalAction]
    issue: int
    title: str
    body: str
    finding: str
    labels: list[str]


class Proposed(TypedDict):
    """`schemas/tracker.schema.json`"""

    proposals: list[StoredProposal]
    questions: NotRequired[list[str]]


class Proposal(NamedTuple):
    action: ProposalAction
    body: str = ""
    title: str = ""
    issue: int = 0
    # The deferred finding or follow-up that this records.
    finding: str = ""
    labels: Sequence[str] = ()


def listed(issue: Issue) -> ListedIssue:
    digest = sha256(repr((issue.title, issue.body)).encode()).hexdigest()[:12]
    return ListedIssue(issue.number, shown_title(issue), digest)


def shown_title(issue: Issue) -> str:
    return f"{CONFIDENTIAL} {issue.title}" if issue.confidential else issue.title


def read(result: Proposed) -> list[Proposal]:
    # JSON Schema takes 1.0 for an integer.
    found = (Proposal(**entry) for entry in result["proposals"])
    return [each._replace(issue=int(each.issue)) for each in found]


def check(
    proposed: Sequence[Proposal],
    issues: Mapping[int, ListedIssue],
    deferred: Sequence[str],
    labels: Sequence[str],
) -> None:
    for number, proposal in enumerate(proposed, 1):
        if problem := _problem(proposal, issues) or _label_problem(proposal, labels):
            raise BadInput(f"Proposal {number}: {problem}")
    edited = [each.issue for each in proposed if each.action == "edit"]
    if len(edited) != len(set(edited)):
        raise BadInput("Two proposals edit the same issue. Make them one.")
    if missing := [each for each in deferred if all(p.finding != each for p in proposed)]:
        raise BadInput(
            f"No proposal names these deferred items as its `finding`: {', '.join(missing)}."
        )


def _problem(proposal: Proposal, issues: Mapping[int, ListedIssue]) -> str:
    if proposal.action != "create" and proposal.issue not in issues:
        return "`issue` must be the number of an open issue."
    if proposal.action == "create" and not proposal.title.strip():
        return "a new issue needs a `title`."
    if proposal.title.startswith(CONFIDENTIAL):
        return f"{CONFIDENTIAL} is a mark, and no part of a title. A new issue is public."
    retitles = proposal.action == "edit" and proposal.title.strip()
    return "" if retitles or proposal.body.strip() else "it needs a `body`."


def _label_problem(proposal: Proposal, labels: Sequence[str]) -> str:
    if proposal.labels and proposal.action != "create":
        return "only a new issue takes `labels`."
    if unknown := [each for each in proposal.labels if each not in labels]:
        known = ", ".join(first_of(labels, 100)) or "none"
        return f"the repository has no label {unknown[0]!r}. It has: {known}."
    return ""


def question(
    proposed: Sequence[Proposal], issues: Mapping[int, ListedIssue], repository: str
) -> str:
    lines = [f"Apply these to the issues of {repository}?"]
    for number, proposal in enumerate(proposed, 1):
        lines += ["", f"{number}. {_heading(proposal, issues)}"]
        lines += [f"    {line}" for line in proposal.body.splitlines()]
    return "\n".join([*lines, "", "`approve` applies all, `decide` those named, `decline` none."])


def _heading(proposal: Proposal, issues: Mapping[int, ListedIssue]) -> str:
    if proposal.action == "create":
        labels = f" (labels: {', '.join(proposal.labels)})" if proposal.labels else ""
        return f"Open an issue: {proposal.title}{labels}"
    issue = f"#{proposal.issue} ({issues[proposal.issue].title})"
    if proposal.action == "comment":
        return f"Comment on {issue}"
    retitle = f"retitle it {proposal.title!r}" if proposal.title else ""
    return f"Edit {issue}: " + joined(" and ", retitle, "replace its text" if proposal.body else "")


def choose(text: str, count: int) -> list[int]:
    said = _CHOICE.fullmatch(" ".join(text.lower().split()).rstrip("."))
    if said and said["none"]:
        return []
    if said and said["all"]:
        left_out = _numbers(said["less"], count) if said["less"] else set()
        return [number for number in range(1, count + 1) if number not in left_out]
    return sorted(_numbers(said["some"] if said else "", count))


def _numbers(text: str, count: int) -> set[int]:
    known = {str(number) for number in range(1, count + 1)}
    words = set(re.findall(r"[^\s,]+", text)) - {"and"}
    if not words or not words <= known:
        raise BadInput(
            f"Cannot tell which proposals {text!r} means. Give numbers from 1 to {count}, "
            'as in "1, 3", or "all except 2", "all" or "none".'
        )
    return {int(word) for word in words}
