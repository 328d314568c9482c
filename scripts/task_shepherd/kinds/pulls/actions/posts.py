"""Posting what the user approved: changes to the open issues, and a review."""

from task_shepherd.engine.names import Nothing
from task_shepherd.forges import posted
from task_shepherd.forges.model import Forge
from task_shepherd.kinds.pulls.actions.remote import refuse_pending_review
from task_shepherd.kinds.pulls.model.proposals import ListedIssue, Proposal, listed, shown_title
from task_shepherd.kinds.pulls.model.publish import Publish, Published, review_key
from task_shepherd.kinds.pulls.model.tracker import Applied, ApplyArgs, OpenIssues, Tracker
from task_shepherd.kinds.pulls.sites import forge_of
from task_shepherd.runner.actions import ActionContext
from task_shepherd.system.files import file_name, replace_file
from task_shepherd.text import fence


def read_issues(context: ActionContext, tracker: Tracker, _args: Nothing) -> OpenIssues:
    """Read every open issue into a file, which keeps the brief and the journal small."""
    forge = forge_of(tracker.link.site)
    issues = forge.open_issues()
    path = context.plan.run_dir / f"{file_name(context.segment.id)}-issues.md"
    text = "\n\n".join(f"#{issue.number} {shown_title(issue)}\n{issue.body}" for issue in issues)
    replace_file(path, fence("the open issues", text).encode(errors="replace"))
    return {
        "issues": list(map(listed, issues)),
        "file": str(path.relative_to(context.plan.path)),
        "labels": forge.labels(),
    }


def apply(context: ActionContext, tracker: Tracker, args: ApplyArgs) -> Applied:
    """Apply one approved proposal, unless the tracker shows that we already have."""
    assert tracker.proposals is not None and tracker.issues is not None
    forge, proposal = forge_of(tracker.link.site), tracker.proposals[args["proposal"] - 1]
    # Without the labels, so that a post that the first release began keeps its key.
    key = tracker.link.post_key(args["proposal"], *proposal[:-1])
    if proposal.action == "create":
        return {"did": _create(forge, proposal, key)}
    if proposal.action == "comment":
        return {"did": _comment(forge, proposal, key)}
    return {"did": _edit(forge, proposal, key, tracker.issues[proposal.issue])}


def _create(forge: Forge, proposal: Proposal, key: str) -> str:
    made = (issue for issue in forge.own_latest_issues() if posted.key_in(issue.body) == key)
    issue = next(made, None) or forge.open_issue(
        proposal.title, posted.signed(proposal.body, key), proposal.labels
    )
    deferred = f" (for the finding {proposal.finding})" if proposal.finding else ""
    return f"Opened #{issue.number}: {issue.url}{deferred}"


def _comment(forge: Forge, proposal: Proposal, key: str) -> str:
    issue = forge.issue(proposal.issue)
    if key not in posted.keys_posted(forge.issue_comments(issue)):
        forge.comment_on_issue(issue, posted.signed(proposal.body, key))
    return f"Commented on #{issue.number}: {issue.url}"


def _edit(forge: Forge, proposal: Proposal, key: str, as_read: ListedIssue) -> str:
    issue = forge.issue(proposal.issue)
    # A new title leaves another person's text as it is, so that holds no key.
    done = (
        posted.key_in(issue.body) == key if proposal.body else issue.title == proposal.title.strip()
    )
    if not done:
        if listed(issue).digest != as_read.digest:
            return f"Did not edit #{issue.number}, which someone has changed since it was read."
        body = proposal.body and posted.signed(proposal.body, key)
        forge.edit_issue(issue, proposal.title.strip() or issue.title, body)
    return f"Edited #{issue.number}: {issue.url}"


def publish_review(context: ActionContext, publish: Publish, _args: Nothing) -> Published:
    """Post the approved review, unless the pull request already has ours for that head."""
    assert publish.approved
    forge, head = forge_of(publish.link.site), publish.options["head"]
    progress = forge.progress(publish.options["number"])
    pull, key = progress.pull, review_key(head)
    if key in posted.keys_on(progress):
        return {"note": f"The review is on {pull.url}"}
    if pull.state != "open":
        return {"note": f"{pull.url} is {pull.state} by now, so the review was not posted."}
    refuse_pending_review(progress)
    wanted = publish.approved["request_changes"]
    body = posted.signed(publish.approved["body"], key)
    requested = forge.review(pull._replace(head=head), body, wanted)
    way = "requesting changes" if requested else "as a comment"
    why = " The forge does not let this account request changes there."
    return {"note": f"Posted the review on {pull.url}, {way}.{why if wanted != requested else ''}"}
