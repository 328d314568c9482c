"""Each segment's diff for the page, within limits that keep a long plan's page small and quick."""

from typing import NamedTuple

from task_shepherd.engine.state import State
from task_shepherd.errors import ShepherdError
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner import workdirs
from task_shepherd.runner.checkpoints.diff import changes_in, segment_changes, standing_attempts
from task_shepherd.runner.checkpoints.listing import combined, patch_of_parts
from task_shepherd.views.overview import Overview, Row
from task_shepherd.views.requests import command

PATCH_CHARACTERS = 40_000
_PAGE_CHARACTERS, _MOST_DIFFS = 1_000_000, 100


class FileChange(NamedTuple):
    path: str
    # Lines; None for a binary file and where git cannot say.
    added: int | None = None
    removed: int | None = None


class Diff(NamedTuple):
    files: list[FileChange]
    patch: str = ""
    cut: bool = False
    command: str = ""


def segment_diffs(overview: Overview) -> list[tuple[Row, Diff]]:
    """Of the segments that changed something. Past the limits, only the files are named."""
    plan, state = overview.status.plan, overview.status.state
    found: list[tuple[Row, Diff]] = []
    room = _PAGE_CHARACTERS
    for row in overview.rows:
        if not (changes := segment_changes(state, row.id)):
            continue
        fits = room > 0 and len(found) < _MOST_DIFFS
        try:
            patch = _patch(plan, state, row) if fits else ""
        except ShepherdError:
            # The page is still of use when the repository has gone.
            patch = ""
        shown = patch[:PATCH_CHARACTERS]
        room -= len(shown)
        cut, whole = len(shown) < len(patch) or not fits, command("diff", plan, row.id)
        found.append((row, Diff([FileChange(path) for path in changes], shown, cut, whole)))
    return found


def _patch(plan: PlanDir, state: State, row: Row) -> str:
    home = plan.workdir(state.plan.workdir)
    if not home.is_dir():
        return ""
    checkpoints = workdirs.checkpoints_in(plan, state, home, rules=False)
    series = map(changes_in, standing_attempts(row.progress))
    return patch_of_parts(plan, state, combined(checkpoints, series, in_parts=True))
