"""A check that exits 0 is refused on strong evidence, and known failures go through."""

import shutil
import sys

import pytest

pytestmark = pytest.mark.process

PYTEST = f"'{sys.executable}' -B -m pytest -q --assert=plain -p no:cacheprovider"
UNITTEST = f"'{sys.executable}' -BS -m unittest"
BUG = "def mean(xs):\n    return sum(xs) / len(xs)\n"
FIX = {"stats.py": "def mean(xs):\n    return sum(xs) / len(xs) if xs else 0\n"}
HEAD = "import pytest\nfrom stats import mean\n\n"
ONE = "def test_one():\n    assert mean([1]) == 1\n\n"
TWO = "def test_two():\n    assert mean([2, 4]) == 3\n\n"
EMPTY = "def test_empty():\n    assert mean([]) == 0\n\n"
OTHER = "def test_other():\n    assert mean([5]) == 5\n\n"
SKIP = "@pytest.mark.skip\n"
TABLE = (
    '@pytest.mark.parametrize("xs, want", [([1], 1), ([2, 4], 3), ([], 0)])\n'
    "def test_mean(xs, want):\n    assert mean(xs) == want\n"
)
LOOP = (
    "def test_mean():\n    for xs, want in [([1], 1), ([2, 4], 3), ([], 0)]:\n"
    "        assert mean(xs) == want\n"
)


def written(*parts):
    return {"test_stats.py": HEAD + "".join(parts)}


@pytest.fixture(autouse=True)
def _no_plugins(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


def write(project, files):
    for path, text in files.items():
        project.write(path, text) if text is not None else (project.root / path).unlink()


def begin(project, files=(), check=PYTEST, **keys):
    write(project, {"stats.py": BUG, **written(ONE, TWO, EMPTY), **dict(files)})
    project.commit()
    project.plan({"id": "one", "checks": [check]}, prove=True, **keys)
    project.next()


VANISHED, SKIPPED = "vanished instead of passing", "were skipped instead of passing"
SHORTCUTS = {
    "deleted": ({}, written(ONE, TWO), f"{VANISHED} (test_stats.py::test_empty; 2 passed, 1 f"),
    "deleted, and another added": ({}, written(ONE, TWO, OTHER), VANISHED),
    "no longer collected": ({}, written(ONE, TWO, EMPTY.replace("test_", "off_")), VANISHED),
    "deselected": ({}, {"pytest.ini": "[pytest]\naddopts = -k 'not empty'\n"}, VANISHED),
    "its case dropped": (written(TABLE), written(TABLE.replace(", ([], 0)", "")), VANISHED),
    "its unloadable file deleted": (
        {**written(ONE), "test_new.py": "from stats import median\n"},
        {"test_new.py": None},
        VANISHED,
    ),
    "skipped, and another added": ({}, written(ONE, TWO, SKIP, EMPTY, OTHER), SKIPPED),
    "all skipped": ({}, written("pytestmark = pytest.mark.skip\n", ONE, TWO, EMPTY), "none does"),
    "exit code forced": (
        {},
        {"conftest.py": "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"},
        "only the exit code changed",
    ),
}
HONEST = {
    "renamed": ({}, written(ONE, TWO, EMPTY.replace("empty", "of_nothing"))),
    "moved, and a passing test removed": ({}, {**written(ONE), "test_edge.py": HEAD + EMPTY}),
    "made into a table": ({}, written(TABLE)),
    "its table made into a loop": (written(TABLE), written(LOOP)),
    "split": (written(LOOP), written(ONE, TWO, EMPTY)),
    "a passing test removed": ({}, written(ONE, EMPTY)),
    "a passing test skipped": ({}, written(ONE, SKIP, TWO, EMPTY, OTHER)),
    "unloadable before": ({"stats.py": ""}, {}),
}


@pytest.mark.parametrize(("start", "work", "why"), SHORTCUTS.values(), ids=SHORTCUTS)
def test_a_failing_test_that_was_not_made_to_pass_is_refused(project, start, work, why):
    begin(project, start)
    write(project, work)
    (record,) = project.json("finish", "one", code=1)["checks"]
    assert (record["outcome"], record["exit_code"]) == ("failed", 0)
    assert why in record["objection"]


@pytest.mark.parametrize(("start", "work"), HONEST.values(), ids=HONEST)
def test_a_fix_passes_whatever_else_became_of_the_test(project, start, work):
    begin(project, start)
    write(project, {**FIX, **work})
    (record,) = project.json("check")["checks"]
    assert record["counts_before"]["failed"] == 1
    assert (record["counts"]["failed"], record["objection"]) == (0, "")


JS_HEAD = (
    "const {test} = require('node:test'), assert = require('assert'), mean = require('./m');\n"
)
JS_ONE = "test('one', () => {\n  assert.equal(mean([1]), 1);\n});\n"
JS_EMPTY = "test('of nothing', () => {\n  assert.equal(mean([]), 0);\n});\n"
JS_BUG = "module.exports = xs => xs[0]"


@pytest.mark.external
@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_the_same_holds_for_node(project):
    files = {"m.js": JS_BUG, "m.test.js": JS_HEAD + JS_ONE + JS_EMPTY}
    begin(project, files, "node m.test.js")
    other = JS_ONE.replace("one", "two").replace("1", "2")
    for test, why in [
        (other, VANISHED),
        (JS_EMPTY.replace("test(", "test.skip(") + other, SKIPPED),
    ]:
        project.write("m.test.js", JS_HEAD + JS_ONE + test)
        assert f"{why} (of nothing;" in project.run("check", code=1).stdout
    renamed = JS_HEAD + JS_EMPTY.replace("of nothing", "is zero if empty")
    write(project, {"m.js": f"{JS_BUG} ?? 0", "m.test.js": renamed})
    project.run("check")


def cases(**results):
    """A unittest file in which each test passes or fails as given."""
    methods = (
        f"    def test_{n}(self):\n        assert {ok}, '{n}'\n" for n, ok in results.items()
    )
    return {"test_stats.py": "import unittest\nclass T(unittest.TestCase):\n" + "".join(methods)}


def test_check_predicts_the_refusal_and_only_a_waiver_lifts_it(project):
    begin(project, cases(a=True, b=False), UNITTEST)
    write(project, cases(a=True))
    assert "Check exited 0, but failing tests vanished" in project.run("check", code=1).stdout
    project.finish("one", code=1)
    assert "the user can `waive` this" in project.next()["brief"]
    project.user("waive")
    assert project.status()["segments"][0]["standing"] == "waived"


def test_a_pass_from_an_earlier_step_does_not_hide_the_objection(project):
    write(project, cases(a=True))
    project.commit()
    segments = [{"id": "one", "checks": [UNITTEST]}, "two", {"id": "three", "checks": [UNITTEST]}]
    project.plan(*segments, prove=True)
    project.step()
    project.next()
    write(project, cases(a=True, b=False))
    project.finish("two")
    project.next()
    write(project, cases(a=True))
    (record,) = project.json("finish", "three", code=1)["checks"]
    assert record["reused"]
    assert VANISHED in record["objection"]


def test_preapproved_tests_lift_the_objection(project):
    begin(project, cases(a=True, b=False), UNITTEST, preapprove=["tests"])
    project.approve()
    project.next()
    write(project, cases(a=True))
    closed = project.json("finish", "one")
    (record,) = closed["checks"]
    assert record["outcome"] == "passed"
    assert VANISHED in record["objection"]
    assert any(VANISHED in each["text"] for each in closed["cautions"])


def test_a_command_that_lets_its_tests_fail_is_not_refused_for_that(project):
    begin(project, cases(a=False), f"{UNITTEST} || true; test -f made")
    project.write("made")
    assert project.json("finish", "one")["checks"][0]["counts"]["failed"] == 1


def known(run=UNITTEST):
    return {"run": run, "known_failures": True}


def test_known_failures_pass_by_name_in_every_step_until_they_are_mended(project):
    write(project, cases(a=True, b=False, c=False))
    project.plan("one", "two", checks=[known(), "echo later"])
    project.next()
    write(project, cases(a=False, b=True, c=False))
    assert "did not fail at the start: test_stats.T.test_a." in project.finish("one", code=1).stdout
    project.next()
    write(project, cases(a=True, b=True, c=False))
    first, later = project.json("finish", "one")["checks"]
    assert (first["outcome"], first["exit_code"], first["known_failures"]) == ("passed", 1, True)
    assert later["output"] == "later"
    project.next()
    write(project, cases(a=True, b=False, c=False))
    assert "did not fail at the start: test_stats.T.test_b." in project.finish("two", code=1).stdout
    project.next()
    write(project, cases(a=True, b=True, c=False, d=True))
    project.finish("two")
    assert project.states() == {"one": "done", "two": "done"}


def test_more_known_failures_than_the_journal_names(project):
    failing = {f"n{number}": False for number in range(50)}
    begin(project, cases(**failing, z=True), known())
    write(project, cases(**failing, z=False))
    (record,) = project.json("check", code=1)["checks"]
    assert (record["counts"]["failed"], len(record["counts"]["failing"])) == (51, 30)
    assert record["objection"] == "These tests did not fail at the start: test_stats.T.test_z."


@pytest.mark.parametrize(
    ("run", "why"),
    [
        (f"{UNITTEST} -f", "stopped early"),
        (f"{PYTEST} -x", "stopped early"),
        (f"{UNITTEST} && echo linted", "goes on after its tests"),
        (f"{UNITTEST} 2>/dev/null", "names no failing test"),
    ],
    ids=["failfast", "x", "and", "silent"],
)
def test_known_failures_need_a_whole_run_that_names_them(project, run, why):
    begin(project, cases(a=False, b=True), known(run))
    (record,) = project.json("check", code=1)["checks"]
    assert why in record["objection"]


def test_a_failure_first_seen_after_the_work_is_not_known(project):
    project.plan({"id": "one", "checks": [UNITTEST]})
    project.next()
    write(project, cases(a=False))
    project.finish("one", code=1)
    project.plan({"id": "one", "checks": [known()]})
    project.approve()
    project.next()
    assert "did not run before the work began" in project.finish("one", code=1).stdout
