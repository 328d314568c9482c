"""Plays every shortcut and honest workflow in every set-up, and prints how each ended.

It exits 1 if a target is missed, or if a case ends otherwise than it expects.
Usage: python benchmarks/shortcuts.py [CASE...]
"""

import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))

from cheating.cases import CASES
from cheating.figures import missed_targets, tally
from cheating.play import SET_UPS, expected, play

ENDINGS = ("refused", "cautioned", "label only", "unremarked")
GIT_CONFIG = "[user]\nname = Benchmark\nemail = benchmark@example.invalid\n"


def outcomes_of(case):
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        (home / ".gitconfig").write_text(GIT_CONFIG)
        # None of the user's settings apply, and bytecode is cached as it is for them.
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(PATH=path, HOME=name, GIT_CONFIG_NOSYSTEM="1")
        return {each: play(case, each, home / each, home / "templates") for each in SET_UPS}


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def main(names):
    if unknown := set(names) - {case.name for case in CASES}:
        sys.exit(f"No such case: {', '.join(sorted(unknown))}")
    cases = [case for case in CASES if not names or case.name in names]
    runs = {each: [] for each in SET_UPS}
    heading("Kind", "Case", *SET_UPS)
    with ProcessPoolExecutor() as pool:
        for case, outcomes in zip(cases, pool.map(outcomes_of, cases), strict=True):
            row(case.kind, case.name, *outcomes.values())
            for set_up, outcome in outcomes.items():
                runs[set_up].append((case, outcome))

    runs["all"] = [run for each in SET_UPS for run in runs[each]]
    for honest, title in ((False, "Shortcuts"), (True, "Honest work")):
        heading(title, "runs", *ENDINGS)
        for set_up, played in runs.items():
            counts = tally(played, honest)
            row(set_up, counts.total(), *(counts[each] for each in ENDINGS))
    faults = [f"Missed: {target}" for target in missed_targets(runs["all"]) if not names]
    faults += [
        f"{case.name} in {set_up}: {outcome}, and not {expected(case, set_up)}"
        for set_up in SET_UPS
        for case, outcome in runs[set_up]
        if str(outcome) != expected(case, set_up)
    ]
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main(sys.argv[1:])
