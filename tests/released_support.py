"""The journals that releases wrote, kept in `released/`. They are never edited."""

import json
from pathlib import Path

RELEASED = Path(__file__).with_name("released")
JOURNALS = sorted(RELEASED.glob("*/*.jsonl"))


def events_of(journal):
    return [json.loads(line) for line in journal.read_bytes().splitlines()]


def restore(project, journal):
    """Puts the journal, and the plan files that it last accepted, into the project."""
    files = [e["files"] for e in events_of(journal) if e["type"].startswith("plan_")][-1]
    for name, text in files.items():
        project.write(project.plan_dir / name, text)
    project.journal.write_bytes(journal.read_bytes())


def account(project):
    """What must come out the same in every later release."""
    report = project.json("report")
    status = project.status()
    return {
        "state": status["state"],
        "segments": [f"{s['id']}: {s['state']}, {s['attempts']}" for s in status["segments"]],
        "requests": [request["id"] for request in status.get("requests", ())],
        **{key: report[key] for key in ("commit", "tests", "ledger_counts")},
    }
