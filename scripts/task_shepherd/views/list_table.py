"""The table of `shepherd list`."""

from collections.abc import Sequence
from itertools import compress

from rich.text import Text

from task_shepherd.briefs.remarks import plan_cautions
from task_shepherd.text import counted
from task_shepherd.views.listing import ListedPlan, spending, state_counts, without_bundled
from task_shepherd.views.overview import Overview, Tone
from task_shepherd.views.requests import command, project_command, shown_request
from task_shepherd.views.terminal import Column, Screen, cell, pasteable, toned
from task_shepherd.views.usage import duration

_COLUMNS = (
    Column("Plan"),
    Column("State"),
    Column("Done", right=True),
    Column("Cost", right=True),
    Column(""),
)


def list_table(screen: Screen, plans: Sequence[ListedPlan]) -> list[Text]:
    priced = any(each.price for each in plans)
    kept = [priced or column.title != "Cost" for column in _COLUMNS]
    rows = [list(compress(_cells(each), kept)) for each in plans]
    lines = screen.table(list(compress(_COLUMNS, kept)), rows)
    if own := without_bundled(plans):
        states = ", ".join(f"{count:,} {word}" for word, count in state_counts(own).items())
        lines += [Text(), *screen.wrap(f"{counted(len(own), 'plan')}: {states}.")]
        lines += screen.wrap(spending(own))
    current = [each for each in plans if each.source == "project"]
    wanting = [e for e in current if not e.overview or e.overview.needs_user or e.overview.stop]
    if wanting:
        one = command("status", wanting[0].plan)
        lines += [Text(), toned("To see what is asked of you:", "idle")]
        lines.append(pasteable(one if len(wanting) == 1 else project_command("inbox")))
    if not current:
        lines += [Text(), toned("This project has no plans. `shepherd new NAME` writes one.")]
    return lines


def _cells(listed: ListedPlan) -> list[Text]:
    overview, name = listed.overview, cell(listed.plan.name, "strong")
    if overview is None:
        fault = str(listed.error).replace(f"{listed.plan.path}/", "")
        return [name, cell(listed.fault, "bad"), cell(""), cell(""), cell(fault)]
    done = cell("/".join(map(str, overview.segments_finished)))
    source = "" if listed.source == "project" else f"({listed.source}) "
    tone: Tone = "warn" if overview.needs_user else "idle"
    remark = cell(source + _remark(overview), tone)
    return [name, cell(*overview.verdict), done, cell(listed.price), remark]


def _remark(overview: Overview) -> str:
    # What is asked of the user needs the room more.
    cautions = 0 if overview.needs_user else len(plan_cautions(overview.status.state))
    doubts = {
        "waived": overview.counts.get("waived"),
        "flaky": overview.flaky,
        "caution" if cautions == 1 else "cautions": cautions,
    }
    marks = ", ".join(f"{count} {word}" for word, count in doubts.items() if count)
    return f"[{marks}] {_position(overview)}" if marks else _position(overview)


def _position(overview: Overview) -> str:
    status = overview.status
    if status.requests:
        lead = shown_request(status.state, status.requests[0]).lead
        return f"needs you: {lead.replace(f'{status.plan.path}/', '')}"
    if stop := overview.stop:
        return stop.why
    if not overview.begun:
        return status.state.plan.goal
    if status.name == "complete":
        return overview.tally
    at = next((row.id for row in overview.rows if not row.progress.finished), "")
    return f"at {at}, last change {duration(overview.now - status.state.updated_at)} ago"
