"""Who is the user: the person at a terminal, or one whose words a conversation relays."""

import os
from typing import NamedTuple

from task_shepherd.engine.events import Via
from task_shepherd.errors import BadInput, NotNow
from task_shepherd.system.environment import AGENT_MARK
from task_shepherd.system.files import TEXT_LIMIT


class Speaker(NamedTuple):
    note: str
    via: Via
    by: str = ""


def the_user(what: str, note: str = "") -> Speaker:
    """Every command that is the user's alone starts here."""
    if os.environ.get(AGENT_MARK, "") not in ("", "0"):
        raise NotNow(
            f"`{what}` is the user's alone, and {AGENT_MARK} is set. "
            "Close your step as blocked, saying what you need."
        )
    if len(note.encode(errors="replace")) > TEXT_LIMIT:
        raise BadInput("The note is larger than the limit of 1 MB. Shorten it.")
    return Speaker(note, how_heard())


def how_heard() -> Via:
    return "terminal" if os.isatty(0) else "relayed"
