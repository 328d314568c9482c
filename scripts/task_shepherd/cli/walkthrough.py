"""Deciding a round's findings one at a time, at a terminal."""

import json
from typing import Literal

import click

from task_shepherd.cli.options import show
from task_shepherd.engine.state import State
from task_shepherd.errors import NotNow
from task_shepherd.kinds.review.model import messages
from task_shepherd.kinds.review.model.base import Reviewing
from task_shepherd.kinds.review.model.phrases import ClauseVerb
from task_shepherd.kinds.review.model.records import Entry
from task_shepherd.text import joined

_Choice = ClauseVerb | Literal["skip"]
_CHOICES: dict[str, _Choice] = {
    "a": "accept",
    "r": "reject",
    "m": "modify",
    "d": "defer",
    "q": "ask",
    "s": "skip",
}
_FOLLOW_UPS: dict[_Choice, str] = {
    "reject": "Why",
    "modify": "How",
    "defer": "Why",
    "ask": "Your question",
}


def walk_through(state: State, segment_id: str) -> str:
    """Ask about each finding, and give the phrase for `decide` that the answers add up to."""
    review = state.kind(segment_id)
    assert isinstance(review, Reviewing)
    current = review.rounds[-1]
    show(messages.table(current.entries), *current.thrash, *messages.exchanges(current))
    said = [_decision(entry) for entry in current.undecided]
    said += [
        _promotion(each) for each in current.entries if not each.blocking and not each.decision
    ]
    if not any(said):
        raise NotNow("Nothing was decided.")
    return joined("; ", *said)


def _decision(entry: Entry) -> str:
    show("\n" + messages.full_text(entry))
    offer = "[a]ccept, [r]eject, [m]odify, [d]efer, [q]uestion, [s]kip, or Enter as recommended"
    choices = click.Choice([*_CHOICES, *_CHOICES.values(), ""], case_sensitive=False)
    key = click.prompt(offer, "", type=choices, show_choices=False, show_default=False, err=True)
    number = entry.finding.id
    if not key:
        return f"accept {number} as recommended"
    verb = next(word for letter, word in _CHOICES.items() if key in (letter, word))
    if verb not in _FOLLOW_UPS:
        return f"accept {number}" if verb == "accept" else ""
    optional = "" if verb == "reject" or verb == "defer" else None
    text = click.prompt(_FOLLOW_UPS[verb], optional, show_default=False, err=True)
    return f"{verb} {number}: {json.dumps(text)}"


def _promotion(entry: Entry) -> str:
    show("\n" + messages.full_text(entry))
    return f"promote {entry.finding.id}" if click.confirm("Have this nit fixed?", err=True) else ""
