"""The table of `shepherd list`."""

from collections.abc import Sequence

from rich.text import Text

from task_shepherd.views.asked import asked
from task_shepherd.views.commands import command
from task_shepherd.views.listing import Listed
from task_shepherd.views.progress import Progress
from task_shepherd.views.terminal import Column, Screen, cell, pasteable, toned
from task_shepherd.views.units import duration

_COLUMNS = (Column("Plan"), Column("State"), Column("Done", right=True), Column(""))


def list_table(screen: Screen, plans: Sequence[Listed]) -> list[Text]:
    lines = screen.table(_COLUMNS, [_cells(each) for each in plans])
    current = [each for each in plans if each.source == "project"]
    wanting = [each for each in current if each.progress is None or each.progress.needs_user]
    if wanting:
        lines += [Text(), toned("To see what is asked of you:", "idle")]
        lines += [pasteable(command("status", each.plan)) for each in wanting]
    if not current:
        lines += [Text(), toned("This project has no plans. `shepherd new NAME` writes one.")]
    return lines


def _cells(listed: Listed) -> list[Text]:
    found, name = listed.progress, cell(listed.plan.name, "strong")
    if found is None:
        fault = str(listed.error).replace(f"{listed.plan.path}/", "")
        return [name, cell(listed.fault, "bad"), cell(""), cell(fault)]
    done = cell(f"{found.finished}/{len(found.rows)}")
    source = "" if listed.source == "project" else f"({listed.source}) "
    tone = "warn" if found.needs_user else "idle"
    return [name, cell(*found.verdict), done, cell(source + _remark(found), tone)]


def _remark(found: Progress) -> str:
    doubts = {"waived": found.counts.get("waived"), "flaky": sum(row.flaky for row in found.rows)}
    marks = ", ".join(f"{count} {word}" for word, count in doubts.items() if count)
    return f"[{marks}] " * bool(marks) + _standing(found)


def _standing(found: Progress) -> str:
    status = found.situation
    if status.requests:
        lead = asked(status.state, status.requests[0]).lead
        return f"needs you: {lead.replace(f'{status.plan.path}/', '')}"
    if not found.begun:
        return status.state.plan.goal
    if status.name == "complete":
        return found.tally
    at = next((row.id for row in found.rows if not row.run.finished), "")
    return f"at {at}, last change {duration(found.now - status.state.updated_at)} ago"
