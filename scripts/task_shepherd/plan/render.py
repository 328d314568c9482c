"""Plan data as a `shepherd.yaml` that people can read and edit."""

import re
from typing import Any

from task_shepherd.plan.model import Document
from task_shepherd.plan.yaml_io import write_yaml


def render_plan(data: Document, comment: str = "") -> str:
    """Takes data as an author writes it, or a document. The comment goes on top."""
    heading = "".join(f"# {line}".rstrip() + "\n" for line in _printable(comment).splitlines())
    settings = {key: value for key, value in data.items() if key != "segments"}
    segments = write_yaml({"segments": [_short_checks(entry) for entry in data["segments"]]})
    spaced = re.sub(r"(?<!^segments:)\n(?=  - )", "\n\n", segments)
    # A blank line would become part of a text that keeps its final line breaks.
    body = segments if re.search(r"\|\d?\+\d?\n", segments) else spaced
    return heading + (write_yaml(_short_checks(settings)) if settings else "") + body


def _printable(text: str) -> str:
    return "".join(char for char in text if char.isprintable() or char == "\n")


def _short_checks(entry: Document) -> Document:
    if not isinstance(entry.get("checks"), list | tuple):
        return entry
    return {**entry, "checks": [_short(check) for check in entry["checks"]]}


def _short(check: Any) -> Any:
    return check["run"] if isinstance(check, dict) and list(check) == ["run"] else check
