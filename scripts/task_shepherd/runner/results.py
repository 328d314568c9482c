"""A step's result: JSON, checked against its schema."""

import json
import re
from collections.abc import Mapping
from typing import Any

from task_shepherd.engine import follow_ups
from task_shepherd.engine.due import Facts
from task_shepherd.errors import BadInput
from task_shepherd.system.files import json_hint

# Every result must fit this schema, beside its step's own.
COMMON = "step-result"
MEND_IT = "No attempt was spent; mend it and repeat."
_MOST_LEVELS = 50


def parse_result(text: str, source: str) -> Facts:
    try:
        result = json.loads(text, object_pairs_hook=_without_duplicates, parse_constant=_not_json)
    except json.JSONDecodeError as error:
        raise BadInput(f"{source}:{error.lineno}: not JSON: {json_hint(error)}.") from None
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{source}: not usable JSON: {error}.") from None
    if not isinstance(result, dict):
        raise BadInput(f"{source}: a result is a JSON object, in braces.")
    return result


def without_slips(result: Facts, schema: str) -> Facts:
    """The result with each slip mended that has only one reading. Other faults stay."""
    from task_shepherd.plan.schema import bundled_schema

    for name in filter(None, (COMMON, schema)):
        result = _mended(result, bundled_schema(name) or {})
    return result


def _mended(value: Any, schema: Mapping[str, Any]) -> Any:
    types = _types_in(schema)
    if isinstance(value, dict):
        known, required = schema.get("properties", {}), schema.get("required", ())
        unsaid = {
            key for key in known if key not in required and "null" not in _types_in(known[key])
        }
        return {
            key: _mended(item, known[key]) if key in known else item
            for key, item in value.items()
            if item is not None or key not in unsaid
        }
    if isinstance(value, list):
        return [_mended(item, schema["items"]) for item in value] if "items" in schema else value
    if value is None:
        return "" if types == ["string"] else None
    # A number is never made text: 1.10 names another finding than 1.1.
    return _mended_text(value, schema) if isinstance(value, str) else value


def _mended_text(text: str, schema: Mapping[str, Any]) -> object:
    word, types = re.sub(r"[ _-]", "_", text.strip().lower()), _types_in(schema)
    for choice in schema.get("enum", ()):
        if word == str(choice).lower().replace("-", "_"):
            return choice
    if "string" in types:
        return text
    if "integer" in types and re.fullmatch(r"[0-9]{1,15}", word):
        return int(word)
    if "boolean" in types and word in ("true", "false"):
        return word == "true"
    if "null" in types and not word:
        return None
    # "None" or "n/a" for a list means no entry as often as one.
    is_sentence = " " in text.strip() and not re.match(r"no(ne|thing)?_", word)
    if "array" in types and "string" in _types_in(schema.get("items", {})) and is_sentence:
        return [text]
    return text


def _types_in(schema: Mapping[str, Any]) -> list[str]:
    types = schema.get("type", [])
    return [types] if isinstance(types, str) else types


def validate_result(result: Facts, schema: str) -> None:
    from task_shepherd.plan.schema import schema_errors

    if _depth(result) > _MOST_LEVELS:
        raise BadInput(f"The result is nested deeper than the limit of {_MOST_LEVELS} levels.")
    # Any step may report follow-ups, so no step's own schema needs to know of them.
    own = {key: value for key, value in result.items() if key != follow_ups.KEY}
    problems = [
        f"  {path}: {_shortened(message)}"
        for name, part in ((COMMON, result), (schema, own))
        if name
        for path, message in schema_errors(part, name)
    ]
    if problems:
        listed = "\n".join(list(dict.fromkeys(problems))[:20])
        raise BadInput(f"The result is not valid. {MEND_IT}\n{listed}")


def _depth(result: Facts) -> int:
    depth = 0
    level: list[Any] = [result]
    while level and depth <= _MOST_LEVELS:
        lists = [each.values() if isinstance(each, dict) else each for each in level]
        level = [item for each in lists for item in each if isinstance(item, dict | list)]
        depth += 1
    return depth


def _shortened(message: str) -> str:
    return message if len(message) < 300 else f"{message[:150]} ... {message[-150:]}"


def _without_duplicates(pairs: list[tuple[str, object]]) -> dict[str, object]:
    found: dict[str, object] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {key!r} is there twice")
        found[key] = value
    return found


def _not_json(word: str) -> None:
    raise ValueError(f"{word} is not a JSON value")
