"""What the benchmarks share: timing a command, and making a repository with a plan."""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

BIN = Path(sys.executable).parent
# Bytecode is cached, as it is in an installed copy.
ENV = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
GIT = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]

# In a process of its own, since a child's peak memory starts at its parent's.
_FIRST_STEPS = """
import sys
from task_shepherd.cli.options import open_store
from task_shepherd.runner.advance import take_step
from task_shepherd.runner.finish import AgentReport, finish

store = open_store("long")
finish(store, take_step(store)[1].id, AgentReport(note="Done as described."))
first = [each for each in store.events() if each["type"].startswith("ticket_")]
with store.transaction() as transaction:
    for name in (f"s{number}" for number in range(1, int(sys.argv[1]))):
        begun, closed = ({k: v for k, v in each.items() if k != "seq"} for each in first)
        transaction.record(begun | {"segment": name, "step": begun["step"] | {"id": name}})
        transaction.record(closed | {"segment": name, "ticket": f"{name}@1"})
"""


class Cost(NamedTuple):
    seconds: float
    # With that of the command's children.
    cpu: float
    megabytes: float

    def then(self, other):
        peak = max(self.megabytes, other.megabytes)
        return Cost(self.seconds + other.seconds, self.cpu + other.cpu, peak)


def timed(project, *argv, code=0):
    started = time.perf_counter()
    process = subprocess.Popen(
        argv, cwd=project, env=ENV, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != code:
        sys.exit(f"{argv} exited {process.returncode}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(seconds, usage.ru_utime + usage.ru_stime, megabytes)


def compared(costs, baselines):
    """The ratio of medians, in elapsed time and in CPU time."""
    cost, baseline = (Cost(*map(median, zip(*each, strict=True))) for each in (costs, baselines))
    return (
        f"{cost.seconds / baseline.seconds:.2f}x ({cost.seconds * 1000:.0f} ms against "
        f"{baseline.seconds * 1000:.0f} ms), {cost.cpu / baseline.cpu:.2f}x in CPU time, "
        f"{max(each.megabytes for each in costs):.0f} MB"
    )


def commit_all(project):
    for words in ("init -q", "add -A", "-c gc.auto=0 commit -qm Begin"):
        timed(project, *GIT, *words.split())


def long_plan(project, segments, done, gate_at=None):
    """A repository whose plan `long` has its first segments done.

    The first is done for real, and its events are repeated for the others.
    """
    plan = project / "shepherds" / "long"
    plan.mkdir(parents=True)
    entry = "  - id: s{0}\n    instructions: Move module {0} to the new interface, and test it.\n"
    entries = [entry.format(n) + "    gate: Stop.\n" * (n == gate_at) for n in range(segments)]
    (plan / "shepherd.yaml").write_text(f"goal: Migrate\nsegments:\n{''.join(entries)}")
    (project / "work.py").write_text("step = 0\n")
    commit_all(project)
    timed(project, sys.executable, "-c", _FIRST_STEPS, str(done))
    return plan
