"""Going through the inbox at a terminal, one plan at a time."""

import termios
from collections.abc import Sequence
from typing import Final, Literal, NamedTuple

import click

from task_shepherd.briefs import turn
from task_shepherd.cli.answers import carried_out
from task_shepherd.cli.closing import closed
from task_shepherd.cli.options import show
from task_shepherd.cli.terminal_user import decision
from task_shepherd.cli.travel_news import sent_record
from task_shepherd.engine.choices import choices_of
from task_shepherd.engine.due import Verb
from task_shepherd.engine.requests import Request
from task_shepherd.engine.revisions import task_to_revise
from task_shepherd.errors import ShepherdError
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.activity import driver_lock
from task_shepherd.runner.advance import advance, read_and_notify
from task_shepherd.runner.answers import answer
from task_shepherd.runner.archive import archive, archive_if_over
from task_shepherd.runner.checkpoints.listing import list_changes
from task_shepherd.runner.revise import revise
from task_shepherd.runner.store import Store
from task_shepherd.runner.user import the_user
from task_shepherd.system.locks import is_locked
from task_shepherd.text import plain
from task_shepherd.views.inbox import text
from task_shepherd.views.inbox.entries import Entry, Inbox, entry_for, read_inbox, sized
from task_shepherd.views.listing import read_listed
from task_shepherd.views.terminal import Screen

_Deed = Verb | Literal["revise", "diff", "archive", "later", "quit"]
# A key means the same at every question, so that habit never gives the wrong answer.
_KEYS: Final[dict[_Deed, str]] = {
    "diff": "d", "approve": "a", "decline": "n", "decide": "c", "resume": "g", "revise": "r",
    "waive": "w", "skip": "s", "stop": "x", "archive": "v", "later": "l", "quit": "q",
}  # fmt: skip
_DIFF_COLOURS: Final = {"+": "green", "-": "red", "@": "cyan"}
# After these, what is left is the runner's own work, which takes a moment.
_LAST_QUESTIONS: Final = ("ship", "cleanup")


class _Offer(NamedTuple):
    deed: _Deed
    does: str
    # What `decide` may be given.
    words: str = ""


class _Quit(Exception):
    """The user has had enough."""


def walk(inbox: Inbox) -> None:
    screen, answered = Screen(), list[PlanDir]()
    screen.print(text.summary(screen, inbox))
    entries = inbox.of("question", "finished")
    try:
        for number, entry in enumerate(entries, 1):
            _visit(entry, f"[{number}/{len(entries)}] ", answered)
    except _Quit:
        pass
    except click.Abort:
        show("")
    now = read_inbox() if entries else inbox
    idle = [
        each.plan
        for each, _ in now.others
        if each.plan in answered and not is_locked(driver_lock(each.plan))
        if each.overview and each.overview.status.name != "complete"
    ]
    screen.print(text.parting(screen, now, idle, recount=bool(entries)))


def _visit(listed: Entry, place: str, answered: list[PlanDir]) -> None:
    """Ask until the plan has nothing more. It is read afresh, as a driver may have gone on."""
    plan, left = listed.plan, set[str]()
    while plan.path.is_dir() and (entry := entry_for(read_listed(plan, listed.listed.source))):
        if entry.why not in ("question", "finished"):
            return
        request = next((e for e in entry.overview.status.requests if e.id not in left), None)
        if request is None and (entry.why == "question" or plan in answered):
            return
        screen, entry = Screen(), sized(entry)
        offers = _offers(entry, request)
        keys = [(_KEYS[each.deed], each.deed, _described(each)) for each in offers]
        # A key that was typed during a slow push is no answer to a question not yet seen.
        termios.tcflush(0, termios.TCIFLUSH)
        screen.print(text.card(screen, entry, request, place, keys))
        if _ask(entry, request, offers):
            answered.append(plan)
        elif request is None:
            return
        else:
            left.add(request.id)


def _described(offer: _Offer) -> str:
    return f'"{offer.words}": {offer.does}' if offer.deed == "decide" else offer.does


def _offers(entry: Entry, request: Request | None) -> list[_Offer]:
    state = entry.overview.status.state
    changed = state.tickets or any(each.changed for each in state.attempts)
    offers = [_Offer("diff", "Shows the change.")] if changed else []
    if request:
        offers += [_Offer(*each) for each in choices_of(request) if each.verb != "diff"]
    elif entry.listed.source == "project":
        if task_to_revise(state):
            offers.append(_Offer("revise", "Adds your words to the task, to be done and reviewed."))
        offers.append(_Offer("archive", "Takes it out of the inbox. The work stays where it is."))
    return [*offers, _Offer("later", "Leaves it in the inbox. q does so with all the rest.")]


def _ask(entry: Entry, request: Request | None, offers: Sequence[_Offer]) -> bool:
    """False if it is left for later. With no default, a stray Enter answers nothing."""
    deeds: list[_Deed] = [*dict.fromkeys(each.deed for each in offers), "quit"]
    keys = ", ".join(_KEYS[each] for each in deeds)
    while True:
        typed = click.prompt(f"{plain(entry.plan.name)} [{keys}]").strip().lower()
        deed = next((each for each in deeds if typed in (each, _KEYS[each])), None)
        if deed == "quit":
            raise _Quit
        if deed == "later":
            return False
        try:
            if deed is None:
                show(f"Type one of {keys}, and Enter.")
            elif _do(deed, Store(entry.plan), request):
                return True
        except (ShepherdError, OSError) as problem:
            show(str(problem))
            if request and not _is_open(entry, request):
                return True


def _is_open(entry: Entry, request: Request) -> bool:
    overview = read_listed(entry.plan, entry.listed.source).overview
    return bool(overview and request in overview.status.requests)


def _do(deed: _Deed, store: Store, request: Request | None) -> bool:
    """False if nothing was recorded."""
    if deed == "diff":
        _show_diff(store)
        return False
    if deed == "archive":
        show(f"Archived as {archive(store)}")
        return True
    if deed == "revise":
        if words := _words("What to add or change (Enter to go back)"):
            remarks = revise(store, the_user("revise", words))
            show("\n".join(["Added to the task.", *remarks]))
        return bool(words)
    assert request
    return _answer(next(each for each in request.ask.verbs if each == deed), store, request)


def _answer(verb: Verb, store: Store, request: Request) -> bool:
    choice = decision(store, request) if verb == "decide" else ""
    note = "" if verb in ("approve", "decide") else _words("Your note (may be empty)")
    since, user = store.read().seq, the_user(verb, note)
    answered = answer(store, verb, request.id, user, choice)
    if answered.attempt:
        waived = closed(store, answered.attempt, since)
        show("\n".join([waived.verdict.text, *waived.endings]))
        return True
    done = "Accepted." if verb == "waive" else carried_out(store, verb, answered, user)
    status = advance(store) if request.ask.reason in _LAST_QUESTIONS else read_and_notify(store)
    show("\n".join([done, *([] if answered.remarks else turn.endings(status.state, since))]))
    if sent := sent_record(status):
        show(sent)
    archive_if_over(store, status)
    return True


def _words(question: str) -> str:
    return str(click.prompt(question, default="", show_default=False)).strip()


def _show_diff(store: Store) -> None:
    files, patch, _ = list_changes(store, None, stat=False)
    unstored = [f"Changed, but not stored: {each['path']}" for each in files if not each["stored"]]
    if not (patch or unstored):
        show(f"{store.plan.name} has changed nothing.")
        return
    lines = plain("\n".join([patch, *unstored])).split("\n")
    styled = (
        click.style(line, fg=_DIFF_COLOURS.get(line[:1]), bold=line.startswith("diff ") or None)
        for line in lines
    )
    click.echo_via_pager("\n".join(lines if Screen().console.color_system is None else styled))
