"""The implementer's briefs for implementing, revising, rebasing and verifying."""

from task_shepherd.briefs import implementer
from task_shepherd.briefs.context import BriefContext
from task_shepherd.engine import revisions
from task_shepherd.engine.branch import task_of
from task_shepherd.engine.state import START
from task_shepherd.kinds.task.model.implement import IMPLEMENT, REVISE
from task_shepherd.kinds.task.model.verify import MEND_REBASE, REOPENINGS, VERIFY
from task_shepherd.kinds.task.wording import say
from task_shepherd.text import bullets, fence, joined


def implement(context: BriefContext) -> list[str]:
    remarks = context.state.progress[START.id].note
    return [
        *implementer.sections(
            context, revisions.added_to(context.segment.instructions, _revisions(context))
        ),
        say("task.implement"),
        say("task.start", remarks=remarks) if remarks else "",
    ]


def revise(context: BriefContext) -> list[str]:
    state, words = context.state, _revisions(context)
    ships = (state.kind(each) for each in state.plan.segments if state.traits(each).delivers)
    return [
        *implementer.sections(context, "" if context.continued else task_of(state, without=words)),
        say("revise.added", words="\n\n".join(words)),
        say("revise.pushed") if any(each.status().get("pushed") for each in ships) else "",
    ]


def _revisions(context: BriefContext) -> list[str]:
    """Those that this step is to do. A later one gets a step of its own."""
    facts = REVISE.facts(context.step)
    first, last = facts.get("done", 0), facts.get("revisions", 0)
    return revisions.texts(context.state, context.segment.id)[first:last]


def mend_rebase(context: BriefContext) -> list[str]:
    trouble = MEND_REBASE.facts(context.step)
    committed: bool = trouble.get("committed", False)
    if failed := "\n".join(trouble.get("failed", [])):
        failures = fence("what failed", failed)
        task = say("task.red-after-rebase", onto=trouble["onto"], failures=failures)
    else:
        files = fence("file names", "\n".join(trouble["conflicts"]))
        block = "task.markers" if committed else "task.conflicts"
        task = say(block, onto=trouble["onto"], files=files)
    return [*implementer.sections(context), task]


def verify(context: BriefContext) -> list[str]:
    facts = VERIFY.facts(context.step)
    changes = facts["changes"]
    listed = bullets(f"{name}: {path}" for name, path in facts["skills"].items())
    skills = say("task.verify-skills", skills=listed) if listed else ""
    how = joined("\n", context.segment.instructions, skills) or say("task.verify-documented")
    again = say("task.verify-again", changes=changes, most=REOPENINGS) if changes else ""
    return [*implementer.sections(context), say("task.verify", how=how), again]


BRIEFS = {
    IMPLEMENT.name: implement,
    REVISE.name: revise,
    MEND_REBASE.name: mend_rebase,
    VERIFY.name: verify,
}
