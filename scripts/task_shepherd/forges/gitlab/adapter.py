"""The Forge protocol for GitLab."""

from collections.abc import Sequence
from functools import cached_property
from itertools import count
from typing import Any
from urllib.parse import quote, urlencode

from task_shepherd.forges.client import Client
from task_shepherd.forges.gitlab import reading
from task_shepherd.forges.gitlab.reading import Record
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

_PAGE = 100
_REQUEST_CHANGES = """mutation($path: ID!, $iid: String!) {
    mergeRequestRequestChanges(input: {projectPath: $path, iid: $iid}) { errors }
}"""


class GitLab:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self._client = Client("glab", {"GITLAB_HOST": repository.host})
        self._project = f"projects/{quote(repository.path, safe='')}"

    def _get(self, path: str) -> Any:
        return self._client.send("GET", path).json()

    def _write(self, method: str, path: str, **body: object) -> Any:
        return self._client.send(method, path, body).json()

    def _listing(self, path: str, **filters: object) -> list[Record]:
        records: list[Record] = []
        for page in count(1):
            query = urlencode({**filters, "per_page": _PAGE, "page": page})
            response = self._client.send("GET", f"{path}?{query}")
            records += (found := response.json())
            # GitLab filters a page after cutting it, so a short one need not be the last.
            if not response.headers.get("X-Next-Page", "more" if len(found) == _PAGE else ""):
                break
        return records

    def _request(self, number: int) -> str:
        return f"{self._project}/merge_requests/{number}"

    def account(self) -> str:
        return self._username

    @cached_property
    def _username(self) -> str:
        return str(self._get("user")["username"])

    def default_branch(self) -> str:
        return self._get(self._project)["default_branch"] or ""

    def is_member(self, author: Author) -> bool:
        try:
            self._get(f"{self._project}/members/all/{author.id}")
        except ForgeError as error:
            if error.refused:
                return False
            raise
        return True

    def pull(self, number: int) -> Pull:
        return reading.pull(self._get(self._request(number)))

    def open_pulls(self) -> list[Pull]:
        records = self._listing(f"{self._project}/merge_requests", state="opened", sort="asc")
        return [reading.pull(record) for record in records]

    def pulls_from(self, branch: str) -> list[Pull]:
        records = self._listing(f"{self._project}/merge_requests", source_branch=branch)
        return [pull for pull in map(reading.pull, records) if not pull.from_fork]

    def head_ref(self, pull: Pull) -> str:
        return f"refs/merge-requests/{pull.number}/head"

    def source_path(self, pull: Pull) -> str:
        project = self._get(self._request(pull.number))["source_project_id"]
        return self._get(f"projects/{project}")["path_with_namespace"] if project else ""

    def progress(self, number: int) -> PullProgress:
        path = self._request(number)
        record = self._get(path)
        discussions = self._listing(f"{path}/discussions")
        objectors = self._objectors(path) if record.get("reviewers") else set()
        approved = bool(self._get(f"{path}/approvals").get("approved_by"))
        conversations = [
            reading.conversation(discussion, self.account(), objectors)
            for discussion in discussions
            if not all(note["system"] for note in discussion["notes"])
        ]
        return PullProgress(
            reading.pull(record),
            conversations,
            self._checks(record),
            reading.review_state(record, objectors, approved),
            reading.mergeability(record),
            record["detailed_merge_status"],
        )

    def _objectors(self, path: str) -> set[str]:
        reviewers = self._listing(f"{path}/reviewers")
        return {
            each["user"]["username"] for each in reviewers if each["state"] == "requested_changes"
        }

    def _checks(self, record: Record) -> list[CiCheck]:
        pipeline = record.get("head_pipeline")
        if not pipeline or not self._ran_on(pipeline, record["sha"]):
            return []
        path = f"projects/{pipeline['project_id']}/pipelines/{pipeline['id']}/jobs"
        return reading.checks(
            pipeline, [] if pipeline["status"] == "success" else self._listing(path)
        )

    def _ran_on(self, pipeline: Record, head: str) -> bool:
        """The pipeline lags behind a push, and may run on a trial merge of the head."""
        if pipeline["sha"] == head:
            return True
        if not pipeline["ref"].endswith(("/merge", "/train")):
            return False
        path = f"projects/{pipeline['project_id']}/repository/commits/{pipeline['sha']}"
        return head in self._get(path)["parent_ids"]

    def job_log(self, job: str) -> str:
        return self._client.send("GET", f"{job}/trace").text

    def retry(self, checks: Sequence[CiCheck]) -> None:
        for check in checks:
            self._write("POST", f"{check.run}/retry")

    def open_pull(self, branch: str, base: str, title: str, body: str) -> Pull:
        path = f"{self._project}/merge_requests"
        branches = {"source_branch": branch, "target_branch": base}
        return reading.pull(self._write("POST", path, title=title, description=body, **branches))

    def comment(self, pull: Pull, body: str) -> None:
        self._write("POST", f"{self._request(pull.number)}/notes", body=body)

    def reply(self, pull: Pull, thread: str, body: str) -> None:
        self._write("POST", f"{self._request(pull.number)}/discussions/{thread}/notes", body=body)

    def resolve(self, pull: Pull, thread: str) -> None:
        self._write("PUT", f"{self._request(pull.number)}/discussions/{thread}", resolved=True)

    def review(self, pull: Pull, body: str, request_changes: bool) -> bool:
        # The note goes last: it is the sign that all was done, and the request can be repeated.
        requested = request_changes and self._request_changes(pull)
        self.comment(pull, body)
        return requested

    def _request_changes(self, pull: Pull) -> bool:
        """Only an assigned reviewer may, and only on a recent GitLab."""
        variables = {"path": self.repository.path, "iid": str(pull.number)}
        try:
            answer = self._write("POST", "graphql", query=_REQUEST_CHANGES, variables=variables)
        except ForgeError as error:
            if error.retry_after or error.status >= 500:
                raise
            return False
        outcome = (answer.get("data") or {}).get("mergeRequestRequestChanges")
        return outcome is not None and not outcome["errors"]

    def merge(self, pull: Pull, method: MergeMethod) -> None:
        path = f"{self._request(pull.number)}/merge"
        self._write("PUT", path, sha=pull.head, squash=method == "squash")

    def issue(self, number: int) -> Issue:
        return reading.issue(self._get(f"{self._project}/issues/{number}"))

    def open_issues(self) -> list[Issue]:
        records = self._listing(f"{self._project}/issues", state="opened", sort="asc")
        return [reading.issue(record) for record in records]

    def own_latest_issues(self) -> list[Issue]:
        records = self._get(f"{self._project}/issues?scope=created_by_me&per_page={_PAGE}")
        return [reading.issue(record) for record in records]

    def issue_comments(self, issue: Issue) -> list[Comment]:
        notes = self._listing(f"{self._project}/issues/{issue.number}/notes", sort="asc")
        return reading.comments(notes, self.account())

    def labels(self) -> dict[str, str]:
        records = self._listing(f"{self._project}/labels")
        return {record["name"]: record["description"] or "" for record in records}

    def open_issue(self, title: str, body: str, labels: Sequence[str] = ()) -> Issue:
        path = f"{self._project}/issues"
        made = self._write("POST", path, title=title, description=body, labels=",".join(labels))
        return reading.issue(made)

    def comment_on_issue(self, issue: Issue, body: str) -> None:
        self._write("POST", f"{self._project}/issues/{issue.number}/notes", body=body)

    def edit_issue(self, issue: Issue, title: str, body: str) -> None:
        self._write("PUT", f"{self._project}/issues/{issue.number}", title=title, description=body)
