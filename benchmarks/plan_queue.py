"""Sixteen plans of one 2 s step under `run --all --jobs 8`, against the ideal 4 s.

The limit is 1.5x. Writers each get a worktree and a commit. Readers share the checkout.
"""

import sys
import tempfile
from pathlib import Path
from statistics import median

from common import BIN, ENV, commit_all, timed

PLANS, JOBS, STEP_SECONDS = 16, 8, 2
DONE = """echo '{"status": "done"}'"""
SHAPES = {
    "writers": ("worktree: {}\nsegments: [{id: s, instructions: Do it.}]", "echo work > s.txt; "),
    "readers": ("segments: [{id: s, instructions: Do it., write: []}]", ""),
}


def seconds_for(plan, work):
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder, "project")
        for number in range(PLANS):
            file = project / "shepherds" / f"p{number}" / "shepherd.yaml"
            file.parent.mkdir(parents=True)
            file.write_text(plan)
        # Worktrees go to the temporary folder, and nobody's `notify` runs.
        ENV.update(HOME=folder, XDG_STATE_HOME=folder)
        Path(folder, ".gitconfig").write_text("[user]\nname = B\nemail = b@example.invalid\n")
        commit_all(project)
        agent = f"sleep {STEP_SECONDS}; {work}{DONE}"
        flags = ["--all", "--jobs", str(JOBS), "--agent-cmd", agent]
        return timed(project, BIN / "shepherd", "run", *flags)


def main(rounds=3):
    ideal = PLANS / JOBS * STEP_SECONDS
    for name, shape in SHAPES.items():
        costs = [seconds_for(*shape) for _ in range(rounds)]
        seconds, cpu = median(c.seconds for c in costs), median(c.cpu for c in costs)
        print(f"{name}: {seconds / ideal:.2f}x ({seconds:.2f} s, and {cpu:.2f} s of CPU time)")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
