"""The text that we post. It carries a hidden key, by which a repeated write finds the first."""

import re
from collections.abc import Iterable

from task_shepherd.forges.model import Comment, PullProgress

_COMMAND = re.compile(r"^([ \t]*)/(?=[a-z][\w-]*(?:\s|$))", re.I | re.M)
_KEY = re.compile(r"<!-- task-shepherd:([\w.-]+) -->\s*\Z")


def signed(text: str, key: str) -> str:
    """GitLab runs a line such as `/merge` as a quick action, and so do bots on GitHub.

    The backslash that stops that is not shown in Markdown.
    """
    lines = re.sub(r"\r\n?", "\n", unsigned(text))
    inert = _COMMAND.sub(r"\1\\/", lines).rstrip()
    return f"{inert}\n\n<!-- task-shepherd:{key} -->"


def unsigned(text: str) -> str:
    return _KEY.sub("", text).rstrip()


def key_in(text: str) -> str:
    found = _KEY.search(text)
    return found[1] if found else ""


def is_ours(comment: Comment) -> bool:
    """Anyone can copy a key, and the user writes under the same account, so it takes both."""
    return comment.own_account and bool(key_in(comment.body))


def keys_posted(comments: Iterable[Comment]) -> set[str]:
    return {key_in(comment.body) for comment in comments if is_ours(comment)}


def keys_on(progress: PullProgress) -> set[str]:
    return keys_posted(comment for each in progress.conversations for comment in each.comments)
