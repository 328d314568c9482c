"""Carrying out the answers that stand in a plan's threads."""

from collections.abc import Collection
from typing import Final, cast

from task_shepherd.engine.due import Verb
from task_shepherd.engine.requests import Request
from task_shepherd.errors import BadInput, NotNow
from task_shepherd.fleet import comments, record, texts
from task_shepherd.fleet.comments import Command
from task_shepherd.fleet.posts import Poster
from task_shepherd.fleet.record import HEARD, THE_JOB
from task_shepherd.runner.answers import answer
from task_shepherd.runner.revise import revise
from task_shepherd.runner.status import read_status
from task_shepherd.runner.steering import record_setting
from task_shepherd.runner.user import Speaker

# An approval of these lapses when the plan changes machines before it is carried out.
_LAPSING: Final = ("ship", "tracker", "publish", "merge")


class _Unclear(BadInput):
    """In the runner's own words, which can be posted as they are."""


class _NotOpen(_Unclear):
    pass


def hear(poster: Poster, *, patient: bool = False) -> bool:
    """Record each new answer in its author's name, and reply. True if one of them took effect.

    `patient` leaves an answer whose request is not open: on a new machine, the runner may have
    work to do before it asks again.
    """
    store, effective = poster.store, False
    for command in comments.unheard(poster.forge, store.read(), poster.talk):
        who = texts.code(command.comment.author.login)
        try:
            reply = f"{_carry_out(poster, command)}, as {who} said."
        except (BadInput, NotNow) as refusal:
            if patient and isinstance(refusal, _NotOpen):
                break
            why = str(refusal) if isinstance(refusal, _Unclear) else texts.quoted(str(refusal))
            reply = f"The comment of {who} changed nothing.\n\n{why}"
        else:
            effective = True
            record.set_tries(store, 1)
        record_setting(store, HEARD, [*HEARD.get(store.read()), command.comment.id], THE_JOB)
        poster.post(poster.key("reply", command.comment.id), reply, command.thread)
    return effective


def approve_again(poster: Poster, asked_before: Collection[str]) -> None:
    """Renew an approval that a cancelled job had heard and not carried out. It still stands."""
    store = poster.store
    last = {e.get("request"): e for e in store.events() if e["type"] == "user_answered"}
    for request in _open(poster):
        given = last.get(request.id)
        if request.ask.reason not in _LAPSING or request.id in asked_before or not given:
            continue
        for each in comments.commands(poster.forge, poster.talk):
            is_it = each.request == request.id and _speaker(each).by == given.get("by")
            if is_it and each.verb == given["verb"] == "approve" and not each.comment.edited:
                answer(store, "approve", request.id, _speaker(each))
                break


def _speaker(command: Command) -> Speaker:
    return Speaker(command.words, "comment", command.comment.author.login)


def _open(poster: Poster) -> list[Request]:
    requests = read_status(poster.store.plan, poster.store.read()).requests
    return list({each.id: each for each in requests}.values())


def _carry_out(poster: Poster, command: Command) -> str:
    store, verb, user = poster.store, command.verb, _speaker(command)
    if command.comment.edited:
        raise _Unclear("It was edited, and others can edit a comment too. Write a new one.")
    if verb not in comments.VERBS:
        raise _Unclear(texts.HOW)
    if command.words and not command.words.strip(".\u2026"):
        raise _Unclear("Put your own words in place of the dots.")
    if verb == "revise":
        revise(store, user)
        return "Added to the task"
    requests = _open(poster)
    if verb == "resume" and not command.request and _needs_only_a_job(poster, requests):
        return "Trying again"
    if verb == "stop" and not command.request:
        # A review or a `follow` hears this without having asked.
        answer(store, "stop", None, user)
        return "Stopped"
    request = _meant(poster, command, requests)
    answer(store, cast(Verb, verb), request.id, user)
    return f"Recorded {texts.code(f'{verb} {request.id}')}"


def _needs_only_a_job(poster: Poster, requests: list[Request]) -> bool:
    """As when jobs were given up, or the budget has been raised in the workflow."""
    verbs = [each.ask.verbs for each in requests]
    stuck = record.tries(poster.store.read()).used_up or not all(verbs)
    return stuck and not any("resume" in each for each in verbs)


def _meant(poster: Poster, command: Command, requests: list[Request]) -> Request:
    """Without an id, only a request that was posted above the comment can be meant."""
    verb, keys = command.verb, poster.keys_of(requests)
    if command.request:
        meant = [each for each in requests if each.id == command.request]
    elif verb == "approve":
        raise _Unclear("`approve` needs the request's id, so that it covers only what was shown.")
    else:
        meant = [e for e in requests if keys[e.id] in command.above and verb in e.ask.verbs]
    if not meant:
        raise _NotOpen("No such request is open. It may have changed or been answered.")
    if len(meant) > 1:
        raise _Unclear("Several requests are open. Name one by its id.")
    if verb not in meant[0].ask.verbs:
        raise _Unclear(f"`{verb}` does not answer that request. Its post lists what does.")
    return meant[0]
