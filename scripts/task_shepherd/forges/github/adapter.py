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
        self._writers: dict[str, bool] = {}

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

    def parent(self) -> str:
        parent = self._api.repository("parent { nameWithOwner }")["parent"]
        return parent["nameWithOwner"] if parent else ""

    def hides_checks(self) -> bool:
        try:
            self._api.repository(api.TRUNK_CHECKS)
        except ForgeError as error:
            if not _forbidden(error):
                raise
            return True
        return False

    def can_write(self, author: Author) -> bool:
        if not author.writes and author.login not in self._writers:
            self._writers[author.login] = self._permission(author.login) in ("admin", "write")
        return author.writes or self._writers[author.login]

    def _permission(self, login: str) -> str:
        """GitHub tells only an account that may push. A maintainer's is given as `write`."""
        path = f"{self._rest}/collaborators/{quote(login, safe='')}/permission"
        try:
            return str(self._api.client.send("GET", path).json()["permission"])
        except ForgeError as error:
            if not error.withheld:
                raise
            return ""

    def pull(self, number: int) -> Pull:
        return reading.pull(self._api.numbered("pullRequest", number, api.PULL))

    def open_pulls(self) -> list[Pull]:
        nodes = self._api.listing("pullRequests", api.PULL, "states: [OPEN]")
        return [reading.pull(node) for node in nodes]

    def pulls_from(self, branch: str, fork: str = "") -> list[Pull]:
        filters = f"headRefName: $branch {_NEWEST_FIRST}"
        selection = f"{api.PULL} headRepository {{ nameWithOwner }}"
        nodes = self._api.listing(
            "pullRequests", selection, filters, "$branch: String!", branch=branch
        )
        if not fork:
            return [reading.pull(node) for node in nodes if not node["isCrossRepository"]]
        return [reading.pull(node) for node in nodes if _source(node).lower() == fork.lower()]

    def head_ref(self, pull: Pull) -> str:
        return f"refs/pull/{pull.number}/head"

    def source_path(self, pull: Pull) -> str:
        node = self._api.numbered("pullRequest", pull.number, "headRepository { nameWithOwner }")
        return _source(node)

    def progress(self, number: int, manual_jobs_block: bool = False) -> PullProgress:
        whole = self._api.whole
        try:
            node = self._api.numbered("pullRequest", number, api.PROGRESS)
        except ForgeError as error:
            if not _forbidden(error):
                raise
            # A fine-grained token may be refused the checks, and nothing else.
            node = self._api.numbered("pullRequest", number, api.TALK)
        reviews = whole(node, "PullRequest", "reviews")
        # Reviews tell this even to an account that may not ask, such as a fork's.
        self._writers.update(dict.fromkeys(reading.writers(reviews), True))
        threads = [
            reading.thread(thread, said)
            for thread in whole(node, "PullRequest", "reviewThreads")
            if (said := reading.submitted(whole(thread, "PullRequestReviewThread", "comments")))
        ]
        remarks = map(reading.remark, whole(node, "PullRequest", "comments"))
        return PullProgress(
            reading.pull(node),
            [*reading.reviews(reviews), *threads, *remarks],
            self._checks(node) if "commits" in node else [],
            reading.review_state(node["reviewDecision"], reviews),
            reading.mergeability(node),
            node["mergeStateStatus"].lower(),
            methods=reading.merge_methods(node),
            may_merge=reading.may_merge(node),
            pending_review=reading.submitted(reviews) != reviews,
            checks_hidden="commits" not in node,
        )

    def _checks(self, pull: reading.Node) -> list[CiCheck]:
        for entry in pull["commits"]["nodes"]:
            commit, rollup = entry["commit"], entry["commit"]["statusCheckRollup"]
            if commit["oid"] == pull["headRefOid"]:
                whole, number = self._api.whole, pull["number"]
                contexts = (
                    whole(rollup, "StatusCheckRollup", "contexts", number=number) if rollup else []
                )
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

    def open_pull(
        self, branch: str, base: str, title: str, body: str, *, fork: str = "", draft: bool = False
    ) -> Pull:
        head = {"headRefName": branch}
        if fork:
            # The owner alone does not name a fork within the upstream's own organisation.
            head["headRepositoryId"] = GitHub(self.repository._replace(path=fork))._id
            head["headRefName"] = f"{fork.partition('/')[0]}:{branch}"
        created = self._api.mutate(
            "createPullRequest",
            f"pullRequest {{ {api.PULL} }}",
            repositoryId=self._id,
            baseRefName=base,
            title=title,
            body=body,
            draft=draft,
            **head,
        )
        return reading.pull(created["pullRequest"])

    def retarget(self, pull: Pull, base: str) -> None:
        self._api.mutate("updatePullRequest", pullRequestId=pull.id, baseRefName=base)

    def comment(self, pull: Pull, body: str, internal: bool = False) -> None:
        if internal:
            raise ForgeError("GitHub has no internal comments.", 422)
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

    def open_issues(self, label: str = "") -> list[Issue]:
        filters, labels = "states: [OPEN] labels: $labels", [label] if label else None
        nodes = self._api.listing("issues", api.ISSUE, filters, "$labels: [String!]", labels=labels)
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

    def edit_issue(self, issue: Issue, title: str, body: str = "") -> None:
        text = {"body": body} if body else {}
        self._api.mutate("updateIssue", id=issue.id, title=title, **text)


def _source(pull: reading.Node) -> str:
    return pull["headRepository"]["nameWithOwner"] if pull["headRepository"] else ""


def _forbidden(error: ForgeError) -> bool:
    return error.refused and error.status == 403
