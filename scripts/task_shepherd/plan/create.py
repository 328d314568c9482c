"""Writing a `shepherd.yaml`, and new plans in the project's `.shepherd/plans/`."""

import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from task_shepherd.errors import BadInput
from task_shepherd.plan.find import new_plan_dir
from task_shepherd.plan.load import load_plan
from task_shepherd.plan.model import PLAN_FILE, Document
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


def _short(check: object) -> object:
    return check["run"] if isinstance(check, dict) and list(check) == ["run"] else check


def create_plan(
    name: str, plan: Document | str, files: Mapping[str, str] | None = None, comment: str = ""
) -> Path:
    """Takes data or YAML text, and other files by name. An invalid plan leaves nothing behind."""
    text = plan if isinstance(plan, str) else render_plan(plan, comment)
    plan_dir = new_plan_dir(name)
    plan_dir.mkdir()
    try:
        for file, content in {**(files or {}), PLAN_FILE: text}.items():
            (plan_dir / file).parent.mkdir(parents=True, exist_ok=True)
            (plan_dir / file).write_text(content, encoding="utf-8", errors="replace")
        load_plan(plan_dir)
    except BaseException:
        shutil.rmtree(plan_dir)
        raise
    return plan_dir


def check_entries(commands: Sequence[str], known_failures: bool) -> list[str | Document]:
    """A plan's `checks` for the commands given with `--check`."""
    if known_failures and not commands:
        raise BadInput("--known-failures needs a test command. Give one with --check.")
    return [{"run": each, "known_failures": True} if known_failures else each for each in commands]
