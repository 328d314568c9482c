"""GitLab's answers as our values."""

from collections.abc import Sequence
from typing import Any

from task_shepherd.forges.model import (
    Author,
    CheckState,
    CiCheck,
    Comment,
    Conversation,
    Issue,
    Mergeability,
    Pull,
    PullState,
    ReviewState,
)

Record = dict[str, Any]

_PULL_STATES: dict[str, PullState] = {"merged": "merged", "closed": "closed"}
_CHECK_STATES: dict[str, CheckState] = {
    "success": "passed",
    "skipped": "skipped",
    "manual": "manual",
    "failed": "failed",
    "canceled": "failed",
}
_MERGE_STATES: dict[str, Mergeability] = {
    "mergeable": "ready",
    "conflict": "conflict",
    "need_rebase": "behind",
    "unchecked": "unknown",
    "checking": "unknown",
    "preparing": "unknown",
    "approvals_syncing": "unknown",
}


def pull(record: Record) -> Pull:
    return Pull(
        id=str(record["id"]),
        number=record["iid"],
        url=record["web_url"],
        title=record["title"],
        body=record["description"] or "",
        state=_PULL_STATES.get(record["state"], "open"),
        head=record["sha"] or "",
        branch=record["source_branch"],
        base=record["target_branch"],
        author=record["author"]["username"],
        draft=record["draft"],
        from_fork=record["source_project_id"] != record["target_project_id"],
    )


def issue(record: Record) -> Issue:
    body = record["description"] or ""
    return Issue(str(record["id"]), record["iid"], record["web_url"], record["title"], body)


def comments(notes: Sequence[Record], account: str) -> list[Comment]:
    return [_comment(note, account) for note in notes if not note["system"]]


def _comment(note: Record, account: str) -> Comment:
    author = Author(note["author"]["username"], str(note["author"]["id"]))
    return Comment(str(note["id"]), author, note["body"], author.login == account)


def conversation(discussion: Record, account: str, objectors: set[str]) -> Conversation:
    """GitLab has no review object: the lone note of one who requests changes stands for it."""
    notes = discussion["notes"]
    said = comments(notes, account)
    resolvable = [note for note in notes if note.get("resolvable")]
    if not resolvable:
        by_objector = bool(said) and said[0].author.login in objectors
        return Conversation(discussion["id"], "review" if by_objector else "comment", said)
    resolved = all(note.get("resolved") for note in resolvable)
    return Conversation(discussion["id"], "thread", said, _place(notes[0]), resolved)


def _place(note: Record) -> str:
    position = note.get("position") or {}
    line = position.get("new_line") or position.get("old_line")
    return (position.get("new_path") or "") + (f":{line}" if line else "")


def review_state(record: Record, objectors: set[str], approved: bool) -> ReviewState:
    if objectors or record["detailed_merge_status"] == "requested_changes":
        return "changes requested"
    if record["detailed_merge_status"] == "not_approved":
        return "required"
    return "approved" if approved else "none"


def mergeability(record: Record) -> Mergeability:
    """The detailed status names one obstacle only, so another may hide a conflict."""
    status = _MERGE_STATES.get(record["detailed_merge_status"], "blocked")
    if record.get("has_conflicts") and status != "unknown":
        return "conflict"
    if record["state"] == "locked" or record.get("merge_when_pipeline_succeeds"):
        return "queued"
    return status


def checks(pipeline: Record, jobs: Sequence[Record]) -> list[CiCheck]:
    found = [_job(job, pipeline["project_id"]) for job in jobs]
    state = _CHECK_STATES.get(pipeline["status"], "pending")
    only_optional = state == "manual" and any(job["status"] == "manual" for job in jobs)
    if only_optional or any(check.state == state for check in found):
        return found
    # Bad YAML or a downstream pipeline leaves no job here that explains the outcome.
    summary = pipeline.get("yaml_errors") or pipeline["status"]
    return [*found, CiCheck(f"p{pipeline['id']}", "pipeline", state, pipeline["web_url"], summary)]


def _job(job: Record, project: int) -> CiCheck:
    state = _CHECK_STATES.get(job["status"], "pending")
    if job["allow_failure"] and state in ("manual", "failed"):
        state = "skipped"
    path = f"projects/{project}/jobs/{job['id']}"
    summary = job.get("failure_reason") or job["status"]
    return CiCheck(str(job["id"]), job["name"], state, job["web_url"], summary, path, path)
