"""GitHub: every query is validated against the published schema, and executed on it."""

import functools
import re

import graphql

from fake_forge.world import ACCOUNT, Refusal
from harness import CHECKOUT

SCHEMA = CHECKOUT / ".tools" / "github-schema.graphql"
_CONCLUSIONS = {"passed": "SUCCESS", "failed": "FAILURE", "manual": "ACTION_REQUIRED"}
_VERDICTS = {"approved": "APPROVED", "changes": "CHANGES_REQUESTED", "comment": "COMMENTED"}


@functools.cache
def _schema():
    # Descriptions are most of the file, and have no bearing on a query.
    text = re.sub(r'(?s)""".*?"""', "", SCHEMA.read_text())
    # The published file itself breaks a few rules about deprecation; queries are still checked.
    return graphql.build_schema(text, assume_valid=True, assume_valid_sdl=True, no_location=True)


@functools.cache
def _validated(query):
    document = graphql.parse(query)
    return document, graphql.validate(_schema(), document)


def _resolve(source, info, **arguments):
    value = source[info.field_name]
    value = value(**arguments) if callable(value) else value
    is_connection = graphql.get_named_type(info.return_type).name.endswith("Connection")
    return _page(value, **arguments) if is_connection else value


def _page(nodes, first=None, last=None, after=None, **_filters):
    if not 0 < (first or last or 0) <= 100:
        raise graphql.GraphQLError("Ask for 1 to 100 records with `first` or `last`.")
    start = max(0, len(nodes) - last) if last else int(after or 0)
    end = start + (first or last)
    info = {"hasNextPage": end < len(nodes), "endCursor": str(end)}
    return {"nodes": nodes[start:end], "pageInfo": info}


def _actor(login):
    kind = "Bot" if login.endswith("[bot]") else "User"
    return {"__typename": kind, "login": login.removesuffix("[bot]")}


def _ordered(records, orderBy):
    return records[::-1] if orderBy and orderBy["direction"] == "DESC" else records


class GitHub:
    name = "github"
    program = "gh"
    path = "acme/shop"
    head_ref = "refs/pull/{}/head"

    def __init__(self, world, port):
        self.world, self.host = world, "github.localhost"
        # For this one host name gh speaks plain HTTP, which the proxy setting brings here.
        self.settings = {"GH_HOST": self.host, "GH_TOKEN": "made-up", "GH_TELEMETRY": "false"}
        self.extra_suites = []
        self._nodes = {}

    def answer(self, method, path, _query, body):
        if path == "/graphql":
            return self._graphql(body), {}
        rest = path.removeprefix(f"/repos/{self.path}/")
        if found := re.fullmatch(r"collaborators/(.+)/permission", rest):
            return {"permission": "write" if found[1] in self.world.members else "read"}, {}
        if found := re.fullmatch(r"actions/jobs/(\d+)/logs", rest):
            return self.world.job(found[1]).log, {}
        if (
            found := re.fullmatch(r"actions/runs/(\d+)/rerun-failed-jobs", rest)
        ) and method == "POST":
            return self._rerun(list(self.world.jobs.values())[int(found[1]) - 1]), {}
        raise Refusal(404, "Not Found")

    def _rerun(self, jobs):
        if any(job.state == "running" for job in jobs):
            raise Refusal(403, "This workflow is already running")
        self.world.retry(jobs, [job for job in jobs if job.state == "failed"])
        return {}

    def _graphql(self, body):
        document, errors = _validated(body["query"])
        if errors:
            return {"errors": [error.formatted for error in errors]}
        result = graphql.execute_sync(
            _schema(), document, self._root(), None, body["variables"], field_resolver=_resolve
        )
        answer = result.formatted
        for error, shown in zip(result.errors or (), answer.get("errors", ()), strict=True):
            if isinstance(cause := error.original_error, Refusal):
                if cause.status in (429, 502):
                    raise cause
                shown["type"] = "NOT_FOUND" if cause.status == 404 else "UNPROCESSABLE"
        return answer

    def _root(self):
        world = self.world
        mutations = {
            "createPullRequest": self._create_pull,
            "addComment": self._add_comment,
            "addPullRequestReviewThreadReply": self._reply,
            "resolveReviewThread": lambda threadId: world.resolve(self._record(threadId)),
            "addPullRequestReview": self._review,
            "mergePullRequest": self._merge,
            "enqueuePullRequest": self._merge,
            "createIssue": lambda repositoryId, title, body, labelIds=(): {
                "issue": self._issue(world.open_issue(title, body, map(self._record, labelIds)))
            },
            "updateIssue": lambda id, title, body: world.edit_issue(self._record(id), title, body),
        }
        return {
            "viewer": _actor(ACCOUNT),
            "repository": self._repository,
            "node": lambda id: self._nodes[id],
            **{
                name: lambda input, run=run: {"clientMutationId": None, **(run(**input) or {})}
                for name, run in mutations.items()
            },
        }

    def _node(self, kind, key, record=None, **fields):
        node = {"__typename": kind, "id": f"{kind}_{key}", "record": record, **fields}
        self._nodes[node["id"]] = node
        return node

    def _record(self, node_id):
        return self._nodes[node_id]["record"]

    def _create_pull(self, repositoryId, headRefName, baseRefName, title, body, **_defaults):
        return {
            "pullRequest": self._pull(self.world.open_pull(headRefName, baseRefName, title, body))
        }

    def _add_comment(self, subjectId, body):
        subject = self._record(subjectId)
        self.world.post("comment", subject.notes, subject.number, body)

    def _reply(self, pullRequestReviewThreadId, body):
        thread = self._record(pullRequestReviewThreadId)
        self.world.post("reply", thread.notes, thread.id, body)

    def _review(self, pullRequestId, commitOID, event, body):
        pull = self._record(pullRequestId)
        if event == "REQUEST_CHANGES" and pull.author == ACCOUNT:
            raise Refusal(422, "Can not request changes on your own pull request")
        verdict = "changes" if event == "REQUEST_CHANGES" else "comment"
        self.world.post("comment", pull.notes, pull.number, body, verdict)

    def _merge(self, pullRequestId, expectedHeadOid, mergeMethod=None):
        if self.world.merge_queue == bool(mergeMethod):
            raise Refusal(405, "Changes go through the merge queue exactly where there is one")
        self.world.merge(self._record(pullRequestId), expectedHeadOid, (mergeMethod or "").lower())

    def _repository(self, owner, name, **_defaults):
        if f"{owner}/{name}" != self.path:
            raise Refusal(404, "Could not resolve to a Repository")
        return {
            "id": "Repository_1",
            "defaultBranchRef": {"name": "main"},
            "pullRequest": lambda number: self._pull(self._numbered(self.world.pulls, number)),
            "issue": lambda number: self._issue(self._numbered(self.world.issues, number)),
            "pullRequests": self._pulls,
            "issues": self._issues,
            "labels": lambda **_page: [
                self._node("Label", name, name, name=name, description=description)
                for name, description in self.world.labels.items()
            ],
        }

    def _numbered(self, records, number):
        if number not in records:
            raise Refusal(404, f"Could not resolve to a record with the number of {number}.")
        return records[number]

    def _pulls(self, states=None, headRefName=None, orderBy=None, **_page):
        return [
            self._pull(pull)
            for pull in _ordered(list(self.world.pulls.values()), orderBy)
            if (not states or pull.state.upper() in states) and headRefName in (None, pull.branch)
        ]

    def _issues(self, states=None, filterBy=None, orderBy=None, **_page):
        return [
            self._issue(issue)
            for issue in _ordered(list(self.world.issues.values()), orderBy)
            if (not states or issue.state.upper() in states)
            and (not filterBy or filterBy["createdBy"] == issue.author)
        ]

    def _common(self, record, folder):
        return {
            "number": record.number,
            "url": f"http://{self.host}/{self.path}/{folder}/{record.number}",
            "title": record.title,
            "body": record.body,
            "comments": [self._note(note) for note in record.notes if not note.verdict],
        }

    def _issue(self, issue):
        return self._node("Issue", issue.number, issue, **self._common(issue, "issues"))

    def _pull(self, pull):
        verdicts = set(pull.verdicts.values())
        decision = "REVIEW_REQUIRED" if self.world.blocked(pull) else "APPROVED"
        decision = "CHANGES_REQUESTED" if "changes" in verdicts else decision
        return self._node(
            "PullRequest",
            pull.number,
            pull,
            **self._common(pull, "pull"),
            state=pull.state.upper(),
            isDraft=pull.draft,
            isCrossRepository=bool(pull.fork),
            headRepository={"nameWithOwner": "stranger/shop" if pull.fork else self.path},
            headRefOid=pull.head,
            headRefName=pull.branch,
            baseRefName=pull.base,
            author=_actor(pull.author),
            mergeable="CONFLICTING" if pull.conflict else "MERGEABLE",
            mergeStateStatus=self._merge_state(pull),
            reviewDecision=decision if self.world.requires_approval else None,
            isInMergeQueue=pull.queued,
            isMergeQueueEnabled=self.world.merge_queue,
            reviews=[self._note(note) for note in pull.notes if note.verdict],
            reviewThreads=[self._thread(thread) for thread in pull.threads],
            commits=[{"commit": self._commit(pull.head)}],
        )

    def _merge_state(self, pull):
        if pull.conflict or pull.behind:
            return "DIRTY" if pull.conflict else "BEHIND"
        if self.world.blocked(pull):
            return "BLOCKED"
        unsettled = any(j.state != "passed" and not j.optional for j in self.world.jobs[pull.head])
        return "UNSTABLE" if unsettled else "CLEAN"

    def _note(self, note):
        shows_as_member = note.author in self.world.members - {"private"}
        return {
            "id": f"Comment_{note.id}",
            "body": note.body,
            "author": _actor(note.author),
            "authorAssociation": "MEMBER" if shows_as_member else "NONE",
            "viewerDidAuthor": note.author == ACCOUNT,
            "isMinimized": False,
            "state": _VERDICTS.get(note.verdict),
        }

    def _thread(self, thread):
        return self._node(
            "PullRequestReviewThread",
            thread.id,
            thread,
            isResolved=thread.resolved,
            isOutdated=False,
            path=thread.path,
            line=thread.line,
            originalLine=thread.line,
            comments=[self._note(note) for note in thread.notes],
        )

    def _commit(self, head):
        jobs = self.world.jobs[head]
        states = {job.state for job in jobs if not job.optional}
        worst = next(
            (state for state in ("running", "failed", "manual") if state in states), "passed"
        )
        suite = self.suite(list(self.world.jobs).index(head) + 1, "CI", _CONCLUSIONS.get(worst))
        contexts = [self._job(job, suite) for job in jobs]
        rollup = self._node("StatusCheckRollup", head, contexts=contexts) if jobs else None
        suites = [suite] * bool(jobs) + self.extra_suites
        return self._node("Commit", head, oid=head, statusCheckRollup=rollup, checkSuites=suites)

    def suite(self, run, workflow, conclusion):
        return {
            "id": f"CheckSuite_{run}",
            "status": "COMPLETED" if conclusion else "IN_PROGRESS",
            "conclusion": conclusion,
            "workflowRun": {
                "databaseId": run,
                "event": "pull_request",
                "url": f"http://{self.host}/runs/{run}",
                "workflow": {"id": workflow, "name": workflow},
            },
        }

    def _job(self, job, suite):
        return self._node(
            "CheckRun",
            job.id,
            databaseId=job.id,
            name=job.name,
            status="IN_PROGRESS" if job.state == "running" else "COMPLETED",
            conclusion="SKIPPED" if job.optional else _CONCLUSIONS.get(job.state),
            detailsUrl=f"http://{self.host}/jobs/{job.id}",
            title=None,
            checkSuite=suite,
        )
