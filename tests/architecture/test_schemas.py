"""A TypedDict that mirrors a schema names its file in its docstring, and is held to its keys."""

import json
import re
from typing import is_typeddict

import pytest

from harness import CHECKOUT
from package_source import module_of, source_files

_NAMED = r"schemas/[\w/-]+\.schema\.json"
_COMMON = "schemas/step-result.schema.json"
# The plan and the configuration are read into named tuples.
_NOT_MIRRORED = {"schemas/shepherd.schema.json", "schemas/config.schema.json"}

MIRRORS = {
    value: named
    for file in source_files()
    if re.search(_NAMED, file.read_text())
    for value in vars(module_of(file)).values()
    if is_typeddict(value) and (named := re.findall(_NAMED, value.__doc__ or ""))
}


def key_sets(part):
    """The keys of each object that a schema describes, the outermost first."""
    if isinstance(part, dict) and "properties" in part:
        yield set(part["properties"])
    for inner in (
        part.values() if isinstance(part, dict) else part if isinstance(part, list) else ()
    ):
        yield from key_sets(inner)


def objects_in(name):
    return list(key_sets(json.loads((CHECKOUT / name).read_text())))


@pytest.mark.parametrize("shape", MIRRORS, ids=lambda shape: shape.__name__)
def test_a_typed_dict_has_the_keys_of_its_schema(shape):
    keys, names = set(shape.__annotations__), MIRRORS[shape]
    outermost = {key for name in names for key in objects_in(name)[0]}
    if names[0].startswith("schemas/options/"):
        assert keys == outermost
    else:
        inner = [each for name in names for each in objects_in(name)[1:]]
        assert any(keys <= each for each in [outermost | objects_in(_COMMON)[0], *inner])


def test_every_schema_of_options_or_of_a_result_has_a_typed_dict():
    files = {str(file.relative_to(CHECKOUT)) for file in CHECKOUT.glob("schemas/**/*.json")}
    assert files - _NOT_MIRRORED - {name for names in MIRRORS.values() for name in names} == set()
