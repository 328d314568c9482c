import os
import sys
from pathlib import Path

import pytest

from task_shepherd.errors import BadInput
from task_shepherd.plan.create import create_plan
from task_shepherd.plan.lint import verdict_on
from task_shepherd.shortcuts.choices import Choices
from task_shepherd.shortcuts.new import Task
from task_shepherd.shortcuts.templates.make import new_from_template

pytestmark = pytest.mark.long


def create_starter(name, template="starter"):
    return new_from_template(name, template, Task(), {}, Choices(prove=True)).path


@pytest.fixture(autouse=True)
def in_project(project, monkeypatch):
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")


@pytest.mark.parametrize("template", ["starter", "bug-fix", "feature", "parallel-refactor"])
def test_a_template_draws_no_warning(template):
    assert verdict_on(create_starter("demo", template)).remarks == []


def test_the_starter_runs_to_its_end(project):
    create_starter("demo")
    assert project.git("status", "--porcelain") == ""
    assert project.step(code=1) == "draft@1"
    project.write("OVERVIEW.md")
    assert [project.step(), project.step()] == ["draft@2", "proofread@1"]
    assert project.next()["outcome"] == "passed"


def test_the_bug_fix_needs_a_test_that_fails_and_then_passes_untouched(project):
    project.write("conftest.py", "")
    project.write("half.py", "def half(n):\n    return n // 2\n")
    project.commit()
    create_starter("demo", "bug-fix")
    test = "from half import half\ndef test_odd():\n    assert half(3) == {}\n"

    project.write("tests/test_regression.py", test.format(1))
    assert project.step(code=1) == "reproduce@1"
    project.write("tests/test_regression.py", test.format(1.5))
    assert project.step() == "reproduce@2"

    project.next()
    project.write("tests/test_regression.py", test.format(1))
    assert project.step(code=1) == "fix@1"
    project.write("tests/test_regression.py", test.format(1.5))
    project.write("half.py", "def half(n):\n    return n / 2\n")
    assert [project.step(), project.step()] == ["fix@2", "neighbours@1"]
    assert project.next()["outcome"] == "passed"


def test_the_feature_goes_from_an_approved_specification_to_a_review(project):
    project.write("conftest.py", "")
    project.commit()
    create_starter("demo", "feature")
    project.next()
    project.write("docs/feature.md", "half(3) is 1.5.\n")
    project.finish("specify")
    assert project.approve()["reason"] == "gate"

    project.write("tests/test_feature.py", "def test_half():\n    pass\n")
    assert project.step(code=1) == "tests@1"
    test = "def test_half():\n    from half import half\n    assert half(3) == 1.5\n"
    project.write("tests/test_feature.py", test)
    assert [project.step(), project.step(code=1)] == ["tests@2", "build@1"]

    project.write("half.py", "def half(n):\n    return n / 2\n")
    assert [project.step(), project.step(result={"findings": []})] == ["build@2", "review.1.find@1"]
    assert project.next()["outcome"] == "passed"


def test_the_parallel_refactor_merges_both_packages(project):
    for package in ("core", "web", "jobs"):
        project.write(f"src/{package}/a.py", "old_api = 1\n")
    project.write("tests/test_a.py", "def test_sum():\n    assert 1 + 1 == 2\n")
    project.commit()
    create_starter("demo", "parallel-refactor")
    agent = """case $SHEPHERD_TICKET in
        add-new@1) echo 'new_api = 1' >> src/core/a.py ;;
        move-web@1) echo 'new_api = 1' > src/web/a.py ;;
        move-jobs@1) echo 'new_api = 1' > src/jobs/a.py ;;
        remove-old@1) echo 'new_api = 1' > src/core/a.py ;;
        review.*) echo '{"status": "done", "result": {"findings": []}}'; exit ;;
    esac; echo '{"status": "done"}'"""
    project.run("run", "demo", "--jobs", "2", "--agent-cmd", agent)
    assert project.next()["outcome"] == "passed"


def test_an_invalid_plan_leaves_nothing_and_an_existing_one_is_kept(project):
    plan = {"segments": [{"id": "a", "instructions_file": "a.md"}]}
    with pytest.raises(BadInput, match=r"no file `a\.md`"):
        create_plan("demo", plan)
    assert not project.plan_dir.exists()
    create_plan("demo", plan, {"a.md": "Mine."})
    with pytest.raises(BadInput, match="exists"):
        create_starter("demo")
    assert "Mine." in project.next()["brief"]
