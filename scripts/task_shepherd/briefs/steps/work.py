"""The brief of a `work` step: the author's instructions, and the role's own terms."""

from task_shepherd.briefs.context import BriefContext
from task_shepherd.briefs.history import shortened
from task_shepherd.briefs.words import bullets, say
from task_shepherd.engine.due import SHEPHERD
from task_shepherd.engine.state import Run
from task_shepherd.plan.model import SYNTHESIZER


def sections(context: BriefContext) -> list[str]:
    return [
        say("core.instructions", instructions=context.segment.instructions.strip("\n")),
        *(_inputs(context) if context.step.role == SYNTHESIZER else ()),
        say("core.packet") if context.step.actor != SHEPHERD else "",
    ]


def _inputs(context: BriefContext) -> list[str]:
    runs = [context.state.run(need) for need in context.segment.needs]
    good = bullets(_input(run) for run in runs if run.state == "done") or "None."
    bad = bullets(f"{run.id} ({run.state})" for run in runs if run.state != "done")
    return [
        say("core.inputs", inputs=shortened(context, "inputs", good)),
        say("core.missing-inputs", inputs=shortened(context, "missing", bad)) if bad else "",
    ]


def _input(run: Run) -> str:
    lines = [f"{run.id}{' (a check was waived)' * run.waived}: {run.note}"]
    for attempt in run.attempts[-1:]:
        lines += [f"{key}: {value}" for key, value in attempt.result.items() if value]
        lines += [f"files changed: {', '.join(attempt.changed)}"] if attempt.changed else []
    return "\n".join(lines)
