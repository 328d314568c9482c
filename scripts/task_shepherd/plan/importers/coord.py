"""`.coord/plan.yml`: version 2, with roles, and the legacy form, with agents."""

import re
from collections.abc import Sequence
from typing import NamedTuple, get_args

from task_shepherd.errors import BadInput
from task_shepherd.globs import matcher
from task_shepherd.plan.glob_overlap import common_paths, parse_glob
from task_shepherd.plan.importers.source import (
    Record,
    Source,
    ids,
    keys_left,
    record,
    records,
    text,
    texts,
)
from task_shepherd.plan.importers.values import Found, ImportedTask, SegmentKeys, paragraphs
from task_shepherd.plan.model import EXECUTOR, PRIMARY, REVIEWER, Check, Role
from task_shepherd.plan.schema import bundled_schema, schema_problems

_MOST_ALTERNATIVES = 100
_OWN_KEYS = ("slug", "depends_on", "files_in_scope", "files_out_of_scope", "success_criteria")
_POLICY = ("policy_ref", "checkpoint_ref")


class FileScope(NamedTuple):
    write: list[str] | None
    protect: list[str]
    # The entries that are no globs, for the instructions.
    in_words: list[str]
    notes: list[str]


def scope_of(inside: object, outside: object) -> FileScope:
    write, wanted = _globs_and_phrases(inside)
    excluded, unwanted = _globs_and_phrases(outside)
    protect = _leaving_room(write, excluded)
    in_words = [f"In scope: {each}" for each in wanted] + [f"Out of scope: {x}" for x in unwanted]
    notes = [
        f"'{each}' is not a glob, so it went to the instructions." for each in wanted + unwanted
    ]
    notes += [
        f"the exclusion '{glob}' was dropped, as it leaves the task nothing to write."
        for glob in excluded
        if glob not in protect
    ]
    unlimited = inside is None or (wanted and not write)
    return FileScope(None if unlimited else write, protect, in_words, notes)


def _globs_and_phrases(value: object) -> tuple[list[str], list[str]]:
    globs, phrases = [], []
    for entry in texts(value):
        bare = re.sub(r" \([^()]*\)$", "", entry).strip("`")
        meant = _alternatives(re.sub(r"^\./(?=.)", "/", bare))
        if all(map(_is_glob, meant)):
            globs += meant
        else:
            phrases.append(entry)
    return globs, phrases


def _alternatives(entry: str) -> list[str]:
    """`*.{js,ts}` spelled out, since gitignore has no braces."""
    found = [""]
    for index, piece in enumerate(re.split(r"\{([^{},]*,[^{}]*)\}", entry)):
        options = piece.split(",") if index % 2 else [piece]
        if len(found) * len(options) > _MOST_ALTERNATIVES:
            return [entry]
        found = [start + option for start in found for option in options]
    return found


def _is_glob(entry: str) -> bool:
    spaces = entry.count(" ")
    is_path = not spaces or (spaces < 3 and re.search(r"(?:\.\w+|[/*])$", entry))
    if not (is_path and len(entry) < 500 and entry.isprintable()):
        return False
    globs = (bundled_schema("shepherd") or {})["properties"]["protect"]
    return not any(schema_problems([entry], globs))


def _leaving_room(write: Sequence[str], excluded: Sequence[str]) -> list[str]:
    """The exclusions, less those that cover the whole scope, alone or together."""
    samples = [common_paths(glob, glob) for glob in map(parse_glob, write) if glob]
    if not samples:
        return list(excluded)
    covered = {glob: _covered(glob, samples) for glob in excluded}
    kept = [glob for glob in excluded if len(covered[glob]) < len(samples)]
    together = set().union(*(covered[glob] for glob in kept))
    return [glob for glob in kept if not covered[glob]] if len(together) == len(samples) else kept


def _covered(glob: str, samples: Sequence[Sequence[str]]) -> set[int]:
    matches = matcher([glob])
    return {index for index, paths in enumerate(samples) if all(map(matches, paths))}


_ROLES: dict[str, Role] = {
    **{role: role for role in get_args(Role)},
    **{"claude": PRIMARY, "claude-cheap": EXECUTOR, "codex": EXECUTOR},
}
_TASK_KEYS = ("id", "role", "agent", "title", "description", "checks", *_OWN_KEYS)
_PLAN_KEYS = ("schema_version", "goal", "context", "tasks", "budget", "prove", *_POLICY)


def is_coord(source: Source) -> bool:
    if not source.is_data:
        return False
    data = record(source.data)
    entries = records(data.get("tasks"))
    if any(key in entry for entry in entries for key in ("status", "passes", "dependencies")):
        return any("files_in_scope" in entry for entry in entries)
    own_keys = any(key in entry for entry in entries for key in (*_OWN_KEYS, "role", "agent"))
    return own_keys or ("tasks" in data and bool({"schema_version", "round", "goal"} & set(data)))


def read_coord(source: Source) -> Found:
    data = record(source.data)
    version = text(data.get("schema_version"))
    if version not in ("", "1", "2", "2.0"):
        raise BadInput(f"{source.path}: schema_version {version} is unknown. Use version 2.")
    entries = records(data.get("tasks"))
    notes = keys_left("the file", [data], _PLAN_KEYS) + keys_left("tasks", entries, _TASK_KEYS)
    tasks = [_task(entry, notes) for entry in entries]
    settings: dict[str, object] = {
        **_policy(data, notes),
        "budget": _budget(record(data.get("budget")), notes),
    }
    settings["prove"] = text(data.get("prove")) == "true"
    goal, context = text(data.get("goal")), text(data.get("context"))
    return Found(tasks, goal, context, in_turn=False, notes=notes, settings=settings)


def _task(entry: Record, notes: list[str]) -> ImportedTask:
    name, taker = text(entry.get("id")), text(entry.get("role") or entry.get("agent"))
    role = _ROLES.get(taker.lower().replace("_", "-"), PRIMARY)
    if taker and taker.lower().replace("_", "-") not in _ROLES:
        notes.append(f"{name}: '{taker}' has no role here, so the task goes to the {PRIMARY}.")
    scope = scope_of(entry.get("files_in_scope"), entry.get("files_out_of_scope"))
    notes += [f"{name}: {note}" for note in scope.notes]
    settings: SegmentKeys = {"role": role, "write": scope.write, "protect": scope.protect}
    if role == REVIEWER:
        settings = {"role": role, "read": scope.write or []}
        if scope.write:
            notes.append(f"{name}: a reviewer writes nothing, so its scope is `read`.")
    title = text(entry.get("title") or entry.get("slug"))
    criteria = texts(entry.get("success_criteria"))
    # A check whose criterion was taken out of the export is no longer wanted.
    checks = [x for x in map(_check, records(entry.get("checks"))) if passes(x["run"]) in criteria]
    as_checks = {passes(check["run"]) for check in checks}
    return ImportedTask(
        id=name,
        title=title,
        text=paragraphs(text(entry.get("description")) or title, *scope.in_words),
        needs=ids(entry.get("depends_on")),
        criteria=[each for each in criteria if each not in as_checks],
        settings=settings,
        checks=checks,
    )


def passes(command: object) -> str:
    """The success criterion that an export writes for a check."""
    return f"{text(command)} exits 0"


def _check(entry: Record) -> dict[str, object]:
    """With its numbers and flags, which were read as text."""
    check: dict[str, object] = {"run": text(entry.get("run") or entry.get("title"))}
    for key, default in Check._field_defaults.items():
        value = text(entry.get(key))
        if isinstance(default, bool) and value:
            check[key] = value == "true"
        elif isinstance(default, int) and re.fullmatch(r"\d{1,9}(?:\.\d+)?", value):
            check[key] = float(value) if "." in value else int(value)
        elif value:
            check[key] = value
    return check


def _policy(data: Record, notes: list[str]) -> dict[str, str]:
    given = {key: text(data.get(key)) for key in _POLICY if text(data.get(key))}
    if len(given) == len(_POLICY):
        notes.append("The plan has a policy: nothing starts unless `agent-collab` allows it.")
        return given
    notes += [f"{key} was dropped: a policy needs both {' and '.join(_POLICY)}." for key in given]
    return {}


def _budget(budget: Record, notes: list[str]) -> dict[str, int | str]:
    amounts = {key: re.sub("[_,]", "", text(budget.get(key))) for key in ("tokens", "duration_min")}
    sound = {key: int(n) for key, n in amounts.items() if re.fullmatch(r"[1-9][0-9]{0,11}", n)}
    notes += keys_left("the budget", [budget], sound)
    minutes = sound.pop("duration_min", None)
    return {**sound, "time": f"{minutes}m"} if minutes else dict(sound)
