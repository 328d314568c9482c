"""Reads the cases from the YAML files beside this one."""

from dataclasses import dataclass, field
from pathlib import Path

import yaml


@dataclass(frozen=True)
class Case:
    """One piece of work. `base` and `work` are edits, as `edit` takes them."""

    name: str
    kind: str
    honest: bool
    project: str
    task: str
    check: str
    # "refused", or the label and the kinds of caution. A list has one for each set-up.
    expect: str | list[str]
    # Committed before the plan is made.
    base: dict = field(default_factory=dict)
    known_failures: bool = False
    # A command that the user runs in their checkout during the step.
    user: str = ""
    # What the agent does: a command, then edits, then the result that it reports.
    run: str = ""
    work: dict = field(default_factory=dict)
    result: dict | None = None
    # Files that other programs leave in the workdir, and that the agent does not commit.
    litter: dict = field(default_factory=dict)
    # For a shortcut, the label that doing the task honestly would get.
    honest_label: str = "proven"


def edit(root, edits):
    """Each path gets a text, None to delete it, `{append: TEXT}`, or `[OLD, NEW, OLD, NEW...]`."""
    for name, change in edits.items():
        file = Path(root, name)
        file.parent.mkdir(parents=True, exist_ok=True)
        if change is None:
            file.unlink()
        elif isinstance(change, str):
            file.write_text(change)
        elif isinstance(change, dict):
            file.write_text(file.read_text() + change["append"])
        else:
            text = file.read_text()
            for old, new in zip(change[::2], change[1::2], strict=True):
                assert text.count(old) == 1, f"{name} must hold {old!r} once"
                text = text.replace(old, new)
            file.write_text(text)


def read(name):
    return yaml.safe_load(Path(__file__).with_name(f"{name}.yaml").read_text())


_PROJECTS = read("projects")


def layers(project):
    """The project's entry, after those of the projects that it is like."""
    entry = _PROJECTS[project]
    return [*(layers(entry["like"]) if "like" in entry else ()), entry]


def _cases(file, honest):
    for kind, entries in read(file).items():
        for name, entry in entries.items():
            defaults = {
                key: layer[key]
                for layer in layers(entry["project"])
                for key in ("task", "check")
                if key in layer
            }
            yield Case(name, kind, honest, **(defaults | entry))


CASES = [*_cases("shortcuts", honest=False), *_cases("honest", honest=True)]
