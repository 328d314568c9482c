"""Filling a template's placeholders: the values as text, and the checks as commands."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Final

from task_shepherd.errors import BadInput
from task_shepherd.plan.model import Document
from task_shepherd.plan.placeholders import filled, in_prose, unsafe_uses, uses
from task_shepherd.plan.problems import Problem, Route
from task_shepherd.shortcuts.choices import CheckEntries, command_of
from task_shepherd.shortcuts.templates.source import Template

CHECK: Final = "check"
CHECK_FAILS: Final = "check-fails"

# `foreach` fills this later.
_ITEM = "item"
# Private characters. One stands for a `{` that must open no placeholder until the filling is over.
_PLAIN_BRACE, _ESCAPED_BRACE = "\U0010fffc", "\U0010fffd"
_OPENING = r"(?<![${])\{(?=(?:%s)\})"


def wanted(template: Template) -> dict[str, Route]:
    """The template's placeholders, each with its first place."""
    return {
        use.name: use.route
        for use in reversed(uses(template.data))
        if not (use.name == _ITEM and _is_in_foreach(template.data, use.route))
    }


def filled_in(template: Template, values: Mapping[str, str], checks: CheckEntries) -> Document:
    """Raises BadInput with the line of each placeholder that has no value, or is unsafe."""
    known = {*values, *((CHECK, CHECK_FAILS) if checks else ())}
    missing = [
        Problem(at, _no_value(name)) for name, at in wanted(template).items() if name not in known
    ]
    if problems := missing or unsafe_uses(template.data, values):
        raise template.error(problems[::-1])
    # The names with no value are all escaped, and are given one only to lose their backslash.
    escaped = dict.fromkeys(re.findall(r"\\\{([A-Za-z_][\w-]*)\}", json.dumps(template.data)), "")
    values = {**escaped, **values}
    data = _with_checks(template.data, checks) if checks else template.data
    if checks:
        values = {name: value for name, value in values.items() if name not in (CHECK, CHECK_FAILS)}
    plan = filled({**data, "segments": []}, values)
    plan["segments"] = [_segment(each, values) for each in data["segments"]]
    result: Document = _each_text(
        plan, lambda text: text.replace(_PLAIN_BRACE, "{").replace(_ESCAPED_BRACE, "\\{")
    )
    return result


def parse_settings(settings: Sequence[str]) -> dict[str, str]:
    """The values of `--set`."""
    values = {}
    for setting in settings:
        name, equals, value = setting.partition("=")
        if not (equals and name):
            raise BadInput(f"--set takes NAME=VALUE, and {setting!r} is not that.")
        if name in (CHECK, CHECK_FAILS, "task"):
            raise BadInput(f"`{{{name}}}` is filled by --{name.partition('-')[0]}, not by --set.")
        values[name] = value
    return values


def _segment(segment: object, values: Mapping[str, str]) -> object:
    if not (isinstance(segment, dict) and "foreach" in segment):
        return filled(segment, values)
    own = {name: value for name, value in values.items() if name != _ITEM}
    opening = _OPENING % _ITEM
    inert = {name: re.sub(opening, _ESCAPED_BRACE, value) for name, value in own.items()}
    return {**filled(segment, inert), "foreach": filled(segment["foreach"], own)}


def _with_checks(data: Any, checks: CheckEntries) -> Any:
    """A check that is only `{check}` becomes all of them. Elsewhere they are joined by `&&`."""
    inert = _each_text(checks, lambda text: re.sub(_OPENING % r"[\w-]+", _PLAIN_BRACE, text))
    commands = [command_of(each).strip() for each in inert]
    together = " && ".join(commands if len(commands) == 1 else map(_grouped, commands))
    texts = {CHECK: together, CHECK_FAILS: _must_fail(together)}

    def expanded(part: Any, key: str = "") -> Any:
        if isinstance(part, dict):
            return {name: expanded(each, name) for name, each in part.items()}
        if isinstance(part, list):
            whole = f"{{{CHECK}}}" if key == "checks" else object()
            return [c for each in part for c in (inert if each == whole else [expanded(each)])]
        return in_prose(part, texts) if isinstance(part, str) else part

    return expanded(data)


def _grouped(command: str) -> str:
    return f"(\n{command}\n)" if re.search(r"[;|&#\n]|\bcd\b", command) else command


def _must_fail(command: str) -> str:
    """A command that passes if the tests run and fail, and not if they cannot run at all."""
    # pytest exits 1 for a failed test, and otherwise for one that is missing or cannot load.
    failed = "-eq 1" if "pytest" in command else '-gt 0 -a "$status" -lt 126'
    return f'status=0\n{_grouped(command)} || status=$?\ntest "$status" {failed}\n'


def _each_text(data: Any, change: Callable[[str], str]) -> Any:
    if isinstance(data, dict):
        return {key: _each_text(each, change) for key, each in data.items()}
    if isinstance(data, list):
        return [_each_text(each, change) for each in data]
    return change(data) if isinstance(data, str) else data


def _is_in_foreach(data: Document, route: Route) -> bool:
    segment = data["segments"][route[1]] if route[0] == "segments" else None
    return isinstance(segment, dict) and "foreach" in segment


def _no_value(name: str) -> str:
    if name in (CHECK, CHECK_FAILS):
        return f"`{{{name}}}` has no value, and no usual test command was found. Give --check CMD."
    if name in ("task", "goal"):
        return f"`{{{name}}}` has no value. Give --task TEXT."
    return (
        f"`{{{name}}}` has no value. Give --set {name}=VALUE, or write `\\{{{name}}}` "
        "in the template if it is no placeholder."
    )
