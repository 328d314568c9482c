"""What the searches for cautions take and give."""

from typing import NamedTuple

from task_shepherd.engine.events import CautionKind
from task_shepherd.runner.cautions.source import Source


class Edit(NamedTuple):
    """A changed file that could be read. A side on which it is not there has no text."""

    path: str
    old: Source
    new: Source


class Hit(NamedTuple):
    kind: CautionKind
    path: str
    # 0 for the file as a whole.
    line: int
    what: str
