"""Filling the page's templates, with each review round and its fix's diff, and saving the page."""

import time
from collections import Counter
from collections.abc import Iterable
from functools import cache
from math import inf
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from task_shepherd.briefs import remarks
from task_shepherd.engine import budget
from task_shepherd.errors import BadInput, ShepherdError
from task_shepherd.kinds.review.model import ledger
from task_shepherd.kinds.review.model.base import Reviewing
from task_shepherd.kinds.review.model.records import Entry, Round
from task_shepherd.kinds.review.model.reviewer import Reviewer
from task_shepherd.plan.directory import PlanDir
from task_shepherd.system.git import diffs
from task_shepherd.text import counted, plain
from task_shepherd.views import requests, sentences, usage
from task_shepherd.views.log import check_outcome
from task_shepherd.views.overview import TONES, Fold, Tone
from task_shepherd.views.page import charts
from task_shepherd.views.page.changes import PATCH_CHARACTERS, Diff, FileChange, segment_diffs
from task_shepherd.views.report import checks, data, text
from task_shepherd.views.report.data import PlanReport
from task_shepherd.views.report.text import DECIDED
from task_shepherd.views.usage import duration, moment

_SEGMENTS_IN_A_GROUP = 100

_OUTCOME_TONES: dict[str, Tone] = {
    "done": "good",
    "open": "live",
    "undone": "idle",
    "refused": "bad",
    "error": "bad",
}


def render(report: PlanReport, home: str = "") -> str:
    """`home` is the address of the inbox's page, if that leads here."""
    overview, state = report.overview, report.state
    rows, size = overview.rows, _SEGMENTS_IN_A_GROUP
    return filled(
        "page.html",
        home=home,
        overview=overview,
        plan=overview.status.plan,
        state=state,
        # By number, since a segment's id may be any text.
        anchors={row.id: f"s{number}" for number, row in enumerate(rows, 1)},
        groups=[Fold(rows[first : first + size]) for first in range(0, len(rows), size)],
        facts=text.outcome_facts(report),
        sections=text.sections(report),
        tests=data.tests(overview),
        timeline=charts.timeline(report),
        rounds=shown_rounds(report),
        diffs=segment_diffs(overview),
        opened=(text.CAUTIONS, text.PROOF),
        earlier=sum(
            each.check.passed and each.of_final_tree is False
            for each in checks.latest_checks(state)
        ),
        working=budget.spent(state).time,
        spent=usage.total(state),
        roles=usage.by_role(state),
        zone=time.strftime("%Z", time.localtime(overview.now)),
    )


def filled(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def save(report: PlanReport, path: Path) -> None:
    refuse_plans_file(path, report.overview.status.plan, report.state.files)
    write(path, render(report))


def refuse_plans_file(path: Path, plan: PlanDir, files: Iterable[str]) -> None:
    own = [plan.journal, *(plan.path / name for name in files)]
    if path.resolve() in map(Path.resolve, own):
        raise BadInput(
            f"{path} belongs to the plan. Give --html another file, such as report.html."
        )


def write(path: Path, page: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page, encoding="utf-8", errors="replace")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=lambda value: plain(value) if type(value) is str else value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "duration": duration,
        "moment": moment,
        "counted": counted,
        "check_outcome": check_outcome,
        "fate": fate,
        "tone": dict([*TONES.items(), *FATES.items(), *_OUTCOME_TONES.items()]).__getitem__,
    }
    environment.globals |= {
        "sentences": sentences,
        "requests": requests,
        "charts": charts,
        "remarks": remarks,
    }
    return environment


# What became of a finding, with the tone that colours it.
FATES: dict[str, Tone] = {
    "accepted": "good",
    "modified": "unproven",
    "rejected": "bad",
    "deferred": "warn",
    "undecided": "live",
    "nit": "idle",
}


class ShownRound(NamedTuple):
    segment: str
    reviewer: str
    record: Round
    change: Diff

    @property
    def fates(self) -> dict[str, int]:
        counts = Counter(map(fate, self.record.entries))
        return {name: counts[name] for name in FATES if counts[name]}


def fate(entry: Entry) -> str:
    return DECIDED.get(entry.action) or ("undecided" if entry.blocking else "nit")


def shown_rounds(report: PlanReport) -> list[ShownRound]:
    workdir = report.overview.status.plan.workdir(report.state.plan.workdir)
    return [
        ShownRound(
            review.id, ledger.reviewer_of(review, each), each, _change(workdir, review, each)
        )
        for review in ledger.reviews(report.state)
        for each in review.rounds
    ]


def _change(workdir: Path, review: Reviewing, found: Round) -> Diff:
    """The round's diff, or only the files' names if it was not committed or git has lost it."""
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
    return Diff([FileChange(path) for path in sorted(paths)])


def _from_git(workdir: Path, since: str, until: str) -> Diff | None:
    if not since or until in ("", since):
        return None
    try:
        counts = diffs.line_counts(workdir, since, until)
        patch = diffs.display_patch(workdir, since, until)
    except ShepherdError:
        return None
    files = [FileChange(path, *(lines or ())) for path, lines in counts.items()]
    command = f"git diff {since[:12]} {until[:12]}"
    return Diff(files, patch[:PATCH_CHARACTERS], len(patch) > PATCH_CHARACTERS, command)
