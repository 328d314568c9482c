"""A new kind is its folder, one line in the catalog, and its schemas. Nothing else is touched."""

import json
import re
import shutil
from pathlib import Path

import pytest
import yaml

from harness import CHECKOUT

pytestmark = pytest.mark.process

CATALOG_LINE = '    "greeting": Traits("greeting.model.Greeting", ("shepherd",), asks=True),\n'


def schema_with(key):
    return {"type": "object", "required": [key], "properties": {key: {"type": "string"}}}


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """A copy of the package and its schemas that has the kind in `greeting/`."""
    root = tmp_path_factory.mktemp("extended")
    package, schemas = root / "scripts" / "task_shepherd", root / "schemas"
    shutil.copytree(CHECKOUT / "scripts" / "task_shepherd", package)
    shutil.copytree(CHECKOUT / "schemas", schemas)

    shutil.copytree(Path(__file__).with_name("greeting"), package / "kinds" / "greeting")

    catalog = package / "engine" / "catalog.py"
    catalog.write_text(re.sub(r"(?m)^KINDS\b.*\n", rf"\g<0>{CATALOG_LINE}", catalog.read_text()))

    (schemas / "greeting.schema.json").write_text(json.dumps(schema_with("text")))
    (schemas / "options" / "greeting.schema.json").write_text(json.dumps(schema_with("file")))
    plan = schemas / "shepherd.schema.json"
    plan.write_text(plan.read_text().replace('"enum": ["work",', '"enum": ["greeting", "work",'))
    return package.parent


@pytest.fixture
def greeted(project, extended, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(extended))
    project.separately = True
    project.plan({"id": "hello", "kind": "greeting", "options": {"file": "hello.txt"}}, "after")
    return project


def test_a_shepherd_takes_a_new_kind_to_the_end_and_every_view_shows_it(greeted):
    step = greeted.next()
    assert "Word a greeting" in step["brief"]
    assert "required property" in greeted.finish(step["ticket"], result={"x": 1}, code=2).stderr
    greeted.finish(step["ticket"], result={"text": "Good day"})
    assert "Write 'Good day'?" in greeted.run("status", "demo").stdout
    greeted.approve()
    assert greeted.step() == "after@1"
    assert (greeted.root / "hello.txt").read_text() == "Good day"

    status = greeted.status()
    hello = status["segments"][0]
    assert (status["state"], hello["kind"], hello["letters"]) == ("complete", "greeting", 8)
    assert "Wrote 8 letters." in greeted.run("log", "demo").stdout
    assert "approve hello (greeting" in greeted.run("report", "demo").stdout
    greeted.run("export", "demo", "--to", "coord")
    exported = yaml.safe_load((greeted.root / ".coord" / "plan.yml").read_text())
    assert [task["id"] for task in exported["tasks"]] == ["hello", "after"]


def test_run_drives_a_new_kind(greeted):
    agent = ("--agent-cmd", """echo '{"status": "done", "result": {"text": "Hi"}}'""")
    [request] = greeted.json("run", *agent, code=3)["requests"]
    greeted.user("approve", request["id"])
    assert greeted.json("run", *agent)["outcome"] == "passed"
    assert (greeted.root / "hello.txt").read_text() == "Hi"
