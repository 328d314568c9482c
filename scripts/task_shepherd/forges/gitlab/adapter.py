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
_DEVELOPER = 30
# Projects can trigger each other in a ring.
_DEEPEST_PIPELINE = 4
_REQUEST_CHANGES = """mutation($path: ID!, $iid: String!) {
    mergeRequestRequestChanges(input: {projectPath: $path, iid: $iid}) { errors }
}"""


class GitLab:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self._client = Client("glab", {"GITLAB_HOST": repository.host})
        self._project = f"projects/{quote(repository.path, safe='')}"
        self._writers: dict[Author, bool] = {}

    def _get(self, path: str) -> Any:
        return self._client.send("GET", path).json()

    def _get_if_shown(self, path: str) -> Any:
        try:
            return self._get(path)
        except ForgeError as error:
            if not error.withheld:
                raise
            return None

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

    @cached_property
    def _settings(self) -> Record:
        return dict(self._get(self._project))

    def default_branch(self) -> str:
        return self._settings["default_branch"] or ""

    def parent(self) -> str:
        parent = self._settings.get("forked_from_project")
        return parent["path_with_namespace"] if parent else ""

    def hides_checks(self) -> bool:
        return False

    def can_write(self, author: Author) -> bool:
        if author not in self._writers:
            user = author.id or self._user_id(author.login)
            member = user and self._get_if_shown(f"{self._project}/members/all/{user}")
            self._writers[author] = bool(
                member and member["access_level"] >= _DEVELOPER and member["state"] == "active"
            )
        return self._writers[author]

    def _user_id(self, login: str) -> str:
        # An empty name would list everyone.
        users = self._get(f"users?{urlencode({'username': login})}") if login else []
        return str(users[0]["id"]) if users else ""

    def pull(self, number: int) -> Pull:
        return reading.pull(self._get(self._request(number)))

    def open_pulls(self) -> list[Pull]:
        records = self._listing(f"{self._project}/merge_requests", state="opened", sort="asc")
        return [reading.pull(record) for record in records]

    def pulls_from(self, branch: str, fork: str = "") -> list[Pull]:
        records = self._listing(f"{self._project}/merge_requests", source_branch=branch)
        if not fork:
            return [pull for pull in map(reading.pull, records) if not pull.from_fork]
        source = records and self._get_if_shown(self._other(fork)._project)
        return [
            reading.pull(e) for e in records if source and e["source_project_id"] == source["id"]
        ]

    def _other(self, path: str) -> "GitLab":
        return GitLab(self.repository._replace(path=path))

    def head_ref(self, pull: Pull) -> str:
        return f"refs/merge-requests/{pull.number}/head"

    def source_path(self, pull: Pull) -> str:
        project = self._get(self._request(pull.number))["source_project_id"]
        return self._get(f"projects/{project}")["path_with_namespace"] if project else ""

    def progress(self, number: int, manual_jobs_block: bool = False) -> PullProgress:
        path = self._request(number)
        record = self._get(path)
        discussions = self._listing(f"{path}/discussions")
        objectors = self._objectors(path) if record.get("reviewers") else set()
        conversations = [
            reading.conversation(discussion, self.account(), objectors)
            for discussion in discussions
            if not all(note["system"] for note in discussion["notes"])
        ]
        return PullProgress(
            reading.pull(record),
            conversations,
            self._checks(record, manual_jobs_block),
            reading.review_state(record, objectors, self._approved(path)),
            "queued" if self._on_train(number) else reading.mergeability(record),
            record["detailed_merge_status"],
            methods=reading.merge_methods(self._settings),
            may_merge=record["user"]["can_merge"],
        )

    def _approved(self, path: str) -> bool:
        """A rule may name approvers who cannot write, and then their word counts."""
        approvals = self._get(f"{path}/approvals")
        approvers = [reading.author(each["user"]) for each in approvals.get("approved_by") or ()]
        by_rule = approvals.get("approvals_required") and not approvals.get("approvals_left")
        return bool(by_rule) or any(map(self.can_write, approvers))

    def _objectors(self, path: str) -> set[str]:
        reviewers = self._listing(f"{path}/reviewers")
        users = (each["user"] for each in reviewers if each["state"] == "requested_changes")
        return {user["username"] for user in users if self.can_write(reading.author(user))}

    def _train(self, number: int) -> str:
        """Where a merge request joins the merge train. Empty if the project has none."""
        enabled = self._settings.get("merge_trains_enabled")
        # The setting stays on, to no effect, when merged results pipelines are turned off.
        in_effect = enabled and self._settings.get("merge_pipelines_enabled")
        return f"{self._project}/merge_trains/merge_requests/{number}" if in_effect else ""

    def _on_train(self, number: int) -> bool:
        car = self._get_if_shown(train) if (train := self._train(number)) else None
        return car is not None and car["status"] not in ("merged", "skip_merged")

    def _checks(self, record: Record, manual_jobs_block: bool) -> list[CiCheck]:
        pipeline = record.get("head_pipeline")
        if not pipeline or not self._ran_on(pipeline, record["sha"]):
            return []
        return self._jobs(pipeline, manual_jobs_block, depth=0)

    def _jobs(self, pipeline: Record, manual_jobs_block: bool, depth: int) -> list[CiCheck]:
        """A pipeline's jobs. Those of a downstream pipeline stand for the job that triggered it."""
        if pipeline["status"] == "success" and not manual_jobs_block:
            return reading.explained(pipeline, [])
        project = pipeline["project_id"]
        path = f"projects/{project}/pipelines/{pipeline['id']}"
        jobs = self._listing(f"{path}/jobs")
        found = [reading.job(job, project, manual_jobs_block) for job in jobs]
        for record in self._listing(f"{path}/bridges"):
            # It can be retried, but has no log.
            trigger = reading.job(record, project, manual_jobs_block)._replace(job="")
            below = self._downstream(record, manual_jobs_block, depth)
            found += [each._replace(name=f"{trigger.name} / {each.name}") for each in below]
            unsettled = any(each.state not in ("passed", "skipped") for each in below)
            found += [] if unsettled else [trigger]
        return reading.explained(pipeline, found)

    def _downstream(self, trigger: Record, manual_jobs_block: bool, depth: int) -> list[CiCheck]:
        pipeline = trigger.get("downstream_pipeline")
        settled = trigger["status"] == "success" or trigger["allow_failure"]
        if not pipeline or depth == _DEEPEST_PIPELINE or (settled and not manual_jobs_block):
            return []
        try:
            below = self._jobs(pipeline, manual_jobs_block, depth + 1)
        except ForgeError as error:
            if not error.withheld:
                raise
            return []
        # Where the trigger may fail, or does not wait, a failure below it does not count.
        return [each for each in below if each.state == "manual"] if settled else below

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

    def open_pull(
        self, branch: str, base: str, title: str, body: str, *, fork: str = "", draft: bool = False
    ) -> Pull:
        # It is made in the project that holds the branch.
        path = f"{(self._other(fork) if fork else self)._project}/merge_requests"
        made = self._write(
            "POST",
            path,
            title=f"Draft: {title}" if draft else title,
            description=body,
            source_branch=branch,
            target_branch=base,
            target_project_id=self._settings["id"],
        )
        return reading.pull(made)

    def retarget(self, pull: Pull, base: str) -> None:
        self._write("PUT", self._request(pull.number), target_branch=base)

    def comment(self, pull: Pull, body: str, internal: bool = False) -> None:
        self._write("POST", f"{self._request(pull.number)}/notes", body=body, internal=internal)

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
        # A plain merge would go past the train, untested against what is on it.
        train = self._train(pull.number)
        verb, path = ("POST", train) if train else ("PUT", f"{self._request(pull.number)}/merge")
        try:
            self._write(verb, path, sha=pull.head, squash=method == "squash")
        except ForgeError as error:
            if error.status != 401:
                raise
            # Here 401 means "not allowed", unless this read is refused too.
            self._get("user")
            raise ForgeError(
                f"This account may not merge it; a maintainer must. {error}", 403
            ) from None

    def issue(self, number: int) -> Issue:
        return reading.issue(self._get(f"{self._project}/issues/{number}"))

    def open_issues(self, label: str = "") -> list[Issue]:
        wanted = {"labels": label} if label else {}
        records = self._listing(f"{self._project}/issues", state="opened", sort="asc", **wanted)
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

    def edit_issue(self, issue: Issue, title: str, body: str = "") -> None:
        text = {"description": body} if body else {}
        self._write("PUT", f"{self._project}/issues/{issue.number}", title=title, **text)
