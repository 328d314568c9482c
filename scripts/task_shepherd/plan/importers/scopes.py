"""Another tool's lists of files in and out of scope, as `write` and `protect`."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from task_shepherd.globs import matcher
from task_shepherd.plan.glob_overlap import common_paths, parse_glob
from task_shepherd.plan.importers.records import texts
from task_shepherd.plan.schema import bundled_schema, schema_problems

_MOST_ALTERNATIVES = 100


class FileScope(NamedTuple):
    write: list[str] | None
    protect: list[str]
    # The entries that are no globs, for the instructions.
    in_words: list[str]
    notes: list[str]


def scope_of(inside: Any, outside: Any) -> FileScope:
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


def _globs_and_phrases(value: Any) -> tuple[list[str], list[str]]:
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
