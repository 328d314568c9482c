"""A plain turn imports no heavy library, which is what keeps it quick."""

import os

import pytest

pytestmark = pytest.mark.process

HEAVY = {"yaml", "jsonschema", "rich", "pathspec", "watchdog", "jinja2", "filelock", "markdown_it"}


def imported_by(project, *args):
    """The packages that the command imports, as Python itself reports them."""
    env = {**os.environ, "PYTHONVERBOSE": "1"}
    lines = project.run(*args, env=env, separately=True).stderr.splitlines()
    return {line.split("'")[1].partition(".")[0] for line in lines if line.startswith("import '")}


# Checks are tied to a snapshot of the files, and that needs the ignore rules.
@pytest.mark.parametrize(("checks", "allowed"), [([], set()), (["true"], {"pathspec"})])
def test_next_and_finish_import_no_heavy_library(project, checks, allowed):
    project.plan("a", {"id": "b", "checks": checks}, "c")
    # Only the first command reads the plan's file. That it is seen to do so proves the probe.
    assert {"yaml", "jsonschema"} <= imported_by(project, "next", "demo")
    project.finish("a@1")
    assert imported_by(project, "next", "demo") & HEAVY == set()
    assert imported_by(project, "finish", "demo", "b@1", "--note", "Done.") & HEAVY <= allowed
    assert project.states()["b"] == "done"
