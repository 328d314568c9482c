"""How validation grows from 200 to 2,000 segments with scopes. The limit is 15x."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from task_shepherd.plan.load import load_plan

SIZES = (200, 2000)
SHAPES = {
    "independent": "needs: []\n    write: [src/m{n}/**, tests/test_m{n}_*.py, notes{n}.md]",
    "independent, wildcards first": "needs: []\n    write: ['src/*/m{n}/**', 'gen/**/*.m{n}']",
    "a chain with one scope": "write: [src/**, '*.md']",
}


def write_plan(directory: Path, keys: str, size: int) -> Path:
    segment = "  - id: s{n}\n    instructions: Do it.\n    checks: make\n    " + keys + "\n"
    directory.mkdir()
    segments = "".join(segment.format(n=n) for n in range(size))
    (directory / "shepherd.yaml").write_text("segments:\n" + segments)
    return directory


def command(plan: Path) -> None:
    validate = [sys.executable, "-m", "task_shepherd", "validate", str(plan)]
    subprocess.run(validate, check=True, stdout=subprocess.DEVNULL)


def best_time(validate, plan: Path) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        validate(plan)
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    for shape, keys in SHAPES.items():
        with tempfile.TemporaryDirectory() as scratch:
            plans = [write_plan(Path(scratch, str(size)), keys, size) for size in SIZES]
            for label, validate in (("in process", load_plan), ("command", command)):
                small, large = (best_time(validate, plan) for plan in plans)
                print(f"{shape}, {label}: {small:.3f} s and {large:.3f} s, {large / small:.1f}x")


if __name__ == "__main__":
    main()
