"""The runner's files trouble no tool that reads the whole project."""

import shutil

import pytest

from harness import Project

pytestmark = pytest.mark.external


def test_prettier_checks_the_work_and_not_the_plan(project):
    if not shutil.which("prettier"):
        pytest.skip("needs prettier: run .ci/install/test-runners.sh")
    project.write(".prettierrc.json", '{ "tabWidth": 4 }\n')
    project.commit("Indent by four")
    project.run("do", "Add a list.", "--check", "prettier --check .")
    (plan,) = (project.root / ".shepherd/plans").glob("*/shepherd.yaml")
    project = Project(project.root, plan.parent.name)
    project.write("list.js", "const list=[1,2]\n")
    refused = project.finish(project.next()["ticket"], code=1).stdout
    assert [each for each in refused.splitlines() if "[warn]" in each and ".shepherd" in each] == []
    assert "list.js" in refused
    project.write("list.js", "const list = [1, 2];\n")
    project.finish(project.next()["ticket"])
