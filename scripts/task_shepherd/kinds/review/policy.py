"""The repository's review policy, as the base commit has it."""

from pathlib import Path
from typing import NamedTuple

from task_shepherd.system.git.files import file_at

POLICY_FILES = ("REVIEW.md", ".shepherd/review.md")
LIMIT = 8 * 1024


class Policy(NamedTuple):
    path: str
    text: str


def policy_at(root: Path, commit: str) -> Policy | None:
    for path in POLICY_FILES:
        text = file_at(root, commit, path)
        if text is not None:
            return Policy(path, cut(text, LIMIT)) if text.strip() else None
    return None


def cut(text: str, limit: int) -> str:
    """At most `limit` bytes, and then a marker that says so."""
    data = text.encode()
    if len(data) <= limit:
        return text
    marker = f"[Cut at {limit // 1024} KB: truncated, {len(data) - limit:,} more bytes not shown.]"
    return f"{data[:limit].decode(errors='ignore')}\n{marker}"
