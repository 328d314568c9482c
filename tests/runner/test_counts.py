"""Counts are read from what the real test runners print."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import CHECKOUT
from task_shepherd.engine.counts import describe
from task_shepherd.runner.proof.counts import reading

TOOLS = CHECKOUT / ".tools" / "bin"


@pytest.fixture
def run(folder, real_home):
    """Writes files, runs a command, and gives (passed, failed, skipped, names, complete)."""
    path = os.pathsep.join([str(Path(sys.executable).parent), str(TOOLS), os.environ["PATH"]])
    env = {
        **os.environ,
        "PATH": path,
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(real_home / ".rustup")),
        # Building go's standard library takes far longer than the tests.
        "GOCACHE": str(TOOLS.resolve().parent / "go-cache"),
        "GOTOOLCHAIN": "local",
        "GOPROXY": "off",
    }

    def run(command, files=(), report=None):
        if not shutil.which(command.split()[0], path=path):
            pytest.skip(f"needs {command.split()[0]}: run .ci/install/test-runners.sh")
        for name in files:
            folder.write(name, files[name])
        log = folder.root.with_name("log")
        with log.open("wb") as out:
            subprocess.run(
                ["bash", "-c", command], cwd=folder.root, env=env, stdout=out, stderr=out
            )
        print(log.read_text())
        found = reading.of_run(log, report and folder.root / report, folder.root)
        return found and (*found[:3], sorted(found.failing), found.complete)

    return run


PYTEST = {
    "test_a.py": """import pytest
def test_adds(): pass
@pytest.mark.parametrize("text", ["a - b", "c"])
def test_cases(text): assert text == "c", "not [c] - sorry"
class TestDeep:
    def test_fails(self): print("FAILED on purpose"); assert 0
@pytest.fixture
def untidy(): yield; raise OSError
def test_teardown(untidy): pass
@pytest.mark.skip
def test_later(): pass
@pytest.mark.xfail
def test_expected(): assert 0
def test_deselected(): pass
"""
}
FAILING = ["TestDeep::test_fails", "test_cases[a - b]", "test_teardown"]
PYTEST_RUN = (2, 3, 2, [f"test_a.py::{name}" for name in FAILING], True)


@pytest.mark.external
@pytest.mark.parametrize("options", ["", "-q", "-qq", "-v --color=yes", "-q -p xdist.plugin -n1"])
def test_pytest(run, options):
    assert run(f"pytest {options} -k 'not deselected'", PYTEST) == PYTEST_RUN


@pytest.mark.external
def test_pytest_that_stops_early_or_finds_nothing(run):
    assert run("pytest -q") == (0, 0, 0, [], True)
    assert run("pytest -qx", PYTEST) == (1, 1, 0, ["test_a.py::test_cases[a - b]"], False)
    broken = {"test_b.py": "import nothing_of_that_name"}
    assert run("pytest -q; pytest -qq", broken) == (0, 2, 0, ["test_b.py"] * 2, False)


@pytest.mark.external
def test_a_junit_report_comes_before_the_output(run):
    command = "pytest -q -k 'not deselected and not teardown' --junitxml=out.xml >/dev/null"
    names = ["test_a.TestDeep::test_fails", "test_a::test_cases[a - b]"]
    assert run(command, PYTEST, "out.xml") == (2, 2, 2, names, True)
    assert run("echo '<html/>' >out.xml", report="out.xml") is None
    assert run("echo '<testsuite' >out.xml", report="out.xml") is None


@pytest.mark.external
def test_unittest_and_several_runs_in_one_command(run):
    source = """import unittest
class T(unittest.TestCase):
    def test_adds(self): pass
    def test_raises(self): raise OSError
    def test_cases(self):
        for n in 1, 2:
            with self.subTest(n=n): self.fail()
    @unittest.skip("later")
    def test_later(self): pass
    @unittest.expectedFailure
    def test_expected(self): self.fail()
"""
    names = ["test_u.T.test_cases", "test_u.T.test_raises"]
    assert run("python -m unittest -v", {"test_u.py": source}) == (1, 2, 2, names, True)
    both = "python -m unittest; pytest -qq -k adds; pytest -qq -k adds"
    assert run(both) == (3, 2, 2, names, True)


SUITE = """describe("sums", () => {
  it("adds", () => {});
  it.skip("later", () => {});
  describe("deep", () => { it("b # c", () => { throw new Error("no") }) });
});
it("top", () => { throw new Error("no") });
"""
IN_SUITE = ["sums > deep > b # c", "top"]
UNLOADABLE = {"b.test.js": "require('nothing-of-that-name')", "package.json": "{}"}


@pytest.mark.external
@pytest.mark.parametrize("reporter", ["tap", "spec"])
def test_node(run, reporter):
    command = f"node --test --test-reporter={reporter}"
    assert run(command) == (0, 0, 0, [], True)
    files = {"a.test.js": f"const {{describe, it}} = require('node:test');\n{SUITE}", **UNLOADABLE}
    names = sorted(["b.test.js", *IN_SUITE] * 2)
    assert run(f"{command}; {command}", files) == (2, 6, 2, names, True)


@pytest.mark.external
@pytest.mark.parametrize(
    ("command", "bail"), [("vitest run --globals", "--bail=1"), ("jest -i --colors", "--bail")]
)
def test_vitest_and_jest(run, command, bail):
    names = [*(f"a.test.js > {name}" for name in IN_SUITE), "b.test.js"]
    assert run(command, {"a.test.js": SUITE, **UNLOADABLE}) == (1, 3, 1, names, True)
    assert run(f"{command} {bail}")[-1] is False
    assert run(f"{command} nothing --passWithNoTests") == (0, 0, 0, [], True)


@pytest.mark.external
def test_mocha_in_npm_workspaces(run):
    files = {"package.json": '{"workspaces": ["a", "b"]}', ".npmrc": "update-notifier=false"}
    for name in "ab":
        files[f"{name}/package.json"] = f'{{"name": "{name}", "scripts": {{"test": "mocha -c"}}}}'
        files[f"{name}/test/a.js"] = SUITE
    assert run("mocha a/test -g nothing", files) == (0, 0, 0, [], True)
    assert run("npm test --workspaces") == (2, 4, 2, sorted(IN_SUITE * 2), True)


@pytest.mark.external
def test_cargo(run):
    files = {
        "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n'
        "[lib]\ndoctest = false\n",
        "src/lib.rs": '#[test] fn adds() {}\n#[test] fn fails() { println!("    x"); panic!() }\n'
        "#[test] #[ignore] fn later() {}\n",
        "tests/more.rs": "#[test] fn more() {}\n",
    }
    assert run("cargo test --offline", files) == (1, 1, 1, ["fails"], False)
    assert run("cargo test --offline -q --no-fail-fast") == (2, 1, 1, ["fails"], True)
    assert run("cargo test --offline nothing") == (0, 0, 0, [], True)


@pytest.mark.external
def test_go_counts_passes_only_where_it_shows_them(run):
    source = """package a
import "testing"
func TestAdds(t *testing.T) {}
func TestLater(t *testing.T) { t.Skip() }
func TestCases(t *testing.T) {
    t.Run("good", func(t *testing.T) {})
    t.Run("bad", func(t *testing.T) { t.Fail() })
}
"""
    files = {"go.mod": "module a\ngo 1.21\n", "a_test.go": source, "b/b.go": "package b\n"}
    go = "go test -vet=off ./..."
    assert run(f"{go} -v", files) == (2, 1, 1, ["a: TestCases/bad"], True)
    assert run(go) == (0, 1, 0, ["a: TestCases/bad"], True)
    assert run(f"{go} -run Adds") is None
    assert run(f"{go} -run Nothing") == (0, 0, 0, [], True)
    assert run(go, {"a_test.go": f"{source}var _ = nothing\n"}) == (0, 1, 0, ["a"], False)


@pytest.mark.parametrize(
    "output", ["", "All checks passed!", "3 passed", "Built in 0.3s", "ok", "copying [100%]"]
)
def test_other_output_gives_no_counts(output):
    assert reading.of_output(output) is None


SCRAPS = [
    *("=== short test summary info ===", "FAILED a::b[", "1 failed in 0.1s", ".F [100%]"),
    *("___ ERROR at teardown of a ___", "Ran 0 tests in 0.1s", "FAILED (errors=2)", "FAIL: a (b)"),
    *("# tests 1", "# todo 0", "not ok 1 - a", " Test Files  1 failed", "      Tests  (3)"),
    *(
        "Test Suites: ",
        "Tests: 1 failed",
        "  1 passing (1ms)",
        "  2 failing",
        "  1) a",
        "failures:",
    ),
    *("test result: ok. 1 passed; ", "--- FAIL: T/a (0.00s)", "FAIL\ta\t0.1s"),
]


@settings(max_examples=100)
@given(st.lists(st.sampled_from(SCRAPS), max_size=20))
def test_scraps_of_output_never_give_a_negative_count(lines):
    found = reading.of_output("\n".join(lines))
    assert found is None or min(found[:3]) >= 0


def test_counts_in_words():
    def counts(passed, failed=0, skipped=0):
        return {"passed": passed, "failed": failed, "skipped": skipped, "failing": []}

    assert describe(counts(2, 1), counts(3)) == "2 passed, 1 failed → 3 passed"
    assert describe(counts(2, 0, 1), counts(0)) == "2 passed, 1 skipped → no tests"
    assert describe(None, counts(3)) == describe(counts(3), counts(3)) == "3 passed"
    assert describe(counts(3), None) == ""
