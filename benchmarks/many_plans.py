"""`inbox` and `list` in a project with 500 plans, against one with 50. The target is 12x.

Usage: many_plans.py [FEW MANY]

The plans are made by real commands. In turn they wait at a gate, have finished work on a branch of
their own, have an agent's question, and have lost their driver.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from common import BIN, ENV, commit_all, compared, timed

RUNS = 5
STEP = "segments:\n  - id: a\n    instructions: Do it.\n"

# In one process, which spares starting some thousands.
MAKE = """
import sys
import time
from pathlib import Path
from task_shepherd.cli.options import open_store
from task_shepherd.runner.advance import take_step
from task_shepherd.runner.finish import AgentReport, finish
from task_shepherd.runner.stops import record_start
from task_shepherd.runner.workdirs import workdir_of

count, step = int(sys.argv[1]), sys.argv[2]
for number in range(count):
    sort, folder = number % 4, Path(".shepherd/plans", f"plan-{number}")
    folder.mkdir(parents=True)
    Path(".shepherd/.gitignore").write_text("*")
    extra = ["    gate: May I?", "worktree: {}", "", ""][sort]
    (folder / "shepherd.yaml").write_text(step + extra)
    store = open_store(folder.name)
    ticket = take_step(store)[1]
    if sort == 1:
        (workdir_of(store.plan, store.read()) / f"work-{number}.py").write_text("done = True")
        finish(store, ticket.id, AgentReport(note="Done."))
    elif sort == 2:
        finish(store, ticket.id, AgentReport(status="blocked", note="Which one?"))
    elif sort == 3:
        record_start(store, ["--all"], time.time())
"""


def project_with(folder, count):
    folder.mkdir()
    (folder / "work.py").write_text("step = 0\n")
    commit_all(folder)
    timed(folder, sys.executable, "-c", MAKE, str(count), STEP)
    # The branches are then no mere fast-forwards, so that a squash has to be looked for.
    (folder / "work.py").write_text("step = 1\n")
    commit_all(folder)
    shown = subprocess.check_output([BIN / "shepherd", "inbox", "--json"], cwd=folder, env=ENV)
    if len(json.loads(shown)["inbox"]) != count:
        sys.exit(f"The inbox lacks some of the {count} plans.")
    return folder


def main(few=50, many=500):
    with TemporaryDirectory() as scratch:
        ENV["SHEPHERD_WORKTREES"] = os.fspath(Path(scratch, "worktrees"))
        small, large = (project_with(Path(scratch, str(each)), each) for each in (few, many))
        for verb in ("inbox", "list"):
            pairs = [
                [timed(project, BIN / "shepherd", verb) for project in (large, small)]
                for _ in range(RUNS)
            ]
            print(f"{verb}, {many} plans against {few}: {compared(*zip(*pairs, strict=True))}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
