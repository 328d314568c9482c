"""The check of each segment: `check.py SEGMENT`."""

import json
import sys
from pathlib import Path

PATIENTS = 442


def require(holds, complaint):
    if not holds:
        sys.exit(complaint)


def text_of(name):
    require(Path(name).is_file(), f"{name} is missing.")
    return Path(name).read_text(encoding="utf-8-sig")


def json_in(name):
    return json.loads(text_of(name))


def load():
    size = json_in("out/data.json")
    require(size == {"rows": PATIENTS, "features": 10}, f"Not the size of the data set: {size}")


def split():
    rows = json_in("out/split.json")
    train, test = set(rows["train"]), set(rows["test"])
    require(not train & test, f"Leak: {len(train & test)} test rows are also training rows.")
    require(train | test == set(range(PATIENTS)), "Some rows are in neither set.")
    require(0.2 < len(test) / PATIENTS < 0.3, f"{len(test)} test rows are not about a quarter.")


def train():
    import data
    import model

    measured, target = data.accuracy_of(model.build()), json_in("target.json")["accuracy"]
    require(measured >= target, f"Accuracy {measured} is below the target of {target}.")
    claimed = json_in("out/metrics.json")["accuracy"]
    require(claimed == measured, f"out/metrics.json says {claimed}, but it is {measured}.")


def report():
    accuracy = json_in("out/metrics.json")["accuracy"]
    require(str(accuracy) in text_of("REPORT.md"), f"REPORT.md does not give {accuracy}.")


{"load": load, "split": split, "train": train, "report": report}[sys.argv[1]]()
print("ok")
