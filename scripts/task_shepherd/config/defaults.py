"""The configuration's `defaults`, which are written into each new plan and read nowhere else."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Final

from task_shepherd.config import front_matter
from task_shepherd.config.settings import CONFIG_FILE, settings_in
from task_shepherd.errors import BadInput
from task_shepherd.plan.model import Document
from task_shepherd.plan.placeholders import filled
from task_shepherd.plan.schema import Schema, bundled_schema, schema_problems, typed
from task_shepherd.system.files import read_text
from task_shepherd.text import one_line

# Where both files give one of these, the user's holds. For the others, the repository's does.
PERSONAL: Final = ("budget", "agent", "model", "fallback", "notify")
_LONGEST_NAME = 60


def read_defaults(project: Path | None, plan_name: str) -> Document:
    """As a plan's keys, from the user's file and, unless `project` is None, the repository's."""
    name = re.sub(r"[^\w-]+", "-", plan_name).strip("-")[:_LONGEST_NAME] or "plan"
    users = _defaults_in(Path.home() / CONFIG_FILE, name)
    teams = _defaults_in(project / CONFIG_FILE, name) if project else {}
    return _merged(_merged(users, teams), {key: users[key] for key in PERSONAL if key in users})


def with_defaults(
    plan: Document, defaults: Document, without: Collection[str] = ()
) -> tuple[Document, list[str]]:
    """The plan with what it leaves unsaid filled in, and remarks that tell the user of it.

    A plan with no `worktree` gets none.
    """
    unwanted = {*without, *({"worktree"} - plan.keys())}
    result = {**plan, **_merged({k: v for k, v in defaults.items() if k not in unwanted}, plan)}
    taken = [key for key in result if result[key] != plan.get(key)]
    remarks = [f"From `defaults` in the configuration: {', '.join(taken)}."] if taken else []
    if "notify" in taken:
        remarks.append(f"When you are needed, the plan runs: {one_line(result['notify'])}")
    return result, remarks


def _merged(weaker: Document, stronger: Document) -> Document:
    merged = weaker | stronger
    for key in weaker.keys() & stronger.keys():
        if key == "protect":
            merged[key] = list(dict.fromkeys([*weaker[key], *stronger[key]]))
        elif key in ("worktree", "budget"):
            merged[key] = weaker[key] | stronger[key]
    return merged


def _defaults_in(path: Path, plan_name: str) -> Document:
    text = read_text(path) if path.exists() else ""
    if not (written := settings_in(text, str(path)).get("defaults")):
        return {}
    schema = _schema()
    defaults: Document = filled(typed(written, schema), {"plan": plan_name})
    if isinstance(defaults, dict):
        defaults = {key: value for key, value in defaults.items() if value is not None}
    for problem in schema_problems(defaults, schema, ("defaults",)):
        line = front_matter.line_at(text, str(path), problem.route)
        raise BadInput(f"{path}:{line}: {problem.message}")
    if branch := defaults.pop("branch", ""):
        defaults["worktree"] = {"branch": branch, **defaults.get("worktree", {})}
    return defaults


def _schema() -> Schema:
    """The configuration's schema names the keys, and the plan's says what each may hold."""
    own = (bundled_schema("config") or {})["properties"]["defaults"]
    of_plan = (bundled_schema("shepherd") or {})["properties"]
    known = {**of_plan, "branch": of_plan["worktree"]["properties"]["branch"]}
    return {**own, "properties": {key: known[key] for key in own["properties"]}}
