"""A step under `shepherd run`, half-way through 5,000 segments against 200. The limit is 2x.

A step is timed from one agent's start to the next one's. Needs bash 5.
"""

import tempfile
from itertools import pairwise
from pathlib import Path
from statistics import median

from common import BIN, long_plan, timed

SIZES = (200, 5000)
ROUNDS, STEPS = 2, 40
WAITING = 3
AGENT = """\
LC_ALL=C; echo "$EPOCHREALTIME" >> "$SHEPHERD_PLAN_DIR/.run/times"; echo '{"status": "done"}'
"""


def step_seconds(segments):
    with tempfile.TemporaryDirectory() as folder:
        project, done = Path(folder), (segments - STEPS) // 2
        plan = long_plan(project, segments, done, gate_at=done + STEPS)
        timed(project, BIN / "shepherd", "run", "long", "--agent-cmd", AGENT, code=WAITING)
        starts = map(float, (plan / ".run" / "times").read_text().split())
        return [later - earlier for earlier, later in pairwise(starts)]


def main():
    steps = {size: [] for size in SIZES}
    for size in SIZES * ROUNDS:
        steps[size] += step_seconds(size)
    small, large = (median(steps[size]) for size in SIZES)
    print(f"{large / small:.2f}x ({large * 1000:.1f} ms against {small * 1000:.1f} ms)")


if __name__ == "__main__":
    main()
