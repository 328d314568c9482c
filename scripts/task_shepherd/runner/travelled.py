"""What a clone remembers of a plan that it has pushed or pulled. It lies beside the journal."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from task_shepherd.engine import agenda
from task_shepherd.engine.branch import published
from task_shepherd.engine.state import State
from task_shepherd.plan.directory import JOURNAL_FILE, PlanDir
from task_shepherd.system.files import read_if_there, replace_file


class Travelled(NamedTuple):
    remote: str = ""
    # Its name there, which archiving does not change.
    name: str = ""
    # The digest of what this clone last sent or took.
    content: str = ""
    # Commits that `push` may have left on the remote's branch, which `ship` may replace.
    tips: Sequence[str] = ()
    # Those that the remote has been told of, or with `behind` could not be.
    milestones: Sequence[str] = ()
    behind: bool = False


def milestones(state: State) -> list[str]:
    """What has happened that the remote must hear of: each push of the work, and the end."""
    last_end = max(each.ended_seq for each in state.progress.values())
    return [*published(state), *([] if agenda.agenda(state) else [f"complete at {last_end}"])]


def travelled(plan: PlanDir) -> Travelled:
    """Empty for a plan that has never left this clone."""
    try:
        return Travelled(**json.loads(read_if_there(_file(plan)) or b"{}"))
    except (ValueError, TypeError):
        return Travelled()


def remember(plan: PlanDir, record: Travelled) -> None:
    replace_file(_file(plan), json.dumps(record._asdict()).encode())


def _file(plan: PlanDir) -> Path:
    # Named like the journal, so that it is kept out of git and archived with it.
    return plan.path / f"{JOURNAL_FILE}.remote"
