"""Each review round with its findings and what its fix changed, which git is asked for."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from task_shepherd.engine.review import ledger
from task_shepherd.engine.review.records import Entry, Round
from task_shepherd.engine.review.reviewing import Reviewing
from task_shepherd.errors import ShepherdError
from task_shepherd.system import git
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
_DIFF = ("diff", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-relative")


class FileChange(NamedTuple):
    path: str
    # Lines; None for a binary file and where git cannot say.
    added: int | None = None
    removed: int | None = None


class Change(NamedTuple):
    files: list[FileChange]
    patch: str = ""
    cut: bool = False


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
            review.run.id,
            ledger.reviewer_of(review, each),
            each,
            _from_git(workdir, each) or _from_journal(review, each),
        )
        for review in ledger.reviews(report.state)
        for each in review.rounds
    ]


def _from_git(workdir: Path, found: Round) -> Change | None:
    if not found.commit or found.fix_commit in ("", found.commit):
        return None
    commits = "--end-of-options", found.commit, found.fix_commit, "--"
    try:
        stats = git.git_names(workdir, *_DIFF, "--numstat", "-z", *commits)
        patch = git.git(workdir, "-c", "core.quotePath=false", *_DIFF, *commits)
    except ShepherdError:
        return None
    files = [
        FileChange(path) if added == "-" else FileChange(path, int(added), int(removed))
        for added, removed, path in (entry.split("\t", 2) for entry in stats)
    ]
    return Change(files, patch[:_PATCH_CHARACTERS], cut=len(patch) > _PATCH_CHARACTERS)


def _from_journal(review: Reviewing, found: Round) -> Change:
    """Only the names, where the fix was not committed or its commits are gone."""
    prefix = review.step_id(found.number, "")
    fixes = [
        attempt
        for attempt in review.run.attempts
        if attempt.ticket.step.id.startswith(prefix) and attempt.outcome == "done"
    ]
    return Change([FileChange(path) for path in sorted({p for a in fixes for p in a.changed})])
