"""Read every open issue into a file, which keeps the brief and the journal small."""

from task_shepherd.actions import ActionContext
from task_shepherd.briefs.words import fence
from task_shepherd.engine.due import Facts
from task_shepherd.engine.kinds.tracker import Tracker
from task_shepherd.engine.remote.proposals import listed
from task_shepherd.pulls.acting import remote_action
from task_shepherd.pulls.sites import forge_of
from task_shepherd.system.files import file_name, replace_file


@remote_action(Tracker)
def perform(context: ActionContext, tracker: Tracker) -> Facts:
    issues = forge_of(tracker.site).open_issues()
    path = context.plan.run_dir / f"{file_name(context.segment.id)}-issues.md"
    text = "\n\n".join(f"#{issue.number} {issue.title}\n{issue.body}" for issue in issues)
    replace_file(path, fence("the open issues", text).encode(errors="replace"))
    return {"issues": list(map(listed, issues)), "file": str(path.relative_to(context.plan.path))}
