"""The text that we post. It carries a hidden key, by which a repeated write finds the first."""

import re
from collections.abc import Iterable
from typing import Final

from task_shepherd.forges.model import Comment, PullProgress

# GitHub takes 65,536 characters, and GitLab more. The rest is room for the key and for escapes.
LONGEST: Final = 60_000
# Both take 255, and GitLab marks a draft in the title.
LONGEST_DRAFT_TITLE: Final = 248
_FORGE_LIMIT = 65_000
_CUT = "\n\n[Cut here: the rest is too long to post.]"

_COMMAND = re.compile(r"^([ \t]*)/([a-z][\w-]*)(?=\s|$)", re.I | re.M)
# Templates ask for these, and they only sort the change.
_LABELLING = {"kind", "area", "sig", "priority", "label", "labels", "milestone"}
_KEY = re.compile(r"<!-- task-shepherd:([\w.-]+) -->\s*\Z")
_ACTIVE = re.compile(
    r"""
    ^(?P<fence>`{3,}|~{3,})[^`\n]*\n(?s:.*?)^(?P=fence)$   # A block of code,
    | \\[\\`]                                               # an escape,
    | (?P<ticks>`++).+?(?<!`)(?P=ticks)(?!`) | `++         # or a span: none of these acts.
    | (?P<mention>(?<![a-z0-9])@(?=\w))
    | \b(?P<verb>(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)
        |implement(?:s|ed|ing)?):?\s+(?:issues?\s+)?)(?P<issue>[\w./-]*\#\d+|GH-\d+|https?://\S+/issues/\d+)
    """,
    re.I | re.M | re.X,
)


def signed(text: str, key: str, *, labelling: bool = True) -> str:
    """The text as it is posted. Only text that the user has read may keep its `labelling` lines.

    GitLab runs a line such as `/merge` as a quick action, and so do bots on GitHub. The backslash
    that stops that is not shown in Markdown.
    """

    def escaped(line: re.Match[str]) -> str:
        return line[0] if labelling and line[2].lower() in _LABELLING else f"{line[1]}\\/{line[2]}"

    lines = re.sub(r"\r\n?", "\n", unsigned(text))
    body = fitted(_COMMAND.sub(escaped, lines).rstrip(), _FORGE_LIMIT)
    return f"{body}\n\n<!-- task-shepherd:{key} -->"


def unread(text: str, key: str) -> str:
    """An agent's text as it is posted without the user's approval."""
    # Cut first, since a cut can turn code into text.
    return signed(inert(fitted(text)), key, labelling=False)


def inert(text: str) -> str:
    """The text such that it calls no person or bot, as `@bors r+` would, and closes no issue."""

    def defused(found: re.Match[str]) -> str:
        if found["mention"]:
            return "@\N{ZERO WIDTH SPACE}"
        return f"{found['verb']}`{found['issue']}`" if found["verb"] else found[0]

    return _ACTIVE.sub(defused, text)


def fitted(text: str, room: int = LONGEST) -> str:
    return text if len(text) <= room else text[: room - len(_CUT)] + _CUT


def unsigned(text: str) -> str:
    return _KEY.sub("", text).rstrip()


def key_in(text: str) -> str:
    found = _KEY.search(text)
    return found[1] if found else ""


def is_ours(comment: Comment) -> bool:
    """Anyone can copy a key, and the user writes under the same account, so it takes both."""
    return comment.own_account and bool(key_in(comment.body))


def is_command(comment: Comment) -> bool:
    """Whether it is meant for a CI job of ours, as `/shepherd approve ID` is."""
    return comment.body.lower().split(None, 1)[:1] == ["/shepherd"]


def keys_posted(comments: Iterable[Comment]) -> set[str]:
    return {key_in(comment.body) for comment in comments if is_ours(comment)}


def keys_on(progress: PullProgress) -> set[str]:
    return keys_posted(comment for each in progress.conversations for comment in each.comments)
