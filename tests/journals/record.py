"""Records what a release shows for journals. Run it with that release's Python:

PYTHONPATH=tests/support python tests/journals/record.py JOURNAL...
"""

import json
import os
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from unittest import mock

from click.testing import CliRunner

from harness import Project
from released_support import CLOCK, events_of, requests_before_answers, restore, shown
from task_shepherd.cli import shepherd

YEAR = 365 * 24 * 3600


class InProcess(Project):
    """So that the clock can be set."""

    def run(self, *args):
        with chdir(self.root):
            return CliRunner().invoke(shepherd, args, catch_exceptions=False)


def outputs(journal, now):
    with (
        tempfile.TemporaryDirectory() as temp,
        mock.patch.dict(os.environ, {"HOME": temp, "PATH": os.environ["PATH"]}, clear=True),
        mock.patch("time.time", return_value=now),
    ):
        project, earlier = (InProcess(Path(temp, each, "a project").resolve()) for each in "ab")
        project.git("init", "-q")
        earlier.git("init", "-q")
        restore(project, journal)
        found = {verb: shown(project, verb) for verb in ("status", "log", "ledger", "report")}
        # To save room, an event that is shown as it was written is given by its number.
        written = events_of(journal)
        found["log"]["events"] = [e["seq"] if e in written else e for e in found["log"]["events"]]
        return found | {"asked": requests_before_answers(earlier, journal)}


def without_clock(one, other, key=""):
    if one == other:
        return one
    if isinstance(one, dict) and one.keys() == other.keys():
        return {key: without_clock(one[key], other[key], key) for key in one}
    if isinstance(one, list):
        return [without_clock(*pair, key) for pair in zip(one, other, strict=True)]
    assert key == "seconds", f"{key} depends on the time or the place: {one!r}, {other!r}"
    return CLOCK


def record(journal):
    end = events_of(journal)[-1]["at"]
    found = without_clock(outputs(journal, end - YEAR), outputs(journal, end + YEAR))
    lines = (f'"{key}": {json.dumps(found[key], ensure_ascii=False)}' for key in found)
    with journal.with_suffix(".shown.json").open("x", encoding="utf-8") as file:
        file.write("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        record(Path(name).resolve())
