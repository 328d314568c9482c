"""GitHub's answers as our values."""

from collections.abc import Iterator, Sequence
from typing import Any

from task_shepherd.forges.model import (
    Author,
    CheckState,
    CiCheck,
    Comment,
    Conversation,
    Issue,
    Mergeability,
    MergeMethod,
    Pull,
    ReviewState,
)

Node = dict[str, Any]

_CHECK_STATES: dict[str | None, CheckState] = {
    "SUCCESS": "passed",
    "NEUTRAL": "skipped",
    "SKIPPED": "skipped",
    "ACTION_REQUIRED": "manual",
    "PENDING": "pending",
    "EXPECTED": "pending",
    None: "pending",
}
_MERGE_STATES: dict[str, Mergeability] = {
    "CLEAN": "ready",
    "HAS_HOOKS": "ready",
    # It can be merged, though a check that is not required has not passed.
    "UNSTABLE": "ready",
    "DIRTY": "conflict",
    "BEHIND": "behind",
    "UNKNOWN": "unknown",
}


def pull(node: Node) -> Pull:
    return Pull(
        id=node["id"],
        number=node["number"],
        url=node["url"],
        title=node["title"],
        body=node["body"],
        state=node["state"].lower(),
        head=node["headRefOid"],
        branch=node["headRefName"],
        base=node["baseRefName"],
        author=_login(node),
        draft=node["isDraft"],
        from_fork=node["isCrossRepository"],
    )


def issue(node: Node) -> Issue:
    return Issue(node["id"], node["number"], node["url"], node["title"], node["body"])


def _login(node: Node) -> str:
    author = node["author"] or {"login": "ghost"}
    # GraphQL drops the suffix by which an app differs from a person of the same name.
    suffix = "[bot]" if author.get("__typename") == "Bot" else ""
    return f"{author['login'].removesuffix('[bot]')}{suffix}"


def comment(node: Node) -> Comment:
    # MEMBER and COLLABORATOR say nothing: they include those who may only read.
    writes = node["authorAssociation"] == "OWNER" or node.get("authorCanPushToRepository", False)
    login = _login(node)
    author = Author(login, writes=writes, bot=login.endswith("[bot]"))
    edited = node["lastEditedAt"] is not None
    return Comment(node["id"], author, node["body"], node["viewerDidAuthor"], edited)


def submitted(nodes: Sequence[Node]) -> list[Node]:
    """Without this account's drafts, which nobody else can see yet."""
    return [node for node in nodes if node["state"] != "PENDING"]


def writers(reviews: Sequence[Node]) -> set[str]:
    return {_login(node) for node in reviews if node["authorCanPushToRepository"]}


def thread(node: Node, comments: Sequence[Node]) -> Conversation:
    line = node["line"] or node["originalLine"]
    outdated = " (outdated)" if node["isOutdated"] else ""
    place = node["path"] + (f":{line}" if line else "") + outdated
    shown = tuple(comment(each) for each in comments if not each["isMinimized"])
    return Conversation(node["id"], "thread", shown, place, node["isResolved"])


def remark(node: Node) -> Conversation:
    return Conversation(node["id"], "comment", (comment(node),), resolved=node["isMinimized"])


def reviews(nodes: Sequence[Node]) -> Iterator[Conversation]:
    verdicts = _verdicts(nodes)
    for node in submitted(nodes):
        # A reply in a thread makes a review with no text.
        if node["body"].strip():
            withdrawn = node["state"] == "DISMISSED" or (
                node["state"] == "CHANGES_REQUESTED" and verdicts[_login(node)] == "APPROVED"
            )
            resolved = withdrawn or node["isMinimized"]
            yield Conversation(node["id"], "review", (comment(node),), resolved=resolved)


def _verdicts(nodes: Sequence[Node]) -> dict[str, str]:
    """Each reviewer's latest opinion."""
    opinions = ("APPROVED", "CHANGES_REQUESTED", "DISMISSED")
    return {_login(node): node["state"] for node in nodes if node["state"] in opinions}


def review_state(decision: str | None, nodes: Sequence[Node]) -> ReviewState:
    """The decision is null wherever no rule requires a review, whatever the reviewers said."""
    counted = [node for node in nodes if node["authorCanPushToRepository"]]
    verdicts = {decision} if decision else set(_verdicts(counted).values())
    if "CHANGES_REQUESTED" in verdicts:
        return "changes requested"
    if "REVIEW_REQUIRED" in verdicts:
        return "required"
    return "approved" if "APPROVED" in verdicts else "none"


def mergeability(node: Node) -> Mergeability:
    if node["isInMergeQueue"]:
        return "queued"
    if node["mergeable"] != "MERGEABLE":
        return "conflict" if node["mergeable"] == "CONFLICTING" else "unknown"
    return _MERGE_STATES.get(node["mergeStateStatus"], "blocked")


def merge_methods(node: Node) -> list[MergeMethod]:
    repository = node["repository"]
    allowed: dict[MergeMethod, bool] = {
        "squash": repository["squashMergeAllowed"],
        "merge": repository["mergeCommitAllowed"],
        "rebase": repository["rebaseMergeAllowed"],
    }
    methods = [each for each in allowed if allowed[each] and not node["isMergeQueueEnabled"]]
    return sorted(methods, key=lambda each: each.upper() != repository["viewerDefaultMergeMethod"])


def may_merge(node: Node) -> bool:
    """The permission is null for an app, which finds out by trying."""
    return node["repository"]["viewerPermission"] not in ("READ", "TRIAGE")


def checks(contexts: Sequence[Node], suites: Sequence[Node]) -> list[CiCheck]:
    """The latest attempt at each check, of the latest run of each workflow."""
    workflows = _latest_workflows(suites)
    jobs = [node for node in contexts if node["__typename"] == "CheckRun"]
    latest: dict[tuple[str, str], CiCheck] = {}
    for node in sorted(jobs, key=lambda node: node["databaseId"] or 0):
        check = _job(node)
        if not check.run or check.run in workflows or not workflows:
            latest[check.run, check.name] = check
    found = [*latest.values(), *(_status(node) for node in contexts if "context" in node)]
    # A workflow that has not started, or could not, has no job to speak for it.
    told = {(check.run, check.state) for check in found}
    unexplained = [suite for run, suite in workflows.items() if (run, suite.state) not in told]
    return found + [suite for suite in unexplained if suite.state not in ("passed", "skipped")]


def _latest_workflows(suites: Sequence[Node]) -> dict[str, CiCheck]:
    latest: dict[tuple[str, str], CiCheck] = {}
    with_runs = (suite for suite in suites if suite["workflowRun"])
    for suite in sorted(with_runs, key=lambda suite: suite["workflowRun"]["databaseId"]):
        run, summary = suite["workflowRun"], suite["conclusion"] or ""
        check = CiCheck(suite["id"], run["workflow"]["name"], _state(suite), run["url"], summary)
        workflow = run["workflow"]["id"]
        # A concurrency group lets the run for one event cancel that for another.
        latest = {k: c for k, c in latest.items() if (k[0], c.summary) != (workflow, "CANCELLED")}
        # A required check that it never reported still blocks, by the forge's own state.
        latest[workflow, run["event"]] = check._replace(run=str(run["databaseId"]), optional=True)
    return {check.run: check for check in latest.values()}


def _state(node: Node) -> CheckState:
    return _CHECK_STATES.get(
        node["conclusion"] if node["status"] == "COMPLETED" else None, "failed"
    )


def _job(node: Node) -> CiCheck:
    url, summary = node["detailsUrl"] or "", node["title"] or node["conclusion"] or ""
    state, optional = _state(node), not node["isRequired"]
    run = node["checkSuite"]["workflowRun"]
    # Only a job with `continue-on-error` fails in a workflow that succeeds.
    if state == "failed" and optional and run and node["checkSuite"]["conclusion"] == "SUCCESS":
        state = "skipped"
    check = CiCheck(node["id"], node["name"], state, url, summary, optional=optional)
    return check._replace(job=str(node["databaseId"]), run=str(run["databaseId"])) if run else check


def _status(node: Node) -> CiCheck:
    state = _CHECK_STATES.get(node["state"], "failed")
    url, summary = node["targetUrl"] or "", node["description"] or ""
    version = f"{node['id']}@{node['createdAt']}"
    return CiCheck(version, node["context"], state, url, summary, optional=not node["isRequired"])
