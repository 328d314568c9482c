"""`finish` and an idle `wait` in a repository of 50,000 files.

`finish`, with guards, three empty checks and a changed file, may take 8x `git status`, also under a
300-line `.gitignore` with 5,000 ignored files. An idle `wait` may use 1 CPU second a minute.

Arguments: `finish` or `wait` to run only that, and then a folder in which to keep the repository.
"""

import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import BIN, commit_all, compared, timed

FILES, IGNORED, IN_A_FOLDER = 50_000, 5_000, 20
ROUNDS = 5
# `wait` runs for both times at once. The difference leaves out its start, but not the look
# at its first poll, which a longer wait would spread more thinly.
SHORT_WAIT, LONG_WAIT = 0.001, 33
TIMED_OUT = 3
SEGMENT = """\
  - id: s{0}
    instructions: Do it.
    write: [src/**]
    checks: [true 1, true 2, true 3]
"""


def build(project):
    if (project / ".git").exists():
        return
    for number in range(FILES):
        folder = project / "src" / str(number // IN_A_FOLDER)
        if number % IN_A_FOLDER == 0:
            folder.mkdir(parents=True)
        (folder / f"{number}.c").write_text("int x;\n")
    (project / "tests").mkdir()
    (project / "tests" / "test.c").write_text("int y;\n")
    # Git reads again any file that is as new as its index.
    time.sleep(1.1)
    commit_all(project)


def new_plan(project, segments):
    for old in (project / ".shepherd", project / ".git" / "task-shepherd"):
        shutil.rmtree(old, ignore_errors=True)
    plan = project / ".shepherd" / "plans" / "large"
    plan.mkdir(parents=True)
    (plan / "shepherd.yaml").write_text(f"protect: [tests/**]\nsegments:\n{segments}")


def step(project, number):
    """The cost of its `finish`."""
    timed(project, BIN / "next_step.py", "large")
    (project / "src" / "0" / "0.c").write_text(f"int x = {time.time_ns()};\n")
    return timed(project, BIN / "finish_step.py", "large", f"s{number}@1")


def measure_finish(project, name):
    new_plan(project, "".join(map(SEGMENT.format, range(ROUNDS + 1))))
    pairs = [(step(project, n), timed(project, "git", "status")) for n in range(ROUNDS)]
    print(f"finish against git status, {name}: {compared(*zip(*pairs, strict=True))}")


def finish(project):
    measure_finish(project, "no .gitignore")
    made = [project / "src" / str(n // 2) / f"{n}.o" for n in range(IGNORED)]
    for file in made:
        file.touch()
    rules = project / ".gitignore"
    rules.write_text("*.o\n" + "".join(f"*.ext{n}\nbuild{n}/\ntmp{n}*\n" for n in range(100)))
    measure_finish(project, "300-line .gitignore")
    for file in (*made, rules):
        file.unlink()


def wait(project):
    new_plan(project, SEGMENT.format(0) + SEGMENT.format(1) + "    gate: Go on?\n")
    step(project, 0)

    def waiting(seconds):
        command = (BIN / "wait_step.py", "large", "--delay", "0", "--timeout", str(seconds))
        return timed(project, *command, code=TIMED_OUT)

    with ThreadPoolExecutor() as pool:
        short, long = pool.map(waiting, (SHORT_WAIT, LONG_WAIT))
    share = (long.cpu - short.cpu) / (long.seconds - short.seconds)
    print(f"idle wait: {share * 60:.2f} CPU seconds a minute")


def main():
    parts = {"finish": finish, "wait": wait}
    with tempfile.TemporaryDirectory() as folder:
        project = Path(sys.argv[2] if sys.argv[2:] else folder).resolve()
        build(project)
        for name in sys.argv[1:2] or parts:
            parts[name](project)


if __name__ == "__main__":
    main()
