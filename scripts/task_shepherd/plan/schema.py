"""Data against one of the bundled JSON Schemas: typed by it, then judged by it."""

import json
import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, ValidationError

from task_shepherd.bundle import bundled
from task_shepherd.globs import glob_fault
from task_shepherd.plan.problems import Problem, Route, excerpt

Schema = dict[str, Any]

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_TYPE_NAMES = {
    "array": "a list",
    "string": "text",
    "object": "a mapping of keys to values",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
}
_FORMATS = FormatChecker(formats=())


@_FORMATS.checks("gitignore")
def _is_glob(value: object) -> bool:
    return not (isinstance(value, str) and glob_fault(value))


@cache
def bundled_schema(name: str) -> Schema | None:
    """`schemas/NAME.schema.json` with its references inlined, which validates much faster."""
    path = bundled("schemas", f"{name}.schema.json")
    if not path.is_file():
        return None
    schema = json.loads(path.read_bytes())
    inlined: Schema = _inlined(schema, schema.pop("$defs", {}))
    return inlined


def _inlined(part: Any, definitions: Schema) -> Any:
    if isinstance(part, list):
        return [_inlined(item, definitions) for item in part]
    if not isinstance(part, dict):
        return part
    target = definitions[part["$ref"].rpartition("/")[2]] if "$ref" in part else None
    own = {key: _inlined(value, definitions) for key, value in part.items() if key != "$ref"}
    return own if target is None else {**_inlined(target, definitions), **own}


def typed(value: Any, schema: Schema) -> Any:
    """Scalars as the types that the schema wants, a lone one as a list, and no `x-` keys."""
    types = _types(schema)
    if isinstance(value, dict):
        known, other = schema.get("properties", {}), schema.get("additionalProperties")
        rest = other if isinstance(other, dict) else {}
        kept = (key for key in value if not str(key).startswith("x-"))
        return {str(key): typed(value[key], known.get(key, rest)) for key in kept}
    if isinstance(value, list | tuple):
        return [typed(item, schema.get("items", {})) for item in value]
    if value is None or not types:
        return value
    if "array" in types and _types(schema.get("items", {})) != ["object"]:
        return typed([value], schema)
    text = json.dumps(value) if isinstance(value, bool) else str(value)
    return text if "string" in types else _scalar(text, types)


def _types(schema: Schema) -> list[str]:
    types = schema.get("type", [])
    return [types] if isinstance(types, str) else list(types)


def _scalar(text: str, types: list[str]) -> str | float:
    if "boolean" in types and text.lower() in _BOOLEANS:
        return _BOOLEANS[text.lower()]
    is_number = re.fullmatch(r"[-+]?(\d{1,15}(_\d{3}){0,4}(\.\d*)?|\.\d+)([eE][-+]?\d{1,2})?", text)
    if is_number and {"integer", "number"} & set(types):
        return int(number) if (number := float(text)).is_integer() else number
    return text


def schema_problems(value: Any, schema: Schema, route: Route = ()) -> Iterator[Problem]:
    errors = Draft202012Validator(schema, format_checker=_FORMATS).iter_errors(value)
    seen: set[Problem] = set()
    for error in errors:
        for problem in _problems(error, (*route, *error.absolute_path), schema):
            if problem not in seen:
                seen.add(problem)
                yield problem


def schema_errors(value: object, name: str) -> list[tuple[str, str]]:
    """The JSON path and the validator's own message for each misfit with a bundled schema."""
    errors = Draft202012Validator(bundled_schema(name) or False).iter_errors(value)
    return [(error.json_path, error.message) for error in errors]


def _problems(error: ValidationError, route: Route, whole: Schema) -> Iterator[Problem]:
    schema: Any = error.schema
    value: Any = error.instance
    if error.validator == "additionalProperties":
        known = schema.get("properties", {})
        for key in (key for key in value if key not in known):
            message = _unknown_key(key, list(known))
            if key in _keys_beside(list(error.absolute_path), whole):
                message = f"unknown key {excerpt(key)}. It goes one level up, beside `{route[-1]}`."
            yield Problem((*route, key), message)
    elif error.validator == "required":
        if not any(" " in key for key in value):
            missing = (key for key in schema["required"] if key not in value)
            yield from (Problem((*route, key), f"`{key}` is missing. Add it.") for key in missing)
    elif error.validator == "dependentRequired":
        for key, others in schema["dependentRequired"].items():
            for other in (other for other in others if key in value and other not in value):
                yield Problem((*route, key), f"`{key}` works only with `{other}`. Add that too.")
    else:
        yield Problem(route, f"{_name(route)} {_complaint(error, schema, value)}")


def _keys_beside(path: list[str | int], schema: Schema) -> list[str]:
    """The keys that may stand beside the last one of this path."""
    if not path or isinstance(path[-1], int):
        return []
    for step in path[:-1]:
        inner = schema.get("properties", {})
        schema = schema.get("items", {}) if isinstance(step, int) else inner.get(step, {})
    return list(schema.get("properties", {}))


def _unknown_key(key: str, known: list[str]) -> str:
    advice = _nearest(key, known) or f"The keys here are {', '.join(known) or 'none'}."
    if " " in key and not _nearest(key, known):
        advice = "If this is text that holds `: `, put it in quotes."
    return f"unknown key {excerpt(key)}. {advice}"


def _nearest(word: str, known: list[str]) -> str:
    close = get_close_matches(word[:100].lower(), known, n=1)
    return f"Did you mean `{close[0]}`?" if close else ""


def _name(route: Route) -> str:
    key = next((step for step in reversed(route) if isinstance(step, str)), None)
    if key is None:
        return "the file"
    return f"an entry of `{key}`" if isinstance(route[-1], int) else f"`{key}`"


def _complaint(error: ValidationError, schema: Schema, value: Any) -> str:
    if value is None:
        return "has no value. Give it one, or remove it."
    match error.validator:
        case "type":
            return _wrong_type(_types(schema), value)
        case "enum":
            choices = list(map(str, schema["enum"]))
            wanted = f"must be {' or '.join(choices)}, not {_shown(value)}."
            return f"{wanted} {_nearest(str(value), choices)}".rstrip()
        case "pattern" if "patternErrorMessage" in schema:
            found = f" Found {_shown(value)}." if value.strip() else ""
            return f"{schema['patternErrorMessage']}.{found}"
        case "format":
            return f"is not a valid gitignore pattern: {_shown(value)}. Cause: {glob_fault(value)}."
        case "minimum":
            return f"must be {schema['minimum']} or more, not {value}."
        case "minItems":
            return f"needs at least {schema['minItems']} entry."
        case "maxItems" | "maxLength":
            unit = "entries" if isinstance(value, list) else "characters"
            return f"has more than the limit of {error.validator_value:,} {unit}."
    return f"is not valid: {error.message[-200:]}."


def _wrong_type(types: list[str], value: Any) -> str:
    wanted = next(name for kind, name in _TYPE_NAMES.items() if kind in types)
    complaint = f"must be {wanted}, not {_shown(value)}."
    if wanted == "text":
        return f"{complaint} Quote text that holds `: ` or starts with `[` or `{{`."
    if wanted == "a list":
        return f"{complaint} Start each entry with `- `."
    return complaint


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return "a mapping"
    return "a list" if isinstance(value, list) else excerpt(value)
