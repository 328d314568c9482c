"""Writing a plan out for another tool."""

from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.export import to_coord
from task_shepherd.plan.model import PLAN_FILE
from task_shepherd.runner.store import Store
from task_shepherd.system.files import read_if_there, unused
from task_shepherd.system.own_writes import write_own


class Written(NamedTuple):
    files: list[Path]
    notes: list[str]


def export_plan(plan: PlanDir, root: Path) -> Written:
    """The plan as its run has it, with what a split added. A file that differs is kept aside."""
    state = Store(plan).read()
    # Not the time of the export, so that exporting again changes nothing.
    created = state.started_at or (plan.path / PLAN_FILE).stat().st_mtime
    done = {name for name, progress in state.progress.items() if progress.state == "done"}
    exported = to_coord(state.plan, f"{datetime.fromtimestamp(created, UTC):%FT%TZ}", done)
    notes = list(exported.notes)
    notes += [
        f"{each} is one task, with `{{item}}` left in: coord has no `foreach`."
        for each in state.foreach
    ]
    for name, text in exported.files.items():
        path, data = root / name, text.encode(errors="replace")
        if (before := read_if_there(path)) and before != data:
            kept = unused(path.with_name(f"{path.name}.bak"))
            write_own(kept, before)
            notes.append(f"The earlier {name} is kept as {kept.name}.")
        write_own(path, data)
    return Written([root / name for name in exported.files], notes)
