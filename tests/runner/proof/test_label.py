"""What is called proven, and how many runs of the check it costs."""

import shutil

import pytest

from proof_support import BUG, FIX, PYTEST, TEST, Counter, begin, close, edit
from task_shepherd.runner.checkpoints.model import Change
from task_shepherd.runner.proof import stubs
from task_shepherd.runner.proof.parts import split
from task_shepherd.runner.proof.stubs import stubbed
from task_support import bug

SUITE = "for each in tests/*.sh; do . $each; done"
GREEN = {"price": "190", "tests/a.sh": "test -f price"}
WANTS_180 = "grep -q 180 price"
RED = {**GREEN, "tests/a.sh": WANTS_180}


@pytest.mark.parametrize(
    ("start", "change", "label", "runs"),
    [
        (RED, {"price": "180"}, "proven", 2),
        (GREEN, {"price": "180", "tests/b.sh": WANTS_180}, "proven", 4),
        (GREEN, {"price": "180"}, "unproven", 2),
        (GREEN, {"price": "180", "tests/b.sh": "true"}, "unproven", 3),
        (RED, {"price": "191", "tests/a.sh": "true"}, "unproven", 3),
        (RED, {"tests/a.sh": "true"}, "unproven", 2),
        (GREEN, {}, "unproven", 1),
    ],
)
def test_the_label_and_its_cost(project, tmp_path, start, change, label, runs):
    counter = Counter(tmp_path)
    found, _ = close(project, begin(project, start, counter.of(SUITE)), change)
    assert (found, counter.runs) == (label, runs)


def test_without_prove_the_check_runs_once(project, tmp_path):
    counter = Counter(tmp_path)
    ticket = begin(project, RED, counter.of(SUITE), prove=False)
    assert (close(project, ticket, {"price": "180"})[0], counter.runs) == ("unknown", 1)


def test_the_script_that_a_check_runs_is_not_the_code(project):
    ticket = begin(project, {"verify.sh": "exit 1", "price": "190"}, "sh verify.sh")
    assert close(project, ticket, {"verify.sh": "exit 0", "price": "191"})[0] == "unproven"


def test_a_copy_that_fails_either_way_proves_nothing(project):
    ticket = begin(project, GREEN, f"test -d .git; {SUITE}")
    label, reason = close(project, ticket, {"price": "180", "tests/b.sh": "true"})
    assert label == "unknown" and "even with the change" in reason


def test_installing_a_dependency_does_not_prove_a_change(project):
    ticket = begin(project, {**GREEN, ".gitignore": "deps/"}, "cat deps/tool")
    assert close(project, ticket, {"deps/tool": "", "price": "191"})[0] == "unproven"


def test_a_check_that_no_longer_reports_its_tests_proves_nothing(project):
    tests = f"{TEST}\ndef test_other():\n    assert price()\n"
    ticket = begin(project, {"shop.py": BUG, "test_shop.py": tests}, PYTEST)
    label, reason = close(project, ticket, {"shop.py": "import os\nos._exit(0)\n"})
    assert label == "unknown" and "counted its tests before" in reason


def test_a_waived_check_proves_nothing(project):
    close(project, begin(project, RED, SUITE), {"price": "191"}, code=1)
    project.user("waive")
    assert project.events("ticket_closed")[-1]["proof"]["label"] == "unknown"


def test_the_copy_has_ignored_files_and_writes_to_none_of_the_users(project):
    files = {**GREEN, ".gitignore": ".env\nout/", ".env": "", "out/built": ""}
    ticket = begin(project, files, f"test -f .env; pwd -P > out/built; {SUITE}")
    edit(project.root, {"price": "180"})
    written = (project.root / "price").stat().st_ctime_ns
    assert close(project, ticket, {"tests/b.sh": WANTS_180})[0] == "proven"
    assert (project.root / "out/built").read_text().strip() == str(project.root)
    assert (project.root / "price").stat().st_ctime_ns == written


@pytest.mark.parametrize(("tests", "label"), [({}, "proven"), ({"tests/b.sh": ":"}, "unknown")])
def test_without_git_only_the_start_can_prove(folder, tests, label):
    assert (
        close(folder, begin(folder, RED, SUITE, workdir="../.."), {"price": "180", **tests})[0]
        == label
    )


def test_a_reviews_fix_is_proven_too_and_no_start_is_checked_twice(task, tmp_path):
    counter = Counter(tmp_path)
    edit(task.root, GREEN)
    task.commit()
    task.git("push", "-q")
    task.up_to_review({"id": "verify", "kind": "verify"}, checks=counter.of(SUITE), prove=True)
    assert counter.runs == 2
    task.round(1, bug(), files={"price": "180", "tests/b.sh": WANTS_180})
    assert task.events("ticket_closed")[-1]["proof"]["label"] == "proven"
    assert counter.runs == 5
    task.find()
    task.verify()
    assert counter.runs == 5


@pytest.mark.process
@pytest.mark.parametrize(
    ("module", "keys"), [("shop.py", {}), ("src/shop/__init__.py", {"worktree": {}})]
)
def test_a_fix_with_a_new_test_is_proven_on_pytest(project, module, keys):
    files = {module: BUG, "pytest.ini": "[pytest]\npythonpath = src\n"}
    ticket = begin(project, {**files, "tests/test_a.py": "def test_a(): pass\n"}, PYTEST, **keys)
    assert close(project, ticket, {module: FIX, "tests/test_b.py": TEST})[0] == "proven"


@pytest.mark.process
@pytest.mark.parametrize(("asserts", "label"), [("refund() == 5", "proven"), ("refund", "unknown")])
def test_a_test_must_need_a_new_function_to_work_and_not_just_to_exist(project, asserts, label):
    ticket = begin(project, {"shop.py": BUG, "tests/a.py": ""}, "python3 -m tests.a")
    change = {
        "shop.py": f"{BUG}def refund():\n    return 5\n",
        "tests/a.py": f"from shop import refund\nassert {asserts}\n",
    }
    assert close(project, ticket, change)[0] == label


@pytest.mark.external
@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_a_copy_of_a_node_workspace_has_its_dependencies_and_its_own_packages(project):
    files = {
        "packages/shop/index.js": "exports.price = () => 190",
        "node_modules/wanted/index.js": "module.exports = 180",
        "test/a.test.js": "require('node:test')('a', () => {})",
    }
    (project.root / "node_modules/@acme").mkdir(parents=True)
    (project.root / "node_modules/@acme/shop").symlink_to("../../packages/shop")
    ticket = begin(project, {**files, ".gitignore": "node_modules"}, "node --test")
    test = "require('assert').equal(require('@acme/shop').price(), require('wanted'))"
    change = {
        "packages/shop/index.js": "exports.price = () => 180",
        "test/a.test.js": f"require('node:test')('a', () => {test})",
    }
    assert close(project, ticket, change)[0] == "proven"


def rust(code, expected):
    test = f"    #[test]\n    fn a() {{\n        assert_eq!(f(), {expected});\n    }}\n"
    return f"fn f() -> u8 {{ {code} }}\n#[cfg(test)]\nmod tests {{\n{test}}}\n"


def parts_of(path, old, new, command="true"):
    return split({path: Change(old, new)}, [command], ".", str)


def test_inline_tests_are_told_from_the_code_around_them():
    assert not parts_of("lib.rs", rust(1, 2), rust(2, 2)).tests
    assert not parts_of("lib.rs", rust(1, 2), rust(1, 1)).code
    both = parts_of("lib.rs", rust(1, 1), rust(2, 2))
    assert both.spliced["lib.rs"].split() == rust(1, 2).split()
    assert not both.tangled


@pytest.mark.parametrize(
    ("path", "text"),
    [("a.py", ">>> f()\n{}\n"), ("a.rs", "#[test]\nfn a() {{\n    assert!(f() == {});\n}}\n")],
)
def test_an_edited_test_that_cannot_be_cut_out_is_noticed(path, text):
    assert parts_of(path, text.format(1), text.format(2), "pytest --doctest-modules").tangled


def test_only_new_script_functions_are_stubbed():
    old = "function a(x) { if (x) { return 1 } }\n"
    new = f"{old}export function b(x) {{ return 2 }}\nexports.c = (x) => 3\n"
    assert stubs.stubbed("a.js", old, new) == (
        f"{old}export function b(x) {{ return; return 2 }}\nexports.c = (x) =>  undefined && 3\n"
    )
    assert stubs.lacked_name("TypeError: b is not a function", {"a.js": (old, new)}) == "b"
    assert not stubs.lacked_name("TypeError: x is not a function", {"a.js": ("x", "x // not a")})


def test_a_file_that_is_only_parsed_by_a_check_is_still_code(project):
    project.write("app.sh", "echo old\n")
    project.commit()
    project.plan({"id": "a", "checks": ["grep -q new app.sh", "bash -n app.sh"]}, prove=True)
    assert project.json("validate")["warnings"] == []
    project.next()
    project.write("app.sh", "echo new\n")
    assert project.json("finish", "a")["proof"] == "proven"


@pytest.mark.parametrize("indent", ["  ", "\t"])
def test_a_new_method_is_stubbed_however_it_is_indented(indent):
    new = f"class A {{\n{indent}static concat(a, b) {{\n{indent * 2}return a + b;\n{indent}}}\n}}\n"
    assert "concat(a, b) { return;" in stubbed("a.js", "class A {}\n", new)
