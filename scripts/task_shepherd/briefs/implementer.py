"""What every brief of the implementer's holds, so that a new one can take over at any step."""

from task_shepherd.briefs.branch import block_at, status_text
from task_shepherd.briefs.context import BriefContext
from task_shepherd.briefs.history import shortened
from task_shepherd.briefs.wording import say
from task_shepherd.engine.branch import task_of
from task_shepherd.engine.due import IMPLEMENTER, PLAN_WORKSPACE
from task_shepherd.engine.records import Reply
from task_shepherd.text import bullets


def sections(context: BriefContext, task: str = "") -> list[str]:
    """The task, the branch and what went before. `task` replaces the plan's whole task."""
    task = task or ("" if context.continued else task_of(context.state))
    goal = context.state.plan.goal.strip()
    stay = say("implementer.stay") if context.state.worktree else ""
    return [
        say("implementer.task", task=task.strip("\n")) if task.strip() not in ("", goal) else "",
        status_text(context.state, _commit(context)),
        *(() if context.continued else (_earlier(context), _settled(context))),
        stay,
        say("implementer.commits") if context.step.committed else "",
    ]


def own_account(context: BriefContext) -> list[str]:
    """The sections that tell an implementer only what it did itself."""
    return [status_text(context.state, _commit(context)), _earlier(context)]


def _commit(context: BriefContext) -> str:
    """The branch as the ticket found it, with what an unfinished attempt had committed."""
    # At a conflict, HEAD is half-way through a rebase and on no branch.
    on_branch = context.step.workspace == PLAN_WORKSPACE and not context.step.facts.get("conflicts")
    return context.ticket.commit if on_branch else ""


def _earlier(context: BriefContext) -> str:
    block = block_at(context.state, _commit(context))
    notes = [
        f"{each.ticket.id}: {each.note}"
        for each in sorted(context.state.attempts, key=lambda attempt: attempt.closed_at)
        if each.note and each.outcome == "done" and each.ticket.step.actor == IMPLEMENTER
    ]
    if not (block and notes):
        return ""
    listed = shortened(context, "notes", bullets(notes))
    return say("implementer.earlier", range=block.range, notes=listed)


def _settled(context: BriefContext) -> str:
    # Those that are new to this step close every brief.
    earlier = [each for each in context.state.replies if each not in context.progress.replies]
    listed = shortened(context, "settled", bullets(map(_quoted, earlier)))
    return say("implementer.settled", replies=listed) if earlier else ""


def _quoted(reply: Reply) -> str:
    asked = f"Asked: {reply.question}\n" if reply.question else ""
    return f"{asked}The {reply.by}: {reply.text}"
