"""A brief: all that an agent who remembers nothing needs for one ticket."""

from typing import NamedTuple

from task_shepherd.briefs import history, neighbours
from task_shepherd.briefs.context import BriefContext
from task_shepherd.briefs.wording import say
from task_shepherd.engine import agenda, catalog, questions
from task_shepherd.engine.branch import task_of
from task_shepherd.engine.counts import KNOWN_FAILURES
from task_shepherd.engine.due import SHEPHERD
from task_shepherd.plan.model import RULES_FILE, Check, is_url
from task_shepherd.runner.commands import in_claude_code
from task_shepherd.text import bullets, fence, joined, one_line

_SUBJECTS_SHOWN = 3


class Brief(NamedTuple):
    heading: str
    body: list[str]
    closing: str

    @property
    def text(self) -> str:
        return joined("\n\n", self.heading, *self.body, self.closing) + "\n"


def render(context: BriefContext) -> str:
    return compose(context).text


def compose(context: BriefContext) -> Brief:
    if questions.is_answer(context.step):
        body = _question_to_answer(context)
    else:
        briefs = catalog.table_of(context.state.kind_name(context.ticket.segment), "briefs")
        own = briefs[context.step.brief](context)
        body = [*own, *_house_rules(context), *_terms(context), *history.sections(context)]
        body.append(neighbours.warning(context))
    return Brief(_heading(context), [*_background(context), *body], _closing(context))


def _question_to_answer(context: BriefContext) -> list[str]:
    """For the shepherd of an unsupervised plan, who tries an agent's question before the user."""
    state, hold = context.state, context.progress.hold
    tasks = [each for each in state.plan.segments.values() if state.traits(each.id).task]
    task = joined("\n\n", *dict.fromkeys(each.instructions for each in [*tasks, context.segment]))
    replies = bullets(f"{each.question} The {each.by}: {each.text}" for each in state.replies)
    earlier = history.shortened(context, "answers", replies)
    question = fence("the question", hold.text) if hold else ""
    return [
        say("core.answer", step=hold.step, question=question) if hold else "",
        say("core.answer-task", task=task) if task else "",
        say("core.answer-earlier", answers=earlier) if earlier else "",
    ]


def _heading(context: BriefContext) -> str:
    state, ticket = context.state, context.ticket
    ids = [each.id for each in state.plan.segments.values() if not each.item_of]
    own = context.segment.item_of or ticket.segment
    return say(
        "core.heading",
        ticket=ticket.id,
        title=f": {context.segment.title}" if context.segment.title else "",
        place=ids.index(own) + 1 if own in ids else 0,
        segments=len(ids),
        items=_place_in_list(context),
        attempt=ticket.attempt,
        attempts=agenda.attempts_allowed(state, ticket.segment, ticket.step.id),
        workdir=context.workdir,
    )


def _place_in_list(context: BriefContext) -> str:
    segment = context.segment
    if not segment.item_of:
        return ""
    batches = context.state.lists[segment.item_of].batches
    sizes = [len(each) for each in batches.values()]
    first = sum(sizes[: list(batches).index(segment.id)]) + 1
    last = first + len(segment.items) - 1
    which = f"item {first}" if first == last else f"items {first}-{last}"
    return f", {which} of {sum(sizes)}"


def _background(context: BriefContext) -> list[str]:
    plan, notes = context.state.plan, context.state.notes
    listed = bullets(f"{note.text} ({note.by})" for note in notes)
    shared = plan.context.strip()
    # A Markdown heading must begin its line.
    gap = "\n" if shared.startswith("#") else " "
    return [
        say("core.goal", goal=plan.goal.strip()) if _needs_goal(context) else "",
        say("core.context", context=gap + shared) if plan.context else "",
        say("core.notes", notes=listed) if notes else "",
    ]


def _house_rules(context: BriefContext) -> list[str]:
    if not context.step.writes:
        return []
    # Looking for the file first spares a plain turn git and the review's code.
    folders = (context.workdir, *context.workdir.parents, *context.plan.path.parents)
    is_plain = context.state.traits(context.segment.id).plain
    if is_plain and not any((folder / RULES_FILE).exists() for folder in folders):
        return []
    sections: list[str] = catalog.house_rules()(context)
    return sections


def _terms(context: BriefContext) -> list[str]:
    """What the step is given, what it may touch and how it is judged."""
    segment, step = context.segment, context.step
    folder = context.plan.path
    references = bullets(ref if is_url(ref) else str(folder / ref) for ref in segment.references)
    return [
        say("core.references", references=references) if references else "",
        say("core.criteria", criteria=bullets(segment.criteria)) if segment.criteria else "",
        _checks(context, context.kind.checks(step)),
        _scope(context),
        _commit_message(context),
        _other_results(context),
    ]


def _other_results(context: BriefContext) -> str:
    if context.driven or context.step.actor == SHEPHERD:
        return ""
    return say("core.other-results")


def _commit_message(context: BriefContext) -> str:
    """How to word the commit, for an agent whose work the runner commits."""
    step = context.step
    runner_commits = (
        step.writes and not step.committed and step.workspace in context.state.workspaces
    )
    if not runner_commits or context.segment.commit_message:
        return ""
    from task_shepherd.system.git.commit_setup import recent_subjects

    subjects = [one_line(each)[:100] for each in recent_subjects(context.workdir, _SUBJECTS_SHOWN)]
    return joined(
        "\n",
        say("core.message-driven") if context.driven else say("core.message"),
        fence("recent subjects", "\n".join(subjects)) if subjects else "",
    )


def _checks(context: BriefContext, checks: list[Check]) -> str:
    if not checks:
        return say("core.no-checks") if context.step.writes else ""
    listed = say("core.checks", checks=bullets(_check_line(context, check) for check in checks))
    if not context.step.writes and context.driven:
        return listed
    check = context.command("check", context.ticket.id)
    return f"{listed}\n{say('core.try-checks', command=check)}"


def _check_line(context: BriefContext, check: Check) -> str:
    tolerant = check.known_failures or check.run in KNOWN_FAILURES.get(context.state)
    return say("checks.tolerant", command=check.run) if tolerant else check.run


def _scope(context: BriefContext) -> str:
    segment, step = context.segment, context.step
    write, protect, allow_new = context.kind.scope(step)
    protected = ", ".join(dict.fromkeys(protect)) if step.writes else ""
    external = "; ".join(segment.external) or ("" if step.actor == SHEPHERD else "none")
    return joined(
        "\n",
        say("core.read", globs=", ".join(segment.read)) if segment.read else "",
        say("core.write", globs=", ".join(write)) if write else "",
        say("core.read-only") if write is not None and not write else "",
        say("core.protect", globs=protected) if protected else "",
        say("core.allow-new", globs=", ".join(allow_new)) if protected and allow_new else "",
        say("core.external", actions=external) if external else "",
    )


def _closing(context: BriefContext) -> str:
    step = context.step
    if context.driven:
        return ""
    finish = context.command("finish", context.ticket.id)
    if step.result:
        close = say("core.close-with-result", command=with_result(finish))
    elif questions.is_answer(step):
        close = say("core.close-answer", command=finish)
    else:
        close = say("core.close", command=finish, blocked=what_blocked_does(context))
    return close if step.actor == SHEPHERD else f"{close} {say('core.close-delegated')}"


def what_blocked_does(context: BriefContext) -> str:
    segment = context.segment
    if not segment.item_of:
        return say("core.blocked-asks")
    if len(segment.items) > 1 and not context.progress.accepted_attempts:
        return say("core.blocked-batch")
    if segment.on_error.then == "continue":
        return say("core.blocked-item-unasked")
    return say("core.blocked-item")


def with_result(finish: str) -> str:
    """A `finish` command that takes its JSON on standard input."""
    # Claude Code asks about a here-document that holds JSON, whatever the allow rules say.
    return say("shell.here-string" if in_claude_code() else "shell.here-document", command=finish)


def _needs_goal(context: BriefContext) -> bool:
    """Not one that is the task cut short, where the brief has the whole task."""
    state = context.state
    goal, traits = state.plan.goal.strip(), state.traits(context.segment.id)
    if goal.endswith(" ...") and (traits.task or traits.reviews) and context.step.actor != SHEPHERD:
        return goal.removesuffix(" ...") not in one_line(task_of(state))
    return bool(goal)
