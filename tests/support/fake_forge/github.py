"""GitHub: every query is validated against the published schema, and executed on it."""

import functools
import re
from urllib.parse import unquote

import graphql

from fake_forge.world import ACCOUNT, FORK, Refusal
from harness import CHECKOUT

SCHEMA = CHECKOUT / ".tools" / "github-schema.graphql"
_CONCLUSIONS = {
    "passed": "SUCCESS",
    "failed": "FAILURE",
    "cancelled": "CANCELLED",
    "manual": "ACTION_REQUIRED",
}
_ERROR_TYPES = {403: "FORBIDDEN", 404: "NOT_FOUND"}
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
    if login == "ghost":
        return None
    kind = "Bot" if login.endswith("[bot]") else "User"
    return {"__typename": kind, "login": login.removesuffix("[bot]")}


def _ordered(records, orderBy):
    return records[::-1] if orderBy and orderBy["direction"] == "DESC" else records


def _conclusion(job):
    """Actions has no manual jobs. The nearest to an optional one is skipped."""
    return "SKIPPED" if job.optional and job.state == "manual" else _CONCLUSIONS.get(job.state)


def _is_required(job, pullRequestNumber=None, pullRequestId=None):
    if not (pullRequestNumber or pullRequestId):
        raise Refusal(422, "A pull request ID or pull request number is required.")
    return job.required


def _not_for_this_token():
    raise Refusal(403, "Resource not accessible by personal access token")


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
        # A fine-grained token, which is refused the checks.
        self.fine_grained = False
        self._nodes = {}

    def answer(self, method, path, _query, body):
        if path == "/graphql":
            return self._graphql(body), {}
        rest = path.removeprefix(f"/repos/{self.path}/")
        if found := re.fullmatch(r"collaborators/(.+)/permission", rest):
            if ACCOUNT not in self.world.members:
                raise Refusal(403, "Must have push access to view collaborator permission.")
            return {
                "permission": "write" if unquote(found[1]) in self.world.members else "read"
            }, {}
        if found := re.fullmatch(r"actions/jobs/(\d+)/logs", rest):
            if self.world.job(found[1]).log is None:
                raise Refusal(410, "Gone")
            return "", {"Location": f"http://{self.host}/stored-logs/{found[1]}"}
        if found := re.fullmatch(r"/stored-logs/(\d+)", path):
            return self.world.job(found[1]).log, {}
        if (
            found := re.fullmatch(r"actions/runs/(\d+)/rerun-failed-jobs", rest)
        ) and method == "POST":
            return self._rerun(list(self.world.jobs.values())[int(found[1]) - 1]), {}
        raise Refusal(404, "Not Found")

    def _rerun(self, jobs):
        if ACCOUNT not in self.world.members:
            raise Refusal(403, "Must have admin rights to Repository.")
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
                shown["type"] = _ERROR_TYPES.get(cause.status, "UNPROCESSABLE")
        return answer

    def _root(self):
        world = self.world
        mutations = {
            "createPullRequest": self._create_pull,
            "updatePullRequest": lambda pullRequestId, baseRefName: world.retarget(
                self._record(pullRequestId), baseRefName
            ),
            "addComment": self._add_comment,
            "addPullRequestReviewThreadReply": self._reply,
            "resolveReviewThread": lambda threadId: world.resolve(self._record(threadId)),
            "addPullRequestReview": self._review,
            "mergePullRequest": self._merge,
            "enqueuePullRequest": self._merge,
            "createIssue": lambda repositoryId, title, body, labelIds=(): {
                "issue": self._issue(world.open_issue(title, body, map(self._record, labelIds)))
            },
            "updateIssue": lambda id, title, body=None: world.edit_issue(
                self._record(id), title, body
            ),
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

    def _create_pull(self, repositoryId, headRefName, baseRefName, title, body, draft, **more):
        owner, _, branch = headRefName.rpartition(":")
        source = more.get("headRepositoryId")
        if repositoryId != self.path or (owner, source) not in [("", None), (ACCOUNT, FORK)]:
            raise Refusal(422, "Head sha can't be blank")
        fork = self.world.fork if owner else None
        pull = self.world.open_pull(branch, baseRefName, title, body, fork, draft)
        return {"pullRequest": self._pull(pull)}

    def _add_comment(self, subjectId, body):
        subject = self._record(subjectId)
        self.world.post("comment", subject.notes, subject.number, body)

    def _reply(self, pullRequestReviewThreadId, body):
        thread = self._record(pullRequestReviewThreadId)
        [pull] = [each for each in self.world.pulls.values() if thread in each.threads]
        self.world.post("reply", thread.notes, thread.id, body, pending=pull.has_pending_review)

    def _review(self, pullRequestId, commitOID, event, body):
        pull = self._record(pullRequestId)
        if pull.has_pending_review:
            raise Refusal(422, "User can only have one pending review per pull request")
        if event == "REQUEST_CHANGES" and pull.author == ACCOUNT:
            raise Refusal(422, "Can not request changes on your own pull request")
        verdict = "changes" if event == "REQUEST_CHANGES" else "comment"
        self.world.post("comment", pull.notes, pull.number, body, verdict)

    def _merge(self, pullRequestId, expectedHeadOid, mergeMethod=None):
        if self.world.merge_queue == bool(mergeMethod):
            raise Refusal(405, "Changes go through the merge queue exactly where there is one")
        method = (mergeMethod or "").lower()
        if not self.world.may_merge:
            raise Refusal(403, "You do not have the correct permissions to merge")
        if method and method not in self.world.methods:
            raise Refusal(405, f"{method} merges are not allowed on this repository.")
        self.world.merge(self._record(pullRequestId), expectedHeadOid, method, queue=not method)

    def _repository(self, owner, name, **_defaults):
        world = self.world
        trunk = {"name": "main", "target": lambda: self._commit("main")}
        if f"{owner}/{name}" == FORK and world.fork:
            none = {"pullRequests": [], "issues": []}
            return {
                "id": FORK,
                "parent": {"nameWithOwner": self.path},
                "defaultBranchRef": trunk,
                **none,
            }
        if f"{owner}/{name}" != self.path:
            raise Refusal(404, "Could not resolve to a Repository")
        return {
            "id": self.path,
            "parent": None,
            "defaultBranchRef": trunk,
            "viewerPermission": "WRITE" if ACCOUNT in world.members else "READ",
            "viewerDefaultMergeMethod": world.methods[0].upper(),
            "squashMergeAllowed": "squash" in world.methods,
            "mergeCommitAllowed": "merge" in world.methods,
            "rebaseMergeAllowed": "rebase" in world.methods,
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

    def _issues(self, states=None, labels=None, filterBy=None, orderBy=None, **_page):
        return [
            self._issue(issue)
            for issue in _ordered(list(self.world.issues.values()), orderBy)
            if (not states or issue.state.upper() in states)
            and (labels is None or set(labels) & set(issue.labels))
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
        past = {"lastEditedAt": None, "timelineItems": []}
        for second, (what, *more) in enumerate(issue.history):
            event = {"createdAt": f"2026-01-01T00:00:{second:02}Z"}
            if what == "edit":
                past["lastEditedAt"] = event["createdAt"]
                continue
            if what == "label":
                event |= {"actor": _actor(more[0]), "label": {"name": more[1]}}
            kind = "LabeledEvent" if what == "label" else "RenamedTitleEvent"
            past["timelineItems"].append(self._node(kind, f"{issue.number}_{second}", **event))
        return self._node("Issue", issue.number, issue, **self._common(issue, "issues"), **past)

    def _pull(self, pull):
        verdicts = self.world.verdicts(pull)
        source = FORK if pull.fork == self.world.fork else "stranger/shop"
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
            headRepository={"nameWithOwner": source if pull.fork else self.path},
            repository=lambda: self._repository(*self.path.split("/")),
            headRefOid=pull.head,
            headRefName=pull.branch,
            baseRefName=pull.base,
            author=_actor(pull.author),
            mergeable="UNKNOWN"
            if pull.computing
            else "CONFLICTING"
            if pull.conflict
            else "MERGEABLE",
            mergeStateStatus=self._merge_state(pull),
            reviewDecision=decision if self.world.requires_approval else None,
            isInMergeQueue=pull.queued,
            isMergeQueueEnabled=self.world.merge_queue,
            reviews=[self._note(note) for note in pull.notes if note.verdict],
            reviewThreads=[self._thread(thread) for thread in pull.threads],
            commits=[{"commit": self._commit(pull.head)}],
        )

    def _merge_state(self, pull):
        world = self.world
        suites = [suite["conclusion"] for suite in self.extra_suites]
        states = {
            "UNKNOWN": pull.computing,
            "DIRTY": pull.conflict,
            "BEHIND": pull.behind,
            "BLOCKED": world.blocked(pull)
            or world.unresolved(pull)
            or world.lacks_required_check(pull),
            "UNSTABLE": "CANCELLED" in suites
            or any(_conclusion(job) not in ("SUCCESS", "SKIPPED") for job in world.jobs[pull.head]),
        }
        return next((name for name, holds in states.items() if holds), "CLEAN")

    def _note(self, note, state=None):
        belongs = note.author in (self.world.members | self.world.guests) - {"private"}
        return {
            "id": f"Comment_{note.id}",
            "body": note.body,
            "author": _actor(note.author),
            "authorAssociation": "MEMBER" if belongs else "NONE",
            "authorCanPushToRepository": note.author in self.world.members,
            "viewerDidAuthor": note.author == ACCOUNT,
            "isMinimized": False,
            "lastEditedAt": "2026-01-02T00:00:00Z" if note.edited else None,
            "state": "PENDING" if note.pending else state or _VERDICTS.get(note.verdict),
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
            comments=[self._note(note, "SUBMITTED") for note in thread.notes],
        )

    def _commit(self, head):
        jobs = self.world.jobs[head]
        own = [job for job in jobs if not job.external]
        states = {job.state for job in own if not job.optional or job.state == "running"}
        unsettled = ("running", "failed", "cancelled", "manual")
        worst = next((state for state in unsettled if state in states), "passed")
        suite = self.suite(list(self.world.jobs).index(head) + 1, "CI", _CONCLUSIONS.get(worst))
        contexts = [self._status(job) if job.external else self._job(job, suite) for job in jobs]
        rollup = self._node("StatusCheckRollup", head, contexts=contexts) if jobs else None
        return self._node(
            "Commit",
            head,
            oid=head,
            statusCheckRollup=_not_for_this_token if self.fine_grained else rollup,
            checkSuites=[suite] * bool(own) + self.extra_suites,
        )

    def _status(self, job):
        return self._node(
            "StatusContext",
            job.id,
            context=job.name,
            state=_CONCLUSIONS.get(job.state, "PENDING"),
            targetUrl=None,
            description=None,
            createdAt="2026-01-01T00:00:00Z",
            isRequired=functools.partial(_is_required, job),
        )

    def suite(self, run, workflow, conclusion, event="pull_request"):
        return {
            "id": f"CheckSuite_{run}",
            "status": "COMPLETED" if conclusion else "IN_PROGRESS",
            "conclusion": conclusion,
            "workflowRun": {
                "databaseId": run,
                "event": event,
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
            conclusion=_conclusion(job),
            isRequired=functools.partial(_is_required, job),
            detailsUrl=f"http://{self.host}/jobs/{job.id}",
            title=None,
            checkSuite=suite,
        )
