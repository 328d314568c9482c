"""GitLab's answers as our values."""

import re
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
    MergeMethod,
    Pull,
    PullState,
    ReviewState,
)

Record = dict[str, Any]

# The names that GitLab gives to access tokens and service accounts. A note has no other sign.
_BOT = re.compile(r"(project|group)_\d+_bot|service_account_")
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
    secret = bool(record.get("confidential"))
    return Issue(str(record["id"]), record["iid"], record["web_url"], record["title"], body, secret)


def comments(notes: Sequence[Record], account: str) -> list[Comment]:
    return [_comment(note, account) for note in notes if not note["system"]]


def author(user: Record) -> Author:
    return Author(user["username"], str(user["id"]), bot=bool(_BOT.match(user["username"])))


def _comment(note: Record, account: str) -> Comment:
    who = author(note["author"])
    edited = note["updated_at"] != note["created_at"]
    # `confidential` is the older name.
    internal = bool(note.get("internal") or note.get("confidential"))
    return Comment(str(note["id"]), who, note["body"], who.login == account, edited, internal)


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


def merge_methods(project: Record) -> list[MergeMethod]:
    """GitLab only lets a merge squash or not. The rest is the project's own method."""
    if project.get("squash_option") == "always":
        return ["squash"]
    unsquashed: list[MergeMethod] = ["merge", "rebase"]
    return unsquashed if project.get("squash_option") == "never" else ["squash", *unsquashed]


def explained(pipeline: Record, found: list[CiCheck]) -> list[CiCheck]:
    """Bad YAML leaves no job that explains the outcome, so then the pipeline stands for one."""
    state = _CHECK_STATES.get(pipeline["status"], "pending")
    only_optional = state == "manual" and any(check.summary == "manual" for check in found)
    if only_optional or any(check.state == state for check in found):
        return found
    summary = pipeline.get("yaml_errors") or pipeline["status"]
    return [*found, CiCheck(f"p{pipeline['id']}", "pipeline", state, pipeline["web_url"], summary)]


def job(record: Record, project: int, manual_jobs_block: bool) -> CiCheck:
    state = _CHECK_STATES.get(record["status"], "pending")
    if record["allow_failure"] and (
        state == "failed" or (state == "manual" and not manual_jobs_block)
    ):
        state = "skipped"
    path = f"projects/{project}/jobs/{record['id']}"
    summary = record.get("failure_reason") or record["status"]
    return CiCheck(str(record["id"]), record["name"], state, record["web_url"], summary, path, path)
