"""The Forge protocol for GitHub."""

from collections.abc import Sequence
from functools import cached_property
from urllib.parse import quote

from task_shepherd.forges.github import api, reading
from task_shepherd.forges.github.api import Api
from task_shepherd.forges.model import (
    Author,
    CiCheck,
    Comment,
    ForgeError,
    Issue,
    MergeMethod,
    Pull,
    PullProgress,
    Repository,
)

_NEWEST_FIRST = "orderBy: {field: CREATED_AT, direction: DESC}"
# Newer versions of gh refuse to print a coloured log without this flag; older ones lack it.
_COLOURED_LOG = "--allow-escape-sequences"


class GitHub:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self._api = Api(repository)
        self._rest = f"repos/{quote(repository.path)}"

    def account(self) -> str:
        return self._login

    @cached_property
    def _login(self) -> str:
        return str(self._api.query("query { viewer { login } }")["viewer"]["login"])

    @cached_property
    def _id(self) -> str:
        return str(self._api.repository("id")["id"])

    def default_branch(self) -> str:
        branch = self._api.repository("defaultBranchRef { name }")["defaultBranchRef"]
        return branch["name"] if branch else ""

    def is_member(self, author: Author) -> bool:
        """A private member of the organisation looks like a stranger, so permission is asked."""
        if author.member:
            return True
        path = f"{self._rest}/collaborators/{quote(author.login, safe='')}/permission"
        try:
            return self._api.client.send("GET", path).json()["permission"] in ("admin", "write")
        except ForgeError as error:
            if error.refused:
                return False
            raise

    def pull(self, number: int) -> Pull:
        return reading.pull(self._api.numbered("pullRequest", number, api.PULL))

    def open_pulls(self) -> list[Pull]:
        nodes = self._api.listing("pullRequests", api.PULL, "states: [OPEN]")
        return [reading.pull(node) for node in nodes]

    def pulls_from(self, branch: str) -> list[Pull]:
        filters = f"headRefName: $branch {_NEWEST_FIRST}"
        nodes = self._api.listing(
            "pullRequests", api.PULL, filters, "$branch: String!", branch=branch
        )
        return [reading.pull(node) for node in nodes if not node["isCrossRepository"]]

    def head_ref(self, pull: Pull) -> str:
        return f"refs/pull/{pull.number}/head"

    def source_path(self, pull: Pull) -> str:
        node = self._api.numbered("pullRequest", pull.number, "headRepository { nameWithOwner }")
        return node["headRepository"]["nameWithOwner"] if node["headRepository"] else ""

    def progress(self, number: int) -> PullProgress:
        whole = self._api.whole
        node = self._api.numbered("pullRequest", number, api.PROGRESS)
        reviews = whole(node, "PullRequest", "reviews")
        threads = [
            reading.thread(thread, whole(thread, "PullRequestReviewThread", "comments"))
            for thread in whole(node, "PullRequest", "reviewThreads")
        ]
        remarks = map(reading.remark, whole(node, "PullRequest", "comments"))
        return PullProgress(
            reading.pull(node),
            [*reading.reviews(reviews), *threads, *remarks],
            self._checks(node),
            reading.review_state(node["reviewDecision"], reviews),
            reading.mergeability(node),
            node["mergeStateStatus"].lower(),
        )

    def _checks(self, pull: reading.Node) -> list[CiCheck]:
        for entry in pull["commits"]["nodes"]:
            commit, rollup = entry["commit"], entry["commit"]["statusCheckRollup"]
            if commit["oid"] == pull["headRefOid"]:
                whole = self._api.whole
                contexts = whole(rollup, "StatusCheckRollup", "contexts") if rollup else []
                suites = whole(commit, "Commit", "checkSuites") if commit["checkSuites"] else []
                return reading.checks(contexts, suites)
        return []

    def job_log(self, job: str) -> str:
        path = f"{self._rest}/actions/jobs/{job}/logs"
        try:
            return self._api.client.send("GET", path, flags=[_COLOURED_LOG]).text
        except ForgeError as error:
            if error.status:
                raise
            return self._api.client.send("GET", path).text

    def retry(self, checks: Sequence[CiCheck]) -> None:
        # By CI run: while one of its jobs runs again, GitHub refuses to restart another.
        for run in dict.fromkeys(check.run for check in checks):
            self._api.client.send("POST", f"{self._rest}/actions/runs/{run}/rerun-failed-jobs", {})

    def open_pull(self, branch: str, base: str, title: str, body: str) -> Pull:
        created = self._api.mutate(
            "createPullRequest",
            f"pullRequest {{ {api.PULL} }}",
            repositoryId=self._id,
            headRefName=branch,
            baseRefName=base,
            title=title,
            body=body,
        )
        return reading.pull(created["pullRequest"])

    def comment(self, pull: Pull, body: str) -> None:
        self._api.mutate("addComment", subjectId=pull.id, body=body)

    def reply(self, pull: Pull, thread: str, body: str) -> None:
        name = "addPullRequestReviewThreadReply"
        self._api.mutate(name, pullRequestReviewThreadId=thread, body=body)

    def resolve(self, pull: Pull, thread: str) -> None:
        self._api.mutate("resolveReviewThread", threadId=thread)

    def review(self, pull: Pull, body: str, request_changes: bool) -> bool:
        # GitHub lets nobody request changes to their own pull request.
        requested = request_changes and pull.author != self.account()
        self._api.mutate(
            "addPullRequestReview",
            pullRequestId=pull.id,
            commitOID=pull.head,
            event="REQUEST_CHANGES" if requested else "COMMENT",
            body=body,
        )
        return requested

    def merge(self, pull: Pull, method: MergeMethod) -> None:
        pinned = {"pullRequestId": pull.id, "expectedHeadOid": pull.head}
        node = self._api.numbered("pullRequest", pull.number, "isMergeQueueEnabled")
        if node["isMergeQueueEnabled"]:
            self._api.mutate("enqueuePullRequest", **pinned)
        else:
            self._api.mutate("mergePullRequest", mergeMethod=method.upper(), **pinned)

    def issue(self, number: int) -> Issue:
        return reading.issue(self._api.numbered("issue", number, api.ISSUE))

    def open_issues(self) -> list[Issue]:
        nodes = self._api.listing("issues", api.ISSUE, "states: [OPEN]")
        return [reading.issue(node) for node in nodes]

    def own_latest_issues(self) -> list[Issue]:
        filters = f"filterBy: {{createdBy: $login}} {_NEWEST_FIRST}"
        selection = api.connection("issues", api.ISSUE, filters)
        found = self._api.repository(selection, "$login: String!", login=self.account())
        return [reading.issue(node) for node in found["issues"]["nodes"]]

    def issue_comments(self, issue: Issue) -> list[Comment]:
        selection = f"id {api.first_page('comments')}"
        node = self._api.numbered("issue", issue.number, selection)
        return [reading.comment(each) for each in self._api.whole(node, "Issue", "comments")]

    def labels(self) -> dict[str, str]:
        nodes = self._api.listing("labels", "name description", "")
        return {node["name"]: node["description"] or "" for node in nodes}

    def open_issue(self, title: str, body: str, labels: Sequence[str] = ()) -> Issue:
        known = self._api.listing("labels", "id name", "") if labels else []
        ids = [node["id"] for node in known if node["name"] in labels]
        selection = f"issue {{ {api.ISSUE} }}"
        created = self._api.mutate(
            "createIssue", selection, repositoryId=self._id, title=title, body=body, labelIds=ids
        )
        return reading.issue(created["issue"])

    def comment_on_issue(self, issue: Issue, body: str) -> None:
        self._api.mutate("addComment", subjectId=issue.id, body=body)

    def edit_issue(self, issue: Issue, title: str, body: str) -> None:
        self._api.mutate("updateIssue", id=issue.id, title=title, body=body)
