"""Deciding a round's findings one at a time, at a terminal."""

import json

import click

from task_shepherd.cli.options import show
from task_shepherd.engine.state import State
from task_shepherd.errors import NotNow
from task_shepherd.kinds.review.model import messages
from task_shepherd.kinds.review.model.base import Reviewing
from task_shepherd.kinds.review.model.records import Entry

_CHOICES = {"a": "accept", "r": "reject", "m": "modify", "d": "defer", "q": "ask", "s": "skip"}
_FOLLOW_UPS = {"reject": "Why", "modify": "How", "defer": "Why", "ask": "Your question"}


def walk_through(state: State, segment_id: str) -> str:
    """The phrase that the user's answers add up to."""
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
    return "; ".join(filter(None, said))


def _decision(entry: Entry) -> str:
    show("\n" + messages.full_text(entry))
    offer = "[a]ccept, [r]eject, [m]odify, [d]efer, [q]uestion, [s]kip, or Enter as recommended"
    choices = click.Choice([*_CHOICES, *_CHOICES.values(), ""], case_sensitive=False)
    key = click.prompt(offer, "", type=choices, show_choices=False, show_default=False, err=True)
    verb, number = _CHOICES.get(key, key), entry.finding.id
    if verb not in _FOLLOW_UPS:
        return {"": f"accept {number} as recommended", "accept": f"accept {number}"}.get(verb, "")
    optional = "" if verb in ("reject", "defer") else None
    text = click.prompt(_FOLLOW_UPS[verb], optional, show_default=False, err=True)
    return f"{verb} {number}: {json.dumps(text)}"


def _promotion(entry: Entry) -> str:
    show("\n" + messages.full_text(entry))
    return f"promote {entry.finding.id}" if click.confirm("Have this nit fixed?", err=True) else ""
