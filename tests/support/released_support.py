"""The journals that releases wrote, kept in `released/`. They are never edited."""

import json
import re
from pathlib import Path

from task_shepherd.engine import fold
from task_shepherd.engine.state import State

RELEASED = Path(__file__).parents[1] / "released"
JOURNALS = sorted(RELEASED.glob("*/*.jsonl"))

# Stands in a recording for a number that depends on when the command is run.
CLOCK = "<clock>"

_PROGRAM = re.compile(r"""'[^'"]*/bin/shepherd'|[^\s'"`]*/bin/shepherd\b""")


def events_of(journal):
    return [json.loads(line) for line in journal.read_bytes().splitlines()]


def plan_files(events):
    """The plan's files as last accepted. A long plan's edit holds only its difference."""
    if all(event["type"] != "plan_edited" for event in events):
        return [event["files"] for event in events if event["type"].startswith("plan_")][-1]
    state = State()
    for event in events:
        fold.apply(state, event)
    return state.files


def restore(project, journal, count=None):
    """Puts the journal, or its first `count` events, into the project, with the plan files that
    it last accepted."""
    files = plan_files(events_of(journal)[:count])
    for name, text in files.items():
        project.write(project.plan_dir / name, text)
    project.journal.write_bytes(b"".join(journal.read_bytes().splitlines(keepends=True)[:count]))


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


def shown(project, verb):
    """The JSON of a command, with neutral paths for the project and the program."""
    text = project.run(verb, project.name, "--json").stdout
    text = text.replace(str(project.root), "/home/user/a project")
    return json.loads(_PROGRAM.sub("shepherd", text))


def requests_before_answers(project, journal):
    """By the number of each answer's event: what was asked while the journal ended before it."""
    asked = {}
    for event in events_of(journal):
        if event["type"] == "user_answered":
            restore(project, journal, event["seq"] - 1)
            asked[str(event["seq"])] = shown(project, "status").get("requests", [])
    return asked


def differences(recorded, now, path=""):
    """Where `now` lacks or changes something recorded. It may have further keys."""
    if isinstance(recorded, dict) and isinstance(now, dict):
        for key, value in recorded.items():
            if key in now:
                yield from differences(value, now[key], f"{path}.{key}")
            else:
                yield f"{path}.{key} is gone"
    elif isinstance(recorded, list) and isinstance(now, list) and len(recorded) == len(now):
        for index, pair in enumerate(zip(recorded, now, strict=True)):
            yield from differences(*pair, f"{path}[{index}]")
    elif recorded == CLOCK:
        if type(now) not in (int, float):
            yield f"{path} was a number and is {now!r}"
    elif recorded != now or isinstance(recorded, bool) != isinstance(now, bool):
        yield f"{path} was {recorded!r} and is {now!r}"
