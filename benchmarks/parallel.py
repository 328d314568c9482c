"""Eight independent segments of 2 s with `--jobs 8`, against one. The limit is 1.5x.

Writers each get a worktree and are merged one at a time. Readers share the tree.
"""

import subprocess
import sys
import tempfile
import time
from os import environ
from pathlib import Path
from statistics import median

ROUNDS = 3
SHEPHERD = Path(sys.executable).with_name("shepherd")
DONE = """echo '{"status": "done"}'"""
SHAPES = {
    "writers": ("[s{n}.txt]", f'sleep 2; echo work > "${{SHEPHERD_TICKET%@*}}.txt"; {DONE}'),
    "readers": ("[]", f"sleep 2; {DONE}"),
}


def seconds_for(segments, write, agent):
    entry = "  - {{id: s{n}, instructions: Do it., needs: [], write: " + write + "}}\n"
    with tempfile.TemporaryDirectory() as folder:
        plan = Path(folder, "project", "shepherds", "wide")
        plan.mkdir(parents=True)
        entries = "".join(entry.format(n=n) for n in range(segments))
        (plan / "shepherd.yaml").write_text(f"segments:\n{entries}")
        git = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
        for words in ("init -q", "add -A", "commit -qm Begin"):
            subprocess.run([*git, *words.split()], cwd=plan.parents[1], check=True)
        # Worktrees go to the temporary folder, and bytecode is cached as in an installed copy.
        env = {**environ, "XDG_STATE_HOME": folder, "PYTHONDONTWRITEBYTECODE": ""}
        run = [SHEPHERD, "run", plan, "--jobs", "8", "--agent-cmd", agent]
        began = time.perf_counter()
        subprocess.run(run, env=env, stdin=subprocess.DEVNULL, capture_output=True, check=True)
        return time.perf_counter() - began


def main():
    for name, shape in SHAPES.items():
        pairs = [(seconds_for(1, *shape), seconds_for(8, *shape)) for _ in range(ROUNDS)]
        one, eight = map(median, zip(*pairs, strict=True))
        print(f"{name}: {eight / one:.2f}x ({eight:.2f} s for eight, {one:.2f} s for one)")


if __name__ == "__main__":
    main()
