"""The brief in which the shepherd proposes changes to the issue tracker."""

from task_shepherd.briefs.context import BriefContext
from task_shepherd.briefs.history import shortened
from task_shepherd.briefs.words import bullets, fence, say
from task_shepherd.engine.kinds.implement import task_of
from task_shepherd.engine.kinds.tracker import Tracker
from task_shepherd.engine.review.ledger import Line


def sections(context: BriefContext) -> list[str]:
    tracker, state = context.kind, context.state
    assert isinstance(tracker, Tracker)
    issues = (tracker.issues or {}).values()
    titles = shortened(context, "titles", "\n".join(f"#{i.number} {i.title}" for i in issues))
    notes = bullets(
        f"{run.id} ({run.state}): {run.note}" for run in state.runs.values() if run.note
    )
    deferred = bullets(_deferred(name, line) for name, line in tracker.deferred.items())
    return [
        say("pulls.tracker"),
        say(
            "pulls.work",
            task=shortened(context, "task", task_of(state)),
            outcomes=fence("how it went", shortened(context, "notes", notes)),
        ),
        say("pulls.deferred", items=fence("deferred findings", deferred)) if deferred else "",
        say(
            "pulls.issues",
            count=len(issues),
            path=context.plan.path / tracker.file,
            titles=fence("their titles", titles),
        ),
        say("pulls.tracker-result"),
    ]


def _deferred(name: str, line: Line) -> str:
    place = f"{line.file}:{line.line}" if line.line else line.file
    reason = f"Deferred because: {line.reason}" if line.reason else ""
    return "\n".join(filter(None, [f"{name} {line.title}", place, line.body, reason]))
