"""A brief: all that an agent who remembers nothing needs for one ticket."""

from task_shepherd.briefs import history
from task_shepherd.briefs.context import BriefContext
from task_shepherd.briefs.wording import say
from task_shepherd.engine import agenda, catalog, questions
from task_shepherd.engine.due import SHEPHERD
from task_shepherd.plan.model import Check
from task_shepherd.runner.commands import command, in_claude_code
from task_shepherd.text import bullets


def render(context: BriefContext) -> str:
    sections = [
        _heading(context),
        *_background(context),
        *_own_sections(context),
        *_terms(context),
        *history.sections(context),
        *_closing(context),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def _own_sections(context: BriefContext) -> list[str]:
    if questions.is_answer(context.step):
        from task_shepherd.briefs import answer

        return answer.sections(context)
    briefs = catalog.table_of(context.state.kind_name(context.ticket.segment), "briefs")
    sections: list[str] = briefs[context.step.brief](context)
    return sections


def _heading(context: BriefContext) -> str:
    state, ticket, ids = context.state, context.ticket, list(context.state.plan.segments)
    return say(
        "core.heading",
        ticket=ticket.id,
        title=f": {context.segment.title}" if context.segment.title else "",
        place=ids.index(ticket.segment) + 1 if ticket.segment in ids else 0,
        segments=len(ids),
        attempt=ticket.attempt,
        attempts=agenda.attempts_allowed(state, ticket.segment, ticket.step.id),
        role=ticket.step.role,
        workdir=context.workdir,
    )


def _background(context: BriefContext) -> list[str]:
    plan, notes = context.state.plan, context.state.notes
    listed = bullets(f"{note.text} ({note.by})" for note in notes)
    return [
        say("core.goal", goal=plan.goal.strip()) if plan.goal else "",
        say("core.context", context=plan.context.strip()) if plan.context else "",
        say("core.notes", notes=listed) if notes else "",
    ]


def _terms(context: BriefContext) -> list[str]:
    """What the step is given, what it may touch and how it is judged."""
    segment, step = context.segment, context.step
    if questions.is_answer(step):
        return []
    references = bullets(str(context.plan.path / each) for each in segment.references)
    return [
        say("core.references", references=references) if references else "",
        say("core.criteria", criteria=bullets(segment.criteria)) if segment.criteria else "",
        _checks(context, context.kind.checks(step)),
        "\n".join(_scope(context)),
    ]


def _checks(context: BriefContext, checks: list[Check]) -> str:
    if not checks:
        return say("core.no-checks") if context.step.writes else ""
    listed = say("core.checks", checks=bullets(check.run for check in checks))
    if not context.step.writes and context.driven:
        return listed
    rehearse = command("check", context.plan, context.ticket.id)
    return f"{listed}\n{say('core.rehearse', command=rehearse)}"


def _scope(context: BriefContext) -> list[str]:
    segment, step = context.segment, context.step
    write, protect = context.kind.scope(step)
    external = "; ".join(segment.external)
    lines = [
        say("core.read", globs=", ".join(segment.read)) if segment.read else "",
        say("core.write", globs=", ".join(write)) if write else "",
        say("core.read-only") if write is not None and not write else "",
        say("core.protect", globs=", ".join(dict.fromkeys(protect)))
        if protect and step.writes
        else "",
        say("core.external", actions=external or "none")
        if external or step.actor != SHEPHERD
        else "",
    ]
    return [line for line in lines if line]


def _closing(context: BriefContext) -> list[str]:
    step = context.step
    if context.driven:
        return []
    close = command("finish", context.plan, context.ticket.id)
    if step.result:
        lines = [say("core.close-with-result", command=with_result(close))]
    elif questions.is_answer(step):
        lines = [say("core.close-answer", command=close)]
    else:
        lines = [say("core.close", command=close)]
    if step.actor != SHEPHERD:
        lines.append(say("core.close-delegated"))
    return ["\n".join(lines)]


def with_result(finish: str) -> str:
    """A `finish` command that takes its JSON on standard input."""
    # Claude Code asks about a here-document that holds JSON, whatever the allow rules say.
    return say("shell.here-string" if in_claude_code() else "shell.here-document", command=finish)
