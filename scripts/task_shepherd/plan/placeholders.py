"""Filling placeholders such as `{item}` into plan data, so that each value stays text.

A value is prose in prose, quoted in a shell command and literal in a glob. `${item}` and `{{item}}`
belong to other languages and are left alone, and `\\{item}` stands for `{item}` itself.
"""

import re
import shlex
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, NamedTuple

from task_shepherd.errors import BadInput
from task_shepherd.plan.problems import Problem, Route, excerpt
from task_shepherd.plan.shell_places import Place, places

# The keys whose text, or whose list of texts, is no prose.
COMMAND_KEYS = frozenset({"checks", "run", "setup", "notify"})
GLOB_KEYS = frozenset({"write", "protect", "allow_new", "read", "copy", "files"})

_PLACEHOLDER = re.compile(r"(?<!\\)(\\*)(?<![${])(\{([A-Za-z_][\w-]*)\})")
_PLAIN_WORD = re.compile(r"[A-Za-z_./][\w./-]*", re.ASCII)


class Use(NamedTuple):
    route: Route
    name: str


def uses(data: object) -> list[Use]:
    """Every `{name}` in the data. Some may be another language's, as awk's `{print}` is."""
    return [
        Use(route, match[3])
        for route, text in _texts(data, ())
        for match in _PLACEHOLDER.finditer(text)
        if not _is_escaped(match)
    ]


def unsafe_uses(data: object, names: Collection[str], route: Route = ()) -> list[Problem]:
    """The places where a value could not be kept as text. `route` leads to the data."""
    found = []
    for at, text in _texts(data, route):
        matches = _matches(text, names)
        if matches and _key(at) in COMMAND_KEYS:
            dangers = [(m, place.danger) for m, place in _placed(text, matches) if place.danger]
            found += [Problem(at, _unsafe_in_command(m[2], danger)) for m, danger in dangers]
        elif _key(at) in GLOB_KEYS:
            found += [Problem(at, _unsafe_in_glob(m[2])) for m in matches if _is_in_class(m)]
    return list(dict.fromkeys(found))


def filled(data: Any, values: Mapping[str, str], route: Route = (), *, paths: bool = False) -> Any:
    """A copy of the data with the values in it. Other names stay as they are.

    Raises BadInput for an unsafe use, and for a value that its place cannot hold.
    """
    if isinstance(data, dict):
        return {k: filled(each, values, (*route, k), paths=paths) for k, each in data.items()}
    if isinstance(data, list):
        return [filled(each, values, (*route, n), paths=paths) for n, each in enumerate(data)]
    if not isinstance(data, str):
        return data
    if _key(route) in COMMAND_KEYS:
        return in_command(data, values, paths=paths)
    return in_glob(data, values) if _key(route) in GLOB_KEYS else in_prose(data, values)


def in_prose(text: str, values: Mapping[str, str]) -> str:
    return _replaced(text, values, lambda match: values[match[3]])


def in_glob(glob: str, values: Mapping[str, str]) -> str:
    def literal(match: re.Match[str]) -> str:
        value = values[match[3]].removeprefix("./")
        if _is_in_class(match):
            raise BadInput(_unsafe_in_glob(match[2]))
        if not value or re.search(r"[\n\r\0]", value):
            raise BadInput(f"`{match[2]}` is in the glob {excerpt(glob)}, so it must be one line.")
        escaped = re.sub(r"[][*?\\ ]|^[!#]", r"\\\g<0>", value)
        # Any other space at either end would be dropped.
        return re.sub(r"[^\S ]", r"[\g<0>]", escaped)

    return _replaced(glob, values, literal)


def in_command(command: str, values: Mapping[str, str], *, paths: bool = False) -> str:
    """With `paths`, the values name files, so `./` can keep one from being read as an option."""
    at = {match.start(): place for match, place in _placed(command, _matches(command, values))}

    def quoted(match: re.Match[str]) -> str:
        place, value = at[match.start()], values[match[3]]
        if place.danger:
            raise BadInput(_unsafe_in_command(match[2], place.danger))
        if "\0" in value:
            raise BadInput(f"The value of `{match[2]}` has a NUL, which no command can hold.")
        if place.like_option and value.startswith("-"):
            if not paths:
                raise BadInput(
                    f"{excerpt(value)} begins with `-`, so {excerpt(command)} would read it as an "
                    f"option. Put `--` before `{match[2]}`."
                )
            value = f"./{value}"
        return _quoted(value, place, command[: match.start(2)], command[match.end() :])

    return _replaced(command, values, quoted)


def _quoted(value: str, place: Place, before: str, after: str) -> str:
    if place.quoting == "#":
        return " ".join(value.split())
    if place.quoting == "'":
        return value.replace("'", "'\\''")
    # Bare where nothing beside it can join it into a name or a brace expansion: people read these.
    apart = not re.search(r"[${~]\S*$|\\\n$", before) and not re.match(r"\S*[=(]", after)
    if apart and place.quoting:
        return re.sub(r'["$`\\]', r"\\\g<0>", value)
    if apart and _PLAIN_WORD.fullmatch(value) and _is_argument(value, before):
        return value
    quoted = shlex.quote(value)
    quoted = quoted if quoted.startswith("'") else f"'{quoted}'"
    return f"{place.quoting}{quoted}{place.quoting}"


def _is_argument(value: str, before: str) -> bool:
    """Whether bash cannot take it for a keyword, such as the `in` of a `for`."""
    return bool(re.search(r"[./_\d]", value) or re.search(r"[/=]$", before)) or not re.search(
        r"\b(for|case|select|function|coproc)\b", before
    )


def _replaced(text: str, names: Collection[str], value: Callable[[re.Match[str]], str]) -> str:
    def replacement(match: re.Match[str]) -> str:
        if match[3] not in names:
            return match[0]
        return match[0][1:] if _is_escaped(match) else match[1] + value(match)

    return _PLACEHOLDER.sub(replacement, text)


def _matches(text: str, names: Collection[str]) -> list[re.Match[str]]:
    return [m for m in _PLACEHOLDER.finditer(text) if m[3] in names and not _is_escaped(m)]


def _placed(command: str, matches: list[re.Match[str]]) -> list[tuple[re.Match[str], Place]]:
    found = places(command, dict(match.span(2) for match in matches)) if matches else {}
    return [(match, found[match.start(2)]) for match in matches]


def _is_escaped(match: re.Match[str]) -> bool:
    return len(match[1]) % 2 == 1


def _is_in_class(match: re.Match[str]) -> bool:
    return bool(re.search(r"\[[!^]?\]?[^]]*$", re.sub(r"\\.", "", match.string[: match.start()])))


def _unsafe_in_command(placeholder: str, danger: str) -> str:
    return (
        f"`{placeholder}` stands {danger}, so its value might not stay text. Give it to a program "
        f"as an argument, as in `sh -c 'wc \"$1\"' sh {placeholder}`."
    )


def _unsafe_in_glob(placeholder: str) -> str:
    return f"`{placeholder}` cannot be literal between a glob's `[` and `]`. Move it out of them."


def _key(route: Route) -> str:
    return next((step for step in reversed(route) if isinstance(step, str)), "")


def _texts(data: object, route: Route) -> Iterator[tuple[Route, str]]:
    if isinstance(data, str):
        yield route, data
    elif isinstance(data, dict | list):
        for key, value in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _texts(value, (*route, key))
