"""One turn, `next` then `finish`, half-way through a plan in a git repository.

Each turn alternates with `python -c "import click, json"`, and the result is the ratio of medians.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

TURNS = 31
BIN = Path(sys.executable).parent
# Bytecode is cached, as it is in an installed copy.
ENV = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}

# In a process of its own, since a child's peak memory starts at its parent's.
FIRST_HALF = """
import sys
from task_shepherd.cli.options import open_store
from task_shepherd.runner.advance import take_step
from task_shepherd.runner.finish import AgentReport, finish

store = open_store("long")
for _ in range(int(sys.argv[1])):
    finish(store, take_step(store)[1].id, AgentReport(note="Done as described."))
"""


def timed(project, *argv):
    """Seconds, and peak megabytes."""
    started = time.perf_counter()
    process = subprocess.Popen(argv, cwd=project, env=ENV, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{argv} exited {process.returncode}")
    return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def prepare(project, segments, done):
    plan = project / "shepherds" / "long"
    plan.mkdir(parents=True)
    entry = "  - id: s{0}\n    instructions: Move module {0} to the new interface, and test it.\n"
    entries = "".join(map(entry.format, range(segments)))
    (plan / "shepherd.yaml").write_text(f"goal: Migrate\nsegments:\n{entries}")
    git = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
    for words in ("init -q", "add -A", "commit -qm Begin"):
        timed(project, *git, *words.split())
    timed(project, sys.executable, "-c", FIRST_HALF, str(done))


def measure(segments):
    first = (segments - TURNS) // 2
    baselines, turns, peak = [], [], 0
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder)
        prepare(project, segments, first)
        for number in range(first, first + TURNS):
            baselines.append(timed(project, sys.executable, "-c", "import click, json")[0])
            begun = timed(project, BIN / "next_step.py", "long")
            closed = timed(project, BIN / "finish_step.py", "long", f"s{number}@1")
            turns.append(begun[0] + closed[0])
            peak = max(peak, begun[1], closed[1])
    turn, baseline = median(turns), median(baselines)
    print(
        f"{segments} segments: {turn / baseline:.2f}x "
        f"({turn * 1000:.0f} ms against {baseline * 1000:.0f} ms), {peak:.0f} MB"
    )


if __name__ == "__main__":
    for count in map(int, sys.argv[1:] or ("200", "2000")):
        measure(count)
