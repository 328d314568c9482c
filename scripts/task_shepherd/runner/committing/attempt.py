"""One try at committing checked files, and what the repository's hooks made of it."""

from collections.abc import Sequence
from typing import NamedTuple

from task_shepherd.engine import guards
from task_shepherd.runner.checkpoints.model import Changes, Checkpoint
from task_shepherd.runner.checkpoints.store import Checkpoints
from task_shepherd.system.git import index
from task_shepherd.system.git.errors import HookRefused
from task_shepherd.system.ignores import is_cache
from task_shepherd.text import fence, joined

MOST_TRIES = 3
_MESSAGE_HOOK = "commit-msg"


class Tried(NamedTuple):
    after: Checkpoint
    # What the hooks changed among the work, and the untracked files that they left beside it.
    mended: Changes
    byproducts: Changes
    # For the agent. Empty if the commit was made.
    refusal: str
    # The first message was refused: the commit has a later one, or there is none.
    reworded: bool = False


def try_commit(
    checkpoints: Checkpoints,
    checked: Checkpoint,
    paths: Sequence[str],
    messages: Sequence[str | None],
    *,
    only: bool = False,
) -> Tried:
    """Commit the paths with the first message that the hooks take. None amends HEAD.

    `only` leaves out whatever else is staged, for a checkout that is the user's.
    """
    digests = checkpoints.digests(checked, paths)
    index.stage(checkpoints.root, paths, [path for path in paths if not digests[path]])
    refusal, reworded = "", False
    for message in messages:
        try:
            index.commit(checkpoints.root, message, paths if only else ())
        except HookRefused as refused:
            if refused.hook != _MESSAGE_HOOK:
                refusal, reworded = _worded(refused, message), False
                break
            refusal, reworded = refusal or _worded(refused, message), bool(message)
        else:
            refusal = ""
            break
    after = checkpoints.take()
    changes = checkpoints.changes(checked, after)
    loose = checkpoints.uncommitted(after) if changes and not refusal else {}
    beside = {
        path: change
        for path, change in changes.items()
        if path in loose and not loose[path].old and path not in digests
    }
    mended = {path: change for path, change in changes.items() if path not in beside}
    return Tried(after, mended, beside, refusal, reworded)


def unstage_unchecked(checkpoints: Checkpoints, checked: Checkpoint) -> None:
    """Drop what is staged but no longer in the files, since no check has seen it."""
    if staged := index.staged(checkpoints.root):
        differing = checkpoints.uncommitted(checked)
        stale = [path for path in staged if path not in differing and not is_cache(path)]
        index.unstage(checkpoints.root, stale)


def never_settles(paths: Sequence[str]) -> str:
    return (
        f"After {MOST_TRIES} tries the commit still differs from what was checked, in: "
        f"{guards.listed(paths)}. A hook changes that each time, or undoes what a check does, "
        "or git was told to overlook it. If that is not yours to mend, report blocked."
    )


def _worded(refused: HookRefused, message: str | None) -> str:
    about_message = refused.hook == _MESSAGE_HOOK and message
    return joined(
        "\n",
        f"The repository's {refused.hook} hook refused the commit of this work.",
        fence("the hook's output", refused.output) if refused.output else "",
        fence("the commit message", message or "") if about_message else "",
        'Give a message that it takes: `--message` of `finish`, or "message" in a closing object.'
        if about_message
        else "Mend what it names. Do not bypass or change the hook.",
    )
