"""Running a stale segment's checks again."""

from task_shepherd.actions import ActionContext
from task_shepherd.engine.due import Facts, Step


def perform(context: ActionContext) -> Facts:
    segment = context.segment
    checks = context.state.kind(segment.id).checks(Step(segment.id, writes=not segment.read_only))
    return {"passed": context.run_checks(checks, context.workdir()).passed}
