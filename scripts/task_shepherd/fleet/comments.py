"""Which comments are answers, and what they say."""

import re
from collections.abc import Collection
from typing import Final, NamedTuple

from task_shepherd.engine.state import State
from task_shepherd.fleet.record import HEARD
from task_shepherd.fleet.threads import Talk, Thread
from task_shepherd.forges import posted
from task_shepherd.forges.model import Comment, Forge
from task_shepherd.text import plain

VERBS: Final = ("approve", "decline", "decide", "resume", "revise", "skip", "waive", "stop")
# A phone adds a full stop, and a copied id may keep its backticks.
_REQUEST_ID = re.compile(r"[`\[]?([a-z][a-z-]*-[0-9a-f]{10})[`\]]?[.,:]?(?:\s+|\Z)")
_QUOTED = re.compile('["\u201c]([^"\u201c\u201d]*)["\u201d]')


class Command(NamedTuple):
    thread: Thread
    comment: Comment
    # The keys of the plan's posts that its author could see above it.
    above: Collection[str]
    verb: str
    request: str
    words: str


def parse(body: str) -> tuple[str, str, str]:
    """The verb, the request's id and the words. Each is empty where there is none."""
    _, verb, rest = [*plain(body).replace("\ufeff", "").split(None, 2), "", ""][:3]
    verb = verb.lower().rstrip(".:")
    named = _REQUEST_ID.match(rest) if verb != "revise" else None
    words = rest[named.end() if named else 0 :].strip()
    quoted = _QUOTED.fullmatch(words)
    return verb, named[1] if named else "", quoted[1] if quoted else words


def commands(forge: Forge, talk: Talk) -> list[Command]:
    """Those of people with write access. An internal note's words must not reach the journal."""
    return [
        Command(thread, comment, above, *parse(comment.body))
        for thread, comment, above in talk.others()
        if posted.is_command(comment)
        and not (comment.author.bot or comment.internal)
        and forge.can_write(comment.author)
    ]


def unheard(forge: Forge, state: State, talk: Talk) -> list[Command]:
    heard = set(HEARD.get(state))
    return [each for each in commands(forge, talk) if each.comment.id not in heard]
