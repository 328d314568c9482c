"""Post the approved review, unless the pull request already has ours for that head."""

from task_shepherd.engine.due import Facts
from task_shepherd.forges import posted
from task_shepherd.kinds.pulls.actions.remote import remote_action
from task_shepherd.kinds.pulls.model.publish import Publish, review_key
from task_shepherd.kinds.pulls.sites import forge_of
from task_shepherd.runner.actions import ActionContext


@remote_action(Publish)
def publish_review(context: ActionContext, publish: Publish) -> Facts:
    forge, head = forge_of(publish.site), context.segment.options["head"]
    progress = forge.progress(context.segment.options["number"])
    pull, key = progress.pull, review_key(head)
    if key in posted.keys_on(progress):
        return {"note": f"The review is on {pull.url}"}
    if pull.state != "open":
        return {"note": f"{pull.url} is {pull.state} by now, so the review was not posted."}
    wanted = publish.approved["request_changes"]
    body = posted.signed(publish.approved["body"], key)
    requested = forge.review(pull._replace(head=head), body, wanted)
    way = "requesting changes" if requested else "as a comment"
    why = " The forge does not let this account request changes there." * (wanted != requested)
    return {"note": f"Posted the review on {pull.url}, {way}.{why}"}
