"""The catalog and the features' tables are joined by names, which mypy cannot follow."""

import json

import pytest

from harness import CHECKOUT
from package_source import PACKAGE, module_of, source_files
from task_shepherd.engine import catalog
from task_shepherd.engine.due import Step
from task_shepherd.engine.kind import Kind
from task_shepherd.engine.names import Action, Brief
from task_shepherd.engine.state import START

# One kind of each feature.
FEATURES = {traits.model.partition(".")[0]: kind for kind, traits in catalog.KINDS.items()}
SCHEMAS = CHECKOUT / "schemas"


def declared(sort, feature=""):
    """The instances of `sort` that the model of a feature, or of any, declares or imports."""
    files = [
        each
        for each in source_files(f"kinds/{feature}")
        if "model" in (each.stem, each.parent.name)
    ]
    values = (value for file in files for value in vars(module_of(file)).values())
    return {value for value in values if isinstance(value, sort)}


def declared_only_in(sort, feature):
    """Without those that it imports from another feature."""
    source = "".join(file.read_text() for file in source_files(f"kinds/{feature}"))
    return {each for each in declared(sort, feature) if f'"{each.name}"' in source}


@pytest.mark.parametrize("kind", catalog.KINDS)
def test_every_entry_names_a_kind(kind):
    assert issubclass(catalog.model_of(kind), Kind)


def test_every_feature_is_in_the_catalog():
    assert {each.parent.name for each in PACKAGE.glob("kinds/*/__init__.py")} == set(FEATURES)


@pytest.mark.parametrize("feature", FEATURES)
@pytest.mark.parametrize(("sort", "part"), [(Action, "actions"), (Brief, "briefs")])
def test_a_features_table_has_what_its_model_declares_and_nothing_undeclared(feature, sort, part):
    has_table = any(PACKAGE.glob(f"kinds/{feature}/{part}*"))
    table = catalog.table_of(FEATURES[feature], part) if has_table else {}
    own = {each.name for each in declared_only_in(sort, feature)}
    assert own <= set(table) <= {each.name for each in declared(sort)}
    assert all(map(callable, table.values()))


def test_no_two_actions_share_a_name():
    names = [action.name for action in declared(Action)]
    assert sorted(names) == sorted(set(names))


def test_every_result_schema_that_a_brief_names_is_there():
    named = {brief(Step("a"), {}).result for brief in declared(Brief)} - {""}
    assert "split" in named
    assert [name for name in named if not (SCHEMAS / f"{name}.schema.json").is_file()] == []


def test_the_catalog_agrees_with_the_schemas():
    schema = json.loads((SCHEMAS / "shepherd.schema.json").read_text())
    written = set(schema["$defs"]["segment"]["properties"]["kind"]["enum"])
    # No plan names these: the runner adds the start, and tells the sorts of `work` apart.
    assert set(catalog.KINDS) == written | {START.kind, "foreach", "parallel", "reviewer"}
    assert {file.name.partition(".")[0] for file in SCHEMAS.glob("options/*")} <= written
