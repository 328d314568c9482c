"""The brief of a `work` step: the author's instructions, and the role's own terms."""

from task_shepherd.briefs import wording
from task_shepherd.briefs.context import BriefContext
from task_shepherd.briefs.history import shortened
from task_shepherd.engine.due import SHEPHERD
from task_shepherd.engine.progress import SegmentProgress
from task_shepherd.kinds.work.model import WORK
from task_shepherd.plan.model import PLAN_FILE, SYNTHESIZER
from task_shepherd.text import bullets


def work(context: BriefContext) -> list[str]:
    return [
        wording.say("core.instructions", instructions=context.segment.instructions.strip("\n")),
        *(_inputs(context) if context.step.role == SYNTHESIZER else ()),
        wording.say("core.packet") if context.step.actor != SHEPHERD else "",
        _other_segments(context),
    ]


def _other_segments(context: BriefContext) -> str:
    """How to propose another plan. The user is shown an edit as a diff, and must approve it."""
    if context.segment.item_of:
        return ""
    if context.driven or context.step.actor != SHEPHERD:
        return wording.say("core.other-segments-delegated")
    file, workdir = context.plan.path / PLAN_FILE, context.workdir
    shown = file.relative_to(workdir) if file.is_relative_to(workdir) else file
    return wording.say("core.other-segments", file=shown)


def _inputs(context: BriefContext) -> list[str]:
    state = context.state
    ids = [each for need in context.segment.needs for each in state.items.get(need) or [need]]
    needs = [state.progress[each] for each in ids]
    good = bullets(_input(each) for each in needs if each.state == "done") or "None."
    bad = bullets(f"{each.id} ({each.state})" for each in needs if each.state != "done")
    return [
        wording.say("core.inputs", inputs=shortened(context, "inputs", good)),
        wording.say("core.missing-inputs", inputs=shortened(context, "missing", bad))
        if bad
        else "",
    ]


def _input(progress: SegmentProgress) -> str:
    lines = [f"{progress.id}{' (a check was waived)' if progress.waived else ''}: {progress.note}"]
    for attempt in progress.attempts[-1:]:
        lines += [f"{key}: {value}" for key, value in attempt.result.items() if value]
        lines += [f"files changed: {', '.join(attempt.changed)}"] if attempt.changed else []
    return "\n".join(lines)


BRIEFS = {WORK.name: work}
