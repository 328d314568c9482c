"""The table of `shepherd list`."""

from collections.abc import Sequence

from rich.text import Text

from task_shepherd.briefs.remarks import plan_cautions
from task_shepherd.views.listing import ListedPlan
from task_shepherd.views.overview import Overview, Tone
from task_shepherd.views.requests import command, shown_request
from task_shepherd.views.terminal import Column, Screen, cell, pasteable, toned
from task_shepherd.views.usage import duration

_COLUMNS = (Column("Plan"), Column("State"), Column("Done", right=True), Column(""))


def list_table(screen: Screen, plans: Sequence[ListedPlan]) -> list[Text]:
    lines = screen.table(_COLUMNS, [_cells(each) for each in plans])
    current = [each for each in plans if each.source == "project"]
    wanting = [each for each in current if each.overview is None or each.overview.needs_user]
    if wanting:
        lines += [Text(), toned("To see what is asked of you:", "idle")]
        lines += [pasteable(command("status", each.plan)) for each in wanting]
    if not current:
        lines += [Text(), toned("This project has no plans. `shepherd new NAME` writes one.")]
    return lines


def _cells(listed: ListedPlan) -> list[Text]:
    overview, name = listed.overview, cell(listed.plan.name, "strong")
    if overview is None:
        fault = str(listed.error).replace(f"{listed.plan.path}/", "")
        return [name, cell(listed.fault, "bad"), cell(""), cell(fault)]
    done = cell("/".join(map(str, overview.segments_finished)))
    source = "" if listed.source == "project" else f"({listed.source}) "
    tone: Tone = "warn" if overview.needs_user else "idle"
    return [name, cell(*overview.verdict), done, cell(source + _remark(overview), tone)]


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
    if not overview.begun:
        return status.state.plan.goal
    if status.name == "complete":
        return overview.tally
    at = next((row.id for row in overview.rows if not row.progress.finished), "")
    return f"at {at}, last change {duration(overview.now - status.state.updated_at)} ago"
