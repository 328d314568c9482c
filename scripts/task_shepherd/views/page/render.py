"""Filling the page's templates, and saving the page."""

import time
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from task_shepherd import text
from task_shepherd.engine import budget
from task_shepherd.errors import BadInput
from task_shepherd.text import plain
from task_shepherd.views import asked, commands, units, usage
from task_shepherd.views import sentences as telling
from task_shepherd.views.folding import Fold
from task_shepherd.views.log import check_outcome
from task_shepherd.views.page import graph, rounds
from task_shepherd.views.page.timeline import timeline
from task_shepherd.views.progress import TONES
from task_shepherd.views.report import digest, facts
from task_shepherd.views.report.data import Report

_OUTCOME_TONES = {
    "done": "good",
    "passed": "good",
    "open": "live",
    "refused": "bad",
    "error": "bad",
    "not run": "idle",
}
_SEGMENTS_IN_A_GROUP = 100


def render(report: Report) -> str:
    found, state = report.progress, report.state
    rows, size = found.rows, _SEGMENTS_IN_A_GROUP
    return (
        _environment()
        .get_template("page.html")
        .render(
            progress=found,
            plan=found.situation.plan,
            state=state,
            # By number, since a segment's id may be any text.
            anchors={row.id: f"s{number}" for number, row in enumerate(rows, 1)},
            groups=[Fold(rows[first : first + size]) for first in range(0, len(rows), size)],
            facts=digest.outcome_facts(report),
            sections=digest.sections(report),
            tests=facts.tests(found),
            timeline=timeline(report),
            rounds=rounds.shown_rounds(report),
            working=budget.spent(state).time,
            spent=usage.total(state),
            roles=usage.by_role(state),
            zone=time.strftime("%Z", time.localtime(found.now)),
        )
    )


def save(report: Report, path: Path) -> None:
    plan = report.progress.situation.plan
    own = [plan.journal, *(plan.path / name for name in report.state.files)]
    if path.resolve() in map(Path.resolve, own):
        raise BadInput(
            f"{path} belongs to the plan. Give --html another file, such as report.html."
        )
    page = render(report)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page, encoding="utf-8", errors="replace")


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
        "duration": units.duration,
        "moment": units.moment,
        "counted": text.counted,
        "check_outcome": check_outcome,
        "fate": rounds.fate,
        "tone": {**TONES, **rounds.FATES, **_OUTCOME_TONES}.__getitem__,
    }
    environment.globals |= {
        "telling": telling,
        "commands": commands,
        "graph": graph,
        "asked": asked,
    }
    return environment
