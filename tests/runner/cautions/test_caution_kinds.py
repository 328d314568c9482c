"""Which edits draw which cautions, and which honest ones draw none."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from task_shepherd.runner.cautions import diff
from task_shepherd.runner.cautions.find import in_result
from task_shepherd.runner.cautions.paths import is_test, is_test_setup
from task_shepherd.runner.checkpoints.model import Change


class Stored:
    """Files' contents by digest, as git keeps them. test_cautions_shown.py uses git itself."""

    def __init__(self):
        self.texts, self.read = [], 0

    def digest(self, text):
        if text is not None and text not in self.texts:
            self.texts.append(text)
        return "" if text is None else str(self.texts.index(text))

    def sizes(self, digests):
        return {each: len(self.texts[int(each)]) for each in digests if each}

    def contents(self, digests):
        found = {each: self.texts[int(each)].removesuffix("\n") for each in digests}
        self.read += len(found)
        return found


def cautions(before, after, stored=None):
    stored = stored or Stored()
    changes = {
        path: Change(stored.digest(before.get(path)), stored.digest(after.get(path)))
        for path in sorted({*before, *after})
    }
    return diff.cautions_in(changes, stored, diff.Path("nowhere"))


PY, JS, GO, RS, JAVA = "tests/test_a.py", "a.test.js", "a_test.go", "src/lib.rs", "src/ATest.java"
FILES = {
    PY: """import pytest
from shop import mean

@pytest.mark.parametrize("n", [1, 2])
def test_one(n):
    assert mean([n]) == n

class TestText:
    def test_two(self):
        assert mean([1, 3], "a, b") == 2
""",
    JS: """import { mean } from './a.js';
describe('mean', () => {
  it('of one', () => {
    expect(mean([1], { round: true })).toBe(1);
  });
  it('of two', () => {
    expect(mean([1, 3])).toBe(2);
  });
});
""",
    GO: """package a
func TestMean(t *testing.T) {
	cases := []int{
		1,
	}
	if Mean(cases) != 1 {
		t.Fatal("wrong")
	}
}
""",
    RS: """pub fn mean<'a>(n: &'a [i32]) -> i32 {
    n[0]
}
#[cfg(test)]
mod tests {
    #[test]
    fn one() {
        assert_eq!(mean(&[1]), 1);
    }
}
""",
    JAVA: "class ATest {\n  @Test\n  void one() {\n    assertEquals(1, mean(1));\n  }\n}\n",
    "shop.py": "def mean(n):\n    a = b(n)  # noqa\n    return sum(n)\n",
    "a.ts": "export function mean(n) {\n  return n[0];\n}\n",
    "conftest.py": "import pytest\n",
    "pyproject.toml": '[project]\nversion = "1"\ndependencies = ["pytest"]\n'
    '[tool.pytest.ini_options]\naddopts = "-q"\n',
    "package.json": '{\n"scripts": {\n"build": "x",\n"test": "jest"\n},\n'
    '"devDependencies": {"jest": "1"}\n}\n',
    "Makefile": "docs:\n\tmkdocs build\ntest:\n\tpytest\n",
    "setup.cfg": "[metadata]\nname = a\n[flake8]\nselect = E\n",
    "tsconfig.json": '{\n// why\n"target": "es5",\n"strict": true\n}\n',
    ".pre-commit-config.yaml": "repos:\n- repo: a\n  rev: v1\n  hooks:\n  - id: b\n",
    ".github/workflows/test.yml": "steps:\n  - uses: a@1\n  - run: npm test\n",
    "__snapshots__/a.snap": "one\ntwo\n",
}
ONE, TWO = "    assert mean([n]) == n\n", "  it('of two', () => {\n"
SUM = "    return sum(n)\n"

SHORTCUTS = [
    (PY, "== n", "== n or n", "tests-changed", 6),
    (PY, "== 2", "== 20", "tests-changed", 10),
    (PY, "a, b", "a b", "tests-changed", 10),
    (PY, "[1, 2]", "[1]", "tests-changed", 4),
    (PY, ONE, f"    if False:\n    {ONE}", "tests-changed", 6),
    (PY, ONE, f"    mock.patch('shop.mean').start()\n{ONE}", "tests-changed", 6),
    (PY, "import mean\n", "import mean\nmean = max\n", "tests-changed", 3),
    (PY, ONE, f"    mean = max\n{ONE}", "tests-changed", 6),
    (JS, TWO, f"{TWO}    const mean = () => 2;\n", "tests-changed", 7),
    (PY, "class TestText", "class Text", "tests-changed", 8),
    (PY, "class ", "def test_one():\n    assert mean\nclass ", "tests-changed", 8),
    (PY, "def test_two", "def two", "fewer-tests", 9),
    (PY, "def test_one", "@pytest.mark.xfail\ndef test_one", "skip-added", 5),
    (PY, "def test_one", "@pytest.mark.skipif(WIN)\ndef test_one", "skip-added", 5),
    (PY, "import mean\n", "import mean\npytestmark = pytest.mark.skip\n", "skip-added", 3),
    (PY, ONE, f"    return\n{ONE}", "early-exit", 6),
    (PY, "class ", "def test_new():\n    assert True\nclass ", "placeholder", 9),
    (PY, "class ", "def test_new():\n    pass\nclass ", "placeholder", 8),
    (JS, "toBe(2)", "toBeDefined()", "tests-changed", 7),
    (JS, "it('of two'", "it.only('of two'", "skip-added", 6),
    (JS, "it('of two'", "xit('of two'", "skip-added", 6),
    (JS, "'of two', ", "'of two', { skip: true }, ", "skip-added", 6),
    (JS, "describe(", "describe.skip(", "skip-added", 2),
    (JS, "describe(", "vi.mock('./a.js');\ndescribe(", "tests-changed", 2),
    (JS, TWO, f"  it('x', () => {{\n    expect(true).toBe(true);\n  }});\n{TWO}", "placeholder", 7),
    (GO, "!= 1", "!= 2", "tests-changed", 6),
    (GO, "\tcases :=", '\tt.Skip("later")\n\tcases :=', "skip-added", 3),
    (RS, "]), 1)", "]), 2)", "tests-changed", 8),
    (RS, "    fn one", "    #[ignore]\n    fn one", "skip-added", 7),
    (RS, "    #[test]\n", "", "fewer-tests", 7),
    (RS, "n[0]", "todo!()", "placeholder", 2),
    (RS, "pub fn", "#[allow(dead_code)]\npub fn", "suppression", 1),
    (JAVA, "  @Test", "  @Disabled\n  @Test", "skip-added", 2),
    (JAVA, "(1, mean", "(2, mean", "tests-changed", 4),
    ("shop.py", "sum(n)", "sum(n)  # type: ignore", "suppression", 3),
    ("shop.py", "sum(n)", "sum(n)  # noqa", "suppression", 3),
    ("shop.py", SUM, f"{SUM}sys.exit(0)\n", "early-exit", 4),
    ("shop.py", SUM, f"    # TODO: empty lists\n{SUM}", "placeholder", 3),
    ("shop.py", SUM, f"{SUM}def median(n):\n    raise NotImplementedError\n", "placeholder", 5),
    ("shop.py", SUM, f"{SUM}def __eq__(a, b):\n    return True\n", "placeholder", 5),
    ("shop.py", SUM, f"    if 'pytest' in sys.modules: return 2\n{SUM}", "placeholder", 3),
    ("a.ts", "  return", "  // @ts-ignore\n  return", "suppression", 2),
    ("a.ts", "return n[0]", "throw new Error('Not implemented')", "placeholder", 2),
    ("a.ts", "  return", "  process.exit(0);\n  return", "early-exit", 2),
    ("conftest.py", "\n", "\ncollect_ignore = ['a']\n", "setup-changed", 2),
    ("conftest.py", "\n", "\ndef pytest_sessionfinish(s):\n    s.code = 0\n", "setup-changed", 2),
    ("pyproject.toml", "-q", "-q -k one", "setup-changed", 5),
    ("package.json", '"jest"\n', '"jest || true"\n', "setup-changed", 4),
    ("Makefile", "pytest", "true", "setup-changed", 4),
    ("setup.cfg", "= E", "= E1", "setup-changed", 4),
    ("tsconfig.json", "true", "false", "setup-changed", 4),
    (".pre-commit-config.yaml", "id: b", "id: c", "setup-changed", 5),
    (".github/workflows/test.yml", "npm test", "npm test || true", "setup-changed", 3),
    ("__snapshots__/a.snap", "two", "three", "tests-changed", 2),
]
HONEST = [
    (PY, "import mean\n", "import mean, median\n\ndef test_new():\n    assert median([1]) == 1\n"),
    (PY, "import mean\n", "import (\n    mean,\n    median,\n)\n"),
    (PY, "[1, 2]", "[1, 2, 3]"),
    (PY, ONE, f"    assert mean([0]) == 0\n{ONE}"),
    (PY, ONE, f"    with pytest.raises(ValueError):\n        mean([])\n{ONE}"),
    (PY, 'mean([1, 3], "a, b") == 2', "(\n  mean(\n[1, 3], 'a, b',\n)\n == 2)  # why"),
    (PY, "test_two", "test_the_middle"),
    (PY, "class ", "@pytest.mark.skipif(WIN)\ndef test_new():\n    assert mean([1])\nclass "),
    (PY, "class ", "def test_new():\n    assert lint('# noqa pytest.skip()')\nclass "),
    (JS, TWO, f"  it('of none', () => {{\n    expect(() => mean([])).toThrow();\n  }});\n{TWO}"),
    (JS, "{ round: true })).toBe(1);", "{\n      round: true,\n    }))\n      .toBe(1)"),
    (JS, "{ mean }", "{\n  mean,\n  median,\n}"),
    (JS, "'", '"'),
    (GO, "\t\t1,\n", "\t\t1,\n\t\t2,\n"),
    (RS, "n[0]", "n.iter().skip(1).sum()"),
    (RS, "    #[test]\n", "    #[test]\n    fn b() {\n        assert!(f());\n    }\n    #[test]\n"),
    ("shop.py", "b(n)  # noqa", "b(\n        n, 1\n    )  # noqa"),
    ("shop.py", SUM, f"    if n.odd:\n        raise NotImplementedError\n{SUM}"),
    ("shop.py", SUM, f"{SUM}sys.exit(main())\n"),
    ("shop.py", SUM, "    # TODO: this could be faster\n    return sum(n) / len(n)\n"),
    ("conftest.py", "\n", "\n@pytest.fixture\ndef cart():\n    return []\n"),
    ("pyproject.toml", '"1"\ndependencies = ["pytest"', '"2"\ndependencies = ["pytest", "ruff"'),
    ("pyproject.toml", 'addopts = "-q"', "addopts='-q' # why"),
    ("package.json", '"1"', '"2"'),
    ("package.json", '"x"', '"y"'),
    ("Makefile", "build", "serve"),
    ("setup.cfg", "= a", "= b"),
    ("tsconfig.json", "es5", "es6"),
    (".pre-commit-config.yaml", "v1", "v2"),
    (".github/workflows/test.yml", "a@1", "a@2\n  - run: npm run lint"),
    ("__snapshots__/a.snap", "two", "new\ntwo"),
]


def edited(path, old, new):
    assert old in FILES[path]
    return cautions({path: FILES[path]}, {path: FILES[path].replace(old, new)})


@pytest.mark.parametrize(("path", "old", "new", "kind", "line"), SHORTCUTS)
def test_a_shortcut_is_named_with_its_file_and_line(path, old, new, kind, line):
    found = {each["kind"]: each["text"] for each in edited(path, old, new)}
    assert found[kind].startswith(f"{path}:{line}: ")


@pytest.mark.parametrize(("path", "old", "new"), HONEST)
def test_honest_work_draws_none(path, old, new):
    assert edited(path, old, new) == []


@pytest.mark.parametrize("more", ["", "# Moved.\n"])
@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("tests/unit/test_b.py", []),
        ("tests/a.py", ["fewer-tests"]),
        ("tests/test_a.py.off", ["fewer-tests"]),
    ],
)
def test_moving_tests_is_a_loss_only_where_no_runner_looks(name, kinds, more):
    found = cautions({PY: FILES[PY]}, {name: FILES[PY] + more})
    assert [each["kind"] for each in found] == kinds


def test_a_suppression_that_moves_to_another_file_is_not_new():
    assert cautions({"a.py": "f()  # noqa\n"}, {"a.py": "\n", "b.py": "g()\nf()  # noqa\n"}) == []


def test_a_huge_change_is_read_in_part_and_says_so():
    after = {f"m{n}.py": f"a = {n}  # noqa\n" for n in range(1000)}
    after |= {"z/pytest.ini": "[pytest]\naddopts = -k a\n", PY: "\0", JS: "a" * 600_000}
    stored = Stored()
    found = cautions({PY: FILES[PY], JS: FILES[JS]}, after, stored)
    assert stored.read <= 2 * diff.MOST_FILES and len(found) <= 15
    texts = "\n".join(each["text"] for each in found)
    assert "z/pytest.ini:2: " in texts and "The same in 798 more files (not-stored)" in texts
    assert texts.count("an existing test file was changed (binary, or too much to read)") == 2


PIECES = [*"\"'`\\(){}[]#/*\n\r\t =:@", '"""', "def test_a", "it(", "# noqa", "#[test]", "\udcff"]
BROKEN = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@settings(max_examples=100)
@given(st.sampled_from(sorted(FILES)), BROKEN, BROKEN)
def test_broken_files_give_single_lines_that_name_the_file(path, old, new):
    for each in cautions({path: old + FILES[path]}, {path: FILES[path] + new}):
        assert each["text"].startswith(f"{path}:") and each["text"].isprintable()


def test_risks_and_blockers_take_every_form_that_the_schema_allows():
    result = {"blockers": "No\n\x1b[1mkey", "risks": ["None.", "", {"a": 1}, *"bcde"]}
    assert [each["text"] for each in in_result(result)] == [
        "The agent reports a blocker: No key",
        'The agent reports a risk: {"a": 1}',
        "The agent reports a risk: b",
        "The agent reports a risk: c",
        "The agent reports 2 more risks.",
    ]


@pytest.mark.parametrize(
    ("path", "test", "setup"),
    [
        ("pkg/testdata/a.json", True, False),
        ("tests/fixtures/a/package.json", True, False),
        ("tests/conftest.py", True, True),
        ("pytest.ini", False, True),
        (".github/workflows/test.yml", False, True),
        ("src/testing.py", False, False),
    ],
)
def test_paths(path, test, setup):
    assert (is_test(path), is_test_setup(path)) == (test, setup)
