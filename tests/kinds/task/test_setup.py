import os
import shutil
import sys

import pytest

from task_shepherd.shortcuts.conventions import usual
from task_support import IMPLEMENT

VENV = f"{sys.executable} -m venv --without-pip .venv"
PIP = ".venv/bin/python -m pip install"
PACKAGE = '[project]\nname = "app"\n[build-system]\nrequires = ["flit"]\n'
TESTS = '[project.optional-dependencies]\ntest = ["pytest"]\ndocs = ["sphinx"]\n'
GROUPS = '[dependency-groups]\ndev = ["ruff"]\ntests = ["pytest"]\n'
NODE = '{"dependencies": {"a": "1"}, "packageManager": "%s"}'


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """A folder on PATH, for installers that only count their runs."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")

    def add(name, script=""):
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)

    return add


@pytest.mark.parametrize(
    ("files", "last"),
    [
        (
            {"pyproject.toml": PACKAGE + TESTS + GROUPS, "uv.lock": ""},
            "uv sync --frozen --extra test --group tests",
        ),
        ({"pyproject.toml": PACKAGE, "uv.lock": "", ".gitignore": "uv.lock"}, "uv sync"),
        ({"pyproject.toml": "[tool.poetry.group.test]\noptional = true"}, "install --with test"),
        ({"pyproject.toml": PACKAGE + TESTS}, f"{PIP} -e '.[test]'"),
        ({"pyproject.toml": PACKAGE + GROUPS}, f"{PIP} -e . --group dev --group tests"),
        ({"setup.py": "setup(extras_require={'dev': []})"}, f"{PIP} -e '.[dev]'"),
        (
            {"requirements.txt": "a", "requirements-docs.txt": "b", "test_a.py": ""},
            f"{PIP} -r requirements.txt pytest",
        ),
        ({"environment.yml": "dependencies: [python]"}, "-p ./.venv -f environment.yml"),
        ({"package.json": NODE % "yarn@4.1.0", "yarn.lock": ""}, "yarn install --immutable"),
        ({"package.json": NODE % "pnpm@9.0.0"}, "pnpm install --no-lockfile"),
        (
            {"package.json": NODE % "", "package-lock.json": "", ".gitignore": "*-lock.json"},
            "npm install --no-package-lock",
        ),
    ],
)
def test_the_proposed_install_follows_the_projects_files(project, programs, files, last):
    programs("conda"), programs("uv")
    for name, text in files.items():
        project.write(name, text)
    assert usual(project.root).setup[-1].endswith(last)


@pytest.mark.parametrize(
    ("package", "builds"),
    [
        ('{"exports": {"import": {"default": "./dist/esm/index.js"}}}', True),
        ('{"main": "dist/index.js"}', True),
        ('{"main": "src/index.js", "files": ["dist/"]}', False),
    ],
)
def test_a_workspace_that_imports_its_built_files_is_built(project, package, builds):
    project.write("package.json", '{"workspaces": ["packages/*"], "scripts": {"build": "tsc"}}')
    project.write("packages/core/package.json", package)
    project.write(".gitignore", "dist\n")
    project.commit()
    project.write("packages/core/dist/index.js")
    assert usual(project.root).setup[1:] == (["npm run build"] if builds else [])
    project.write("package.json", '{"scripts": {"build": "tsc", "prepare": "npm run build"}}')
    assert usual(project.root).setup == []


@pytest.fixture
def no_installers(tmp_path, monkeypatch):
    (tmp_path / "few").mkdir()
    for name in ("git", "sh"):
        (tmp_path / "few" / name).symlink_to(shutil.which(name))
    (tmp_path / "few" / "python3").symlink_to(sys.executable)
    monkeypatch.setenv("PATH", str(tmp_path / "few"))


def test_without_uv_a_package_is_installed_by_pip(project, no_installers):
    project.write("pyproject.toml", PACKAGE + GROUPS), project.write("uv.lock", "")
    found = usual(project.root)
    assert found.setup[-1] == f"{PIP} -e . --group dev --group tests"
    assert (found.test, found.setup_warnings()) == ("python3 -m pytest", [])


@pytest.mark.parametrize(
    ("name", "text", "program"),
    [
        ("uv.lock", "", "uv"),
        ("poetry.lock", "", "poetry"),
        ("package.json", NODE % "pnpm@9.0.0", "pnpm"),
        ("package.json", NODE % "yarn@4.1.0", "yarn"),
    ],
)
def test_new_says_that_an_installer_is_missing(task, no_installers, name, text, program):
    task.write(name, text)
    said = task.run("new", task.name, "--task", "Greet.", "--check", "true").stdout
    assert f"`{program}` is not on PATH" in said


def test_what_was_installed_by_hand_is_proposed_without_what_it_brought_along(project):
    project.write("env/pyvenv.cfg", "version = 3.99.1\n")
    for name, more in {"black": "Requires-Dist: click\n", "click": "", "pip": ""}.items():
        folder = f"env/lib/python3.99/site-packages/{name}-1.0.dist-info"
        project.write(f"{folder}/METADATA", f"Name: {name}\nVersion: 1.0\n{more}")
        project.write(f"{folder}/REQUESTED", "")
    assert usual(project.root).setup == ["python3 -m venv .venv", f"{PIP} black==1.0"]


def test_checks_and_later_setup_use_the_worktrees_own_environment(task, tmp_path, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path))
    own = 'test "$(command -v python)" = "$PWD/.venv/bin/python" -a "$VIRTUAL_ENV" = "$PWD/.venv"'
    task.plan(IMPLEMENT, checks=[own], worktree={"setup": [VENV, own]})
    assert "Setting up the worktree (2 of 2)" in task.run("next", task.name).stderr
    assert ".venv/bin" in task.implement()["brief"]
    assert task.git("diff", "--name-only", "main", task.branch) == "greeting.txt"
    assert "Set-up took" in task.run("status", task.name).stdout


def test_an_environment_that_the_branch_holds_is_not_used(task):
    task.write("tools/pyvenv.cfg")
    task.commit()
    task.plan(IMPLEMENT, checks=['! echo "$PATH" | grep "$PWD"'], worktree={"base": "main"})
    task.begin("implement")


def test_dependencies_are_installed_again_only_when_their_files_change(task, programs, tmp_path):
    runs = tmp_path / "runs"
    programs("npm", f"cat package.json >> {runs}; ! grep broken package.json")
    task.write("package.json", "one\n")
    task.commit()
    setup = ["npm ci", f"echo other >> {runs}"]
    task.plan(IMPLEMENT, checks=["test ! -e bad"], worktree={"base": "main", "setup": setup})
    task.implement({"bad": ""}, code=1)
    assert runs.read_text().split() == ["one", "other"]
    task.implement({"bad": None, "package.json": "broken\n"}, code=1)
    assert "the dependencies have changed, and `npm ci` failed" in task.said
    task.implement({"package.json": "two\n"})
    assert runs.read_text().split() == ["one", "other", "broken", "two"]


def test_an_edit_of_setup_repeats_no_install_that_still_holds(task, programs, tmp_path):
    runs = tmp_path / "runs"
    programs("npm", f"mkdir -p node_modules/.bin; echo install >> {runs}")

    def set_up(*commands):
        task.plan(IMPLEMENT, worktree={"base": "main", "setup": [*commands]})
        if task.journal.exists():
            task.approve()
        task.begin()
        return runs.read_text().split()

    assert set_up("npm ci") == ["install"]
    assert set_up("npm ci", f"echo build >> {runs}") == ["install", "build"]
    (task.workdir / "node_modules/.bin").rmdir()
    assert set_up("npm ci", "true")[2:] == ["install"]
    assert set_up("echo a registry", "npm ci")[3:] == ["install"]


@pytest.mark.parametrize("looks_first", [True, False])
def test_an_approved_edit_is_applied_in_the_middle_of_a_step(task, looks_first):
    task.write(".gitignore", ".env\nready\n")
    task.commit()
    task.write(".env", "secret")
    keys = {"checks": ["test ! -e greeting.txt || test -s ready"]}
    task.plan(IMPLEMENT, worktree={"base": "main"}, **keys)
    ticket = task.begin()["ticket"]
    task.edit({"greeting.txt": "hello\n"})
    edited = {"base": "main", "copy": [".env"], "setup": ["cat .env >> ready"]}
    task.plan(IMPLEMENT, worktree=edited, **keys)
    task.approve()
    if looks_first:
        assert task.begin()["ticket"] == ticket
        assert (task.workdir / "ready").exists()
    task.save({})
    task.finish(ticket)
    assert task.next()["outcome"] == "passed"
    assert (task.workdir / "ready").read_text() == "secret"


def test_an_agents_new_file_is_not_taken_for_one_that_setup_made(task):
    task.plan(IMPLEMENT, worktree={})
    ticket = task.begin()["ticket"]
    task.save({"greeting.txt": "hello\n"})
    task.edit({"forgotten.txt": "mine\n"})
    task.plan(IMPLEMENT, worktree={"setup": ["true"]})
    task.approve()
    task.begin()
    assert "forgotten.txt" in task.finish(ticket, code=1).stdout
