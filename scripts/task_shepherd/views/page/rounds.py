"""Each review round with its findings and what its fix changed, which git is asked for."""

from collections import Counter
from math import inf
from pathlib import Path
from typing import NamedTuple

from task_shepherd.errors import ShepherdError
from task_shepherd.kinds.review.model import ledger
from task_shepherd.kinds.review.model.base import Reviewing
from task_shepherd.kinds.review.model.records import Entry, Round
from task_shepherd.kinds.review.model.reviewer import Reviewer
from task_shepherd.system.git import diffs
from task_shepherd.views.report.data import Report
from task_shepherd.views.report.digest import DECIDED

# What became of a finding, with the tone that colours it.
FATES = {
    "accepted": "good",
    "modified": "unproven",
    "rejected": "bad",
    "deferred": "warn",
    "undecided": "live",
    "nit": "idle",
}
_PATCH_CHARACTERS = 40_000


class FileChange(NamedTuple):
    path: str
    # Lines; None for a binary file and where git cannot say.
    added: int | None = None
    removed: int | None = None


class Change(NamedTuple):
    files: list[FileChange]
    patch: str = ""
    cut: bool = False
    command: str = ""


class ShownRound(NamedTuple):
    segment: str
    reviewer: str
    record: Round
    change: Change

    @property
    def fates(self) -> dict[str, int]:
        counts = Counter(map(fate, self.record.entries))
        return {name: counts[name] for name in FATES if counts[name]}


def fate(entry: Entry) -> str:
    return DECIDED.get(entry.action) or ("undecided" if entry.blocking else "nit")


def shown_rounds(report: Report) -> list[ShownRound]:
    workdir = report.progress.situation.plan.workdir(report.state.plan.workdir)
    return [
        ShownRound(
            review.id, ledger.reviewer_of(review, each), each, _change(workdir, review, each)
        )
        for review in ledger.reviews(report.state)
        for each in review.rounds
    ]


def _change(workdir: Path, review: Reviewing, found: Round) -> Change:
    """Only the files' names, where the fix was not committed or its commits are gone."""
    after = review.rounds[found.number] if found.number < len(review.rounds) else None
    until, fixers = found.fix_commit, [review.id]
    if isinstance(review, Reviewer) and any(entry.accepted for entry in found.entries):
        # It fixes nothing itself, but sends the work back.
        until, fixers = after.commit if after else "", list(review.writers(nearest=False))
    if change := _from_git(workdir, found.commit, until):
        return change
    tickets = review.progress.all_tickets()
    start, end = tickets[found.ticket].begun_at, tickets[after.ticket].begun_at if after else inf
    paths = {
        path
        for fixer in fixers
        for attempt in review.state.progress[fixer].attempts
        if attempt.outcome == "done" and start < attempt.closed_at <= end
        for path in attempt.changed
    }
    return Change([FileChange(path) for path in sorted(paths)])


def _from_git(workdir: Path, since: str, until: str) -> Change | None:
    if not since or until in ("", since):
        return None
    try:
        counts = diffs.line_counts(workdir, since, until)
        patch = diffs.display_patch(workdir, since, until)
    except ShepherdError:
        return None
    files = [FileChange(path, *(lines or ())) for path, lines in counts.items()]
    command = f"git diff {since[:12]} {until[:12]}"
    return Change(files, patch[:_PATCH_CHARACTERS], len(patch) > _PATCH_CHARACTERS, command)
