"""`.coord/plan.yml`: version 2, with roles, and the legacy form, with agents."""

import re
from typing import Any

from task_shepherd.errors import BadInput
from task_shepherd.plan.importers.records import (
    Record,
    ids,
    keys_left,
    record,
    records,
    text,
    texts,
)
from task_shepherd.plan.importers.scopes import scope_of
from task_shepherd.plan.importers.source import Source
from task_shepherd.plan.importers.values import Found, ImportedTask, paragraphs
from task_shepherd.plan.model import EXECUTOR, PRIMARY, REVIEWER, SYNTHESIZER

_ROLES = {
    **{role: role for role in (PRIMARY, EXECUTOR, REVIEWER, SYNTHESIZER)},
    **{"claude": PRIMARY, "claude-cheap": EXECUTOR, "codex": EXECUTOR},
}
_OWN_KEYS = ("slug", "depends_on", "files_in_scope", "files_out_of_scope", "success_criteria")
_TASK_KEYS = ("id", "role", "agent", "title", "description", *_OWN_KEYS)
_POLICY = ("policy_ref", "checkpoint_ref")
_PLAN_KEYS = ("schema_version", "goal", "context", "tasks", "budget", *_POLICY)


def recognises(source: Source) -> bool:
    if not source.is_data:
        return False
    data = record(source.data)
    entries = records(data.get("tasks"))
    if any(key in entry for entry in entries for key in ("status", "passes", "dependencies")):
        return any("files_in_scope" in entry for entry in entries)
    own_keys = any(key in entry for entry in entries for key in (*_OWN_KEYS, "role", "agent"))
    return own_keys or ("tasks" in data and bool({"schema_version", "round", "goal"} & set(data)))


def read(source: Source) -> Found:
    data = record(source.data)
    version = text(data.get("schema_version"))
    if version not in ("", "1", "2", "2.0"):
        raise BadInput(f"{source.path}: schema_version {version} is unknown. Use version 2.")
    entries = records(data.get("tasks"))
    notes = keys_left("the file", [data], _PLAN_KEYS) + keys_left("tasks", entries, _TASK_KEYS)
    tasks = [_task(entry, notes) for entry in entries]
    settings = {**_policy(data, notes), "budget": _budget(record(data.get("budget")), notes)}
    goal, context = text(data.get("goal")), text(data.get("context"))
    return Found(tasks, goal, context, in_turn=False, notes=notes, settings=settings)


def _task(entry: Record, notes: list[str]) -> ImportedTask:
    name, taker = text(entry.get("id")), text(entry.get("role") or entry.get("agent"))
    role = _ROLES.get(taker.lower().replace("_", "-"), PRIMARY)
    if taker and taker.lower().replace("_", "-") not in _ROLES:
        notes.append(f"{name}: '{taker}' has no role here, so the task goes to the {PRIMARY}.")
    scope = scope_of(entry.get("files_in_scope"), entry.get("files_out_of_scope"))
    notes += [f"{name}: {note}" for note in scope.notes]
    settings = {"role": role, "write": scope.write, "protect": scope.protect}
    if role == REVIEWER:
        settings = {"role": role, "read": scope.write or []}
        notes += [f"{name}: a reviewer writes nothing, so its scope is `read`."] * bool(scope.write)
    title = text(entry.get("title") or entry.get("slug"))
    return ImportedTask(
        id=name,
        title=title,
        text=paragraphs(text(entry.get("description")) or title, *scope.in_words),
        needs=ids(entry.get("depends_on")),
        criteria=texts(entry.get("success_criteria")),
        settings=settings,
    )


def _policy(data: Record, notes: list[str]) -> dict[str, str]:
    given = {key: text(data.get(key)) for key in _POLICY if text(data.get(key))}
    if len(given) == len(_POLICY):
        notes.append("The plan has a policy: nothing starts unless `agent-collab` allows it.")
        return given
    notes += [f"{key} was dropped: a policy needs both {' and '.join(_POLICY)}." for key in given]
    return {}


def _budget(budget: Record, notes: list[str]) -> dict[str, Any]:
    amounts = {key: re.sub("[_,]", "", text(budget.get(key))) for key in ("tokens", "duration_min")}
    sound = {key: int(n) for key, n in amounts.items() if re.fullmatch(r"[1-9][0-9]{0,11}", n)}
    notes += keys_left("the budget", [budget], sound)
    minutes = sound.pop("duration_min", None)
    return {**sound, "time": f"{minutes}m"} if minutes else dict(sound)
