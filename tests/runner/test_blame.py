"""A segment is blamed neither for a broken check nor, unwarned, for another plan's work."""

import sys

import pytest

from task_shepherd.runner.proof.stubs import only_exports


@pytest.fixture
def service(project, tmp_path):
    """Both steps are done, and what the first one's check needs has gone in between."""
    (up := tmp_path / "service").touch()
    project.plan({"id": "a", "checks": [f"cat '{up}'"]}, "b", prove=True)
    for name in "ab":
        project.next()
        project.write(name)
        if name == "b":
            up.unlink()
        project.finish(name)
    return up


def test_a_check_that_fails_on_the_files_that_it_passed_on_reopens_nothing(project, service):
    (request,) = project.next()["requests"]
    assert "seems broken itself" in request["text"] and "a@1" in request["text"]
    assert project.states() == {"a": "done", "b": "done"}
    service.touch()
    project.user("resume")
    assert project.next()["outcome"] == "passed"


def test_resumed_as_it_is_it_goes_to_an_agent(project, service):
    project.next()
    project.user("resume")
    assert project.next()["ticket"] == "a@2"


@pytest.mark.parametrize(
    "check", ["test -f 'a", "if true; then", f"'{sys.executable}' -m pytest --quick"]
)
def test_a_typing_mistake_in_a_check_is_reported_before_any_ticket(project, check):
    project.plan({"id": "a", "checks": [check]}, prove=True)
    assert "A check cannot start" in project.next()["requests"][0]["text"]
    assert not project.events("ticket_begun")


@pytest.mark.parametrize(
    ("added", "said"), [("no-such-tool", "It cannot start"), ("false", "was added after its step")]
)
def test_a_check_that_was_added_later_is_not_said_to_have_passed(project, added, said):
    project.plan("a", "b", prove=True)
    project.step()
    project.plan({"id": "a", "checks": [added]}, "b", prove=True)
    project.next()
    project.write("b")
    project.finish("b")
    shown = project.run("next", "demo").stdout
    assert said in shown and "passed at its step" not in shown


def test_a_step_is_told_once_of_another_plans_open_step_in_its_checkout(project):
    project.plan("z", name="apart", worktree={})
    project.next()
    project.plan("a", name="first")
    assert "another plan" not in project.next()["brief"]
    project.plan("b", "c", name="second")
    assert "open in this checkout (a@1 of first)" in project.next()["brief"]
    project.finish("b")
    assert "another plan" not in project.next()["brief"]


def test_a_test_of_a_name_that_is_only_exported_proves_the_export(project):
    project.write("shop/__init__.py", "def version():\n    return 1\n")
    project.write("shop/prices.py", "def price():\n    return 2\n")
    project.write(
        "test_shop.py", "import unittest\nclass T(unittest.TestCase):\n    def test(self): pass\n"
    )
    project.commit()
    project.plan({"id": "a", "checks": [f"'{sys.executable}' -S -m unittest -q"]}, prove=True)
    project.next()
    project.write("shop/__init__.py", "from .prices import price\ndef version():\n    return 1\n")
    project.write("test_export.py", "from shop import price\nassert price() == 2\n")
    assert project.json("finish", "a")["proof"] == "proven"


@pytest.mark.parametrize(
    ("path", "old", "new", "only"),
    [
        ("a.py", "__all__ = []", "from b import (\n  c,\n)\n__all__ = ['c']", True),
        ("a.py", "", "from b import c\nLIMIT = 3", False),
        ("a.py", "", "def (", False),
        ("a.js", "export { a };", 'export { a };\nexport {\n\tb,\n} from "./b.js";', True),
        ("a.js", "", "exports.b = b;", True),
        ("a.js", "", "export const b = 3;", False),
        ("a.go", "", "func B() {}", False),
    ],
)
def test_what_counts_as_only_an_export(path, old, new, only):
    assert only_exports({path: (old, new), "CHANGES.md": ("", "Export it.")}) is only
