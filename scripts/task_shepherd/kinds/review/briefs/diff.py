"""The part of a reviewer's brief that shows the change, so that it needs no shell."""

import re
from collections.abc import Sequence

from task_shepherd.briefs.context import BriefContext
from task_shepherd.kinds.review.change import Change, by_file
from task_shepherd.kinds.review.model.records import Round
from task_shepherd.kinds.review.policy import POLICY_FILES
from task_shepherd.kinds.review.rules import RULES_FILE
from task_shepherd.kinds.review.wording import say
from task_shepherd.text import fence

_LONGEST_DIFF = 40_000
_MOST_FILES = 100
# The branch's versions of these stay out of the brief, lest they be taken for the real ones.
_TERMS = (*POLICY_FILES, RULES_FILE)


def overview(change: Change, files: Sequence[str]) -> str:
    more = [f"and {len(files) - _MOST_FILES} more"] * (len(files) > _MOST_FILES)
    names = [path if path.isprintable() else ascii(path) for path in files[:_MOST_FILES]]
    listing = "\n".join(["Commits:", change.subjects() or "none", "Files:", *names, *more])
    text = say(
        "find.change",
        range=f"{change.start}..{change.head}",
        listing=fence("its commits and files", listing),
    )
    return f"{text}\n{say('find.uncommitted')}" if change.uncommitted else text


def last_fix(context: BriefContext, change: Change, before: Round) -> str:
    patch = change.patch_since(before.commit) if before.commit else ""
    if not patch:
        unchanged = before.fixes and not before.fix_changed
        return say("find.empty-fix", round=before.number) if unchanged else ""
    shown = _shown(context, "fix", patch)
    span = f"{before.commit}..{change.head}"
    return say("find.last-fix", round=before.number, range=span, diff=shown)


def whole_diff(context: BriefContext, change: Change) -> str:
    return say("find.diff", diff=_shown(context, "change", change.patch() or "(empty)"))


def _shown(context: BriefContext, name: str, patch: str) -> str:
    path = context.attach(f".{name}.diff", fence("the diff", patch))
    if len(patch) > _LONGEST_DIFF:
        return say("find.long-diff", path=path)
    parts = [(part, _terms_in(part)) for part in by_file(patch)]
    shown = fence("the diff", "".join(part for part, terms in parts if not terms))
    left_out = ", ".join(terms for _, terms in parts if terms)
    return f"{shown}\n{say('find.own-terms', files=left_out, path=path)}" if left_out else shown


def _terms_in(part: str) -> str:
    header = part.partition("\n")[0]
    return next((each for each in _TERMS if re.search(rf" b/{re.escape(each)}$", header)), "")
