"""The two handoffs at 200 segments in a git repository, beside Python's start-up time.

From one agent's exit to the next one's start under `shepherd run`, the limit is 100 ms. From an
appended event to `wait_step.py --delay 0` printing, it is 50 ms. Needs bash 5.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.advance import take_step
from task_shepherd.runner.answers import answer
from task_shepherd.runner.finish import AgentReport, finish
from task_shepherd.runner.store import Store
from task_shepherd.runner.user import Speaker

SEGMENTS = 200
WAITS = 15
BIN = Path(sys.executable).parent
AGENT = """\
LC_ALL=C; began=$EPOCHREALTIME; echo '{"status": "done"}'
echo "$began $EPOCHREALTIME" >> "$SHEPHERD_PLAN_DIR/.run/times"
"""


def new_plan(project):
    plan = project / "shepherds" / "long"
    plan.mkdir(parents=True)
    entries = "".join(f"  - id: s{n}\n    instructions: Do {n}.\n" for n in range(SEGMENTS))
    (plan / "shepherd.yaml").write_text(f"segments:\n{entries}")
    git = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
    for words in ("init -q", "add -A", "commit -qm Begin"):
        subprocess.run([*git, *words.split()], cwd=project, check=True)
    return plan


def between_agents(plan):
    run = [BIN / "shepherd", "run", plan, "--agent-cmd", AGENT]
    subprocess.run(run, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=True)
    times = [float(each) for each in (plan / ".run" / "times").read_text().split()]
    return [began - ended for ended, began in zip(times[1:-1:2], times[2::2], strict=True)]


def from_event_to_wake_up(plan):
    store = Store(PlanDir.at(plan))
    for _ in range(SEGMENTS // 2):
        finish(store, take_step(store)[1].id, AgentReport())
    return [wake_up(store) for _ in range(WAITS)]


def wake_up(store):
    """Timed from before the append, so the lock and the sync count too."""
    finish(store, take_step(store)[1].id, AgentReport("blocked", "Which one?"))
    wait = [BIN / "wait_step.py", store.plan.path, "--delay", "0"]
    with subprocess.Popen(wait, stdout=subprocess.PIPE) as waiter:
        time.sleep(1)
        began = time.perf_counter()
        answer(store, "resume", None, Speaker("That one.", "terminal"))
        line = waiter.stdout.readline()
        seconds = time.perf_counter() - began
    if b"ready" not in line:
        sys.exit(f"wait printed {line!r}")
    return seconds


def start_up():
    began = time.perf_counter()
    subprocess.run([sys.executable, "-c", "pass"], check=True)
    return time.perf_counter() - began


def main():
    for label, measure in (
        ("agent's exit to the next start", between_agents),
        ("event to wait printing", from_event_to_wake_up),
    ):
        with tempfile.TemporaryDirectory() as folder:
            times = measure(new_plan(Path(folder)))
        python = median(start_up() for _ in range(21))
        print(
            f"{label}: median {median(times) * 1000:.0f} ms, 90th percentile "
            f"{quantiles(times, n=10)[-1] * 1000:.0f} ms; {median(times) / python:.1f}x "
            f"Python's start-up of {python * 1000:.0f} ms"
        )


if __name__ == "__main__":
    main()
