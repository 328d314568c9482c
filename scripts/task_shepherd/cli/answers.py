"""What the user's commands have in common."""

from typing import Final

import click

from task_shepherd.briefs import turn
from task_shepherd.cli.options import Output, open_store, show
from task_shepherd.cli.travel_news import news_of
from task_shepherd.engine import stack
from task_shepherd.engine.due import Verb
from task_shepherd.engine.requests import Request, name_of
from task_shepherd.errors import BadInput, NotNow
from task_shepherd.runner import answers
from task_shepherd.runner.advance import follow_stack, read_and_notify
from task_shepherd.runner.archive import archive_if_over
from task_shepherd.runner.commands import short_command
from task_shepherd.runner.request_text import describe_request
from task_shepherd.runner.status import read_status
from task_shepherd.runner.stops import how_driver_goes_on
from task_shepherd.runner.store import Store
from task_shepherd.runner.user import Speaker, the_user
from task_shepherd.text import joined

_DONE: Final[dict[Verb, str]] = {
    "approve": "Approved {what}.",
    "decline": "Declined {what}.",
    "resume": "Resumed {segments}.",
    "decide": "Recorded your decision on {what}.",
    "stop": "Stopped {segments}.",
    "skip": "Skipped {segments}.",
}
# What was answered, by the request's reason.
_WHAT: Final = {
    "ship": "the push",
    "findings": "the findings of {segments}",
    # A nit that is promoted after its round.
    "unasked": "the findings of {segments}",
    "review-skill": "the review skills",
    "preapprove": "the plan's `preapprove`",
    "red-base": "starting from a base whose checks fail",
    "cleanup": "removing the worktree",
    "gate": "starting {segments}",
    "stale": "the work that is out of date",
    "split": "the proposed segments",
    "protected": "the change to protected files",
    "stacked": "the plan that it is stacked on",
    "merge": "the merge",
    "budget": "the request about the budget",
}


def give_answer(verb: Verb, plan: str | None, reference: str | None, note: str) -> Output:
    """Answer as the user. An `approve` without an id is first confirmed at the terminal."""
    user = the_user(verb, note)
    store = open_store(plan)
    if verb == "approve" and reference is None:
        reference = _confirmed(store, user).id
    return recorded_answer(store, verb, reference, user)


def recorded_answer(
    store: Store, verb: Verb, reference: str | None, user: Speaker, text: str = ""
) -> Output:
    if verb == "decide":
        # The question may be about another plan, which has since moved on.
        follow_stack(store)
    since = store.read().seq
    answered = answers.answer(store, verb, reference, user, text)
    done = carried_out(store, verb, answered, user)
    return afterwards(store, done, None if answered.remarks or verb == "skip" else since)


def carried_out(store: Store, verb: Verb, answered: answers.Answered, user: Speaker) -> str:
    """Push what an answer has approved, and say what the answer did."""
    if answered.remarks:
        return "\n".join(answered.remarks)
    segments = ", ".join(name_of(each) or "the plan's edit" for each in answered.segments)
    other = "the request of {segments}" if all(answered.segments) else "{segments}"
    what = _WHAT.get(answered.reason, other).format(segments=segments)
    done = _DONE[verb].format(segments=segments, what=what)
    if verb == "skip":
        return done
    if verb == "decide" and answered.reason in ("findings", "unasked"):
        return joined(" ", done, store.read().kind(answered.segments[0]).after_decision())
    if answered.reason == "ship" and verb == "approve":
        follow_stack(store)
        _push(store, answered.segments[0])
        if stack.NEEDS_WORKTREE.get(state := store.read()):
            done = (
                f"Nothing was pushed: {stack.after(state)} has changed or been merged. "
                "The work is rebased and checked, and then you are asked again."
            )
    elif answered.reason == "ship" and verb == "decline":
        done = joined("\n", done, _not_yet(store, user.note))
    return done


def _push(store: Store, segment: str) -> None:
    """Do what was approved now, since it needs no agent. A failure blocks the segment."""
    from task_shepherd.runner.actions import perform

    while (act := read_status(store.plan, store.read()).acts.get(segment)) and perform(
        store, segment, act
    ):
        pass


def _not_yet(store: Store, words: str) -> str:
    from task_shepherd.runner.revise import offer

    revise = offer(store.plan, store.read(), words)
    return (
        revise
        and f"Nothing is lost. If your note asks for more work, this has it done:\n  {revise}"
    )


def afterwards(store: Store, done: str, since: int | None = None) -> Output:
    """Say what was done and where that leaves the plan, which is archived if it is over."""
    status = archive_if_over(store, read_and_notify(store))
    endings = [] if since is None else turn.endings(status.state, since)
    if status.name == "ready" and (driven := how_driver_goes_on(status)):
        now = f"{store.plan.name} is ready. {driven}"
    elif status.name == "ready":
        next_command = short_command("next", store.plan)
        now = f"{store.plan.name} is ready. An agent goes on with: {next_command}"
    elif status.requests:
        now = "\n\n".join(
            describe_request(store.plan, each, short_command) for each in status.requests
        )
        now = f"{store.plan.name} is {status.name}:\n{now}"
    else:
        now = turn.status_message(status)
    news = news_of(status)
    fields = {**turn.state_json(status), **({"travel": news} if news else {})}
    return Output(joined("\n", done, *endings, news, now), fields)


def _confirmed(store: Store, user: Speaker) -> Request:
    request = answers.find_requests(read_status(store.plan, store.read()), "approve", None)[0]
    if user.via != "terminal":
        shown = describe_request(store.plan, request)
        raise BadInput(f"Away from a terminal, `approve` needs the request's id.\n\n{shown}")
    show(request.ask.text, err=True)
    if not click.confirm("Approve this?", err=True):
        raise NotNow("Nothing was approved.")
    return request
