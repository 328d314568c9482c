"""One turn half-way through a plan in a git repository, with and without a changed file.

A turn is `next` then `finish`, whose limit is 4.5x, or `finish --next`, whose limit is 2.5x. Each
alternates with `python -c "import click, json"`, and the result is the ratio of medians.
"""

import sys
import tempfile
from collections import defaultdict
from itertools import count, product
from pathlib import Path

from common import BIN, compared, long_plan, timed

ROUNDS = 11


def measure(segments):
    first = segments // 2 - 2 * ROUNDS
    baselines, turns, numbers = [], defaultdict(list), count(first)
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder)
        long_plan(project, segments, first)

        def finish(changes, *options):
            number = next(numbers)
            if changes:
                with (project / "work.py").open("a") as file:
                    file.write(f"step = {number}\n")
            return timed(project, BIN / "finish_step.py", "long", f"s{number}@1", *options)

        for _, changes in product(range(ROUNDS), (False, True)):
            what = "a file changed" if changes else "nothing changed"
            baselines.append(timed(project, sys.executable, "-c", "import click, json"))
            begun = timed(project, BIN / "next_step.py", "long")
            turns[f"finish --next, {what}"].append(finish(changes, "--next"))
            turns[f"next and finish, {what}"].append(begun.then(finish(changes)))
    for name, costs in sorted(turns.items(), reverse=True):
        print(f"{segments} segments, {name}: {compared(costs, baselines)}")


if __name__ == "__main__":
    for size in map(int, sys.argv[1:] or ("200", "2000")):
        measure(size)
