"""Each way of getting Task Shepherd, from a fresh clone. These tests use the package index."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from harness import CHECKOUT, UV, Project

pytestmark = pytest.mark.packaging

LAUNCHERS = ["next_step.py", "finish_step.py", "wait_step.py", "list_plans.py"]
needs_uv = pytest.mark.skipif(not UV.exists(), reason="uv is missing: install the dev extra")


@pytest.fixture
def clone(tmp_path):
    """The working tree as a user would clone it, under a name with a space."""
    fresh = Project(tmp_path / "task shepherd")
    for name in Project(CHECKOUT).git("ls-files", "-coz", "--exclude-standard").split("\0"):
        if (CHECKOUT / name).is_file():
            (fresh.root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, fresh.root / name)
    fresh.git("init", "-q")
    fresh.commit()
    return fresh


@pytest.fixture
def env(tmp_path, real_home):
    """The machine's settings for pip and uv, with all that they write kept out of its home."""
    return {
        **{name: value for name, value in os.environ.items() if name != "VIRTUAL_ENV"},
        "HOME": str(real_home),
        "XDG_CACHE_HOME": str(CHECKOUT / ".tools" / "cache"),
        "XDG_STATE_HOME": str(tmp_path / "state"),
        "PIP_COMPILE": "false",
        "OPENBLAS_NUM_THREADS": "1",
        "UV": str(UV),
        "UV_TOOL_DIR": str(tmp_path / "tools"),
        "UV_TOOL_BIN_DIR": str(tmp_path / "bin"),
        "UV_PYTHON": os.path.realpath(sys.executable),
    }


@pytest.fixture
def run(env):
    def output_of(*command, cwd, code=0):
        done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, encoding="utf-8")
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr

    return output_of


def pasted(brief):
    return next(line.strip() for line in brief.splitlines() if " finish " in line).strip("`")


def test_the_launcher_needs_only_python(clone, project, env, run, tmp_path):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    readme = ["bin/shepherd", "next", "selftest"]
    racing = [subprocess.Popen(readme, cwd=clone.root, env=env, **pipes) for _ in range(3)]
    briefs, notices = zip(*(each.communicate() for each in racing), strict=True)
    assert all("load@1" in brief for brief in briefs), notices
    assert "".join(notices).count("Setting up") == 1
    assert clone.git("status", "--porcelain") == ""

    link = tmp_path / "linked"
    link.symlink_to(Path(clone.root.name, "bin", "shepherd"))
    project.write("click.py", "raise SystemExit('the project must not shadow a dependency')")
    project.plan({"id": "a", "checks": ['[[ "$PATH ${VIRTUAL_ENV-}" != *"task shepherd"* ]]']})
    brief = run(link, "next", "demo", cwd=project.root)
    assert "Setting up" not in brief
    run("sh", "-c", pasted(brief), cwd=project.root)
    assert project.next()["outcome"] == "passed"


def test_a_checkout_that_cannot_be_written_to_turns_to_the_cache(clone, env, run, tmp_path):
    # Permissions do not stop root, but a file in the folder's place does.
    clone.write(".tools")
    env["XDG_CACHE_HOME"] = str(Project(tmp_path).write("not a folder"))
    complaint = run(clone.root / "bin/shepherd", "list", cwd=tmp_path, code=2)
    assert "not a folder/task-shepherd" in complaint and "Set XDG_CACHE_HOME" in complaint


@needs_uv
def test_uv_run_from_the_root_from_scripts_and_from_a_project(clone, project, run):
    scripts = clone.root / "scripts"
    run(UV, "sync", cwd=scripts)
    assert "selftest" in run(UV, "run", "list_plans.py", cwd=scripts)
    for folder in (scripts, clone.root):
        assert "load@1" in run(UV, "run", "next_step.py", "selftest", cwd=folder)
    assert not (clone.root / ".venv/bin/pytest").exists()
    assert clone.git("status", "--porcelain") == ""

    project.plan({"id": "a", "checks": ['[[ "$PATH ${VIRTUAL_ENV-}" != *"task shepherd"* ]]']})
    uv_run = (UV, "run", "--project", clone.root)
    run(*uv_run, "next_step.py", "demo", cwd=project.root)
    run(*uv_run, "finish_step.py", "demo", "a@1", cwd=project.root)
    assert "complete" in run(*uv_run, "wait_step.py", "demo", "--delay", "0", cwd=project.root)


@needs_uv
def test_the_wheel_plays_the_selftest_away_from_the_checkout(clone, folder, run, tmp_path):
    run(UV, "build", "--out-dir", tmp_path / "dist", cwd=clone.root)
    [wheel] = (tmp_path / "dist").glob("*.whl")
    shipped = clone.git("ls-files", "SKILL.md", "schemas", "shepherds").splitlines()
    assert {f"task_shepherd/bundled/{name}" for name in shipped} <= set(ZipFile(wheel).namelist())
    shutil.rmtree(clone.root)

    run(UV, "tool", "install", wheel, cwd=tmp_path)
    played = run(tmp_path / "bin/shepherd", "selftest", cwd=folder.root)
    for scene in ("scripted stand-in", "Leak: 220 test rows", "Blocked", "Selftest passed."):
        assert scene in played
    assert list(folder.root.iterdir()) == []

    [target] = (tmp_path / "tools").glob("*/lib/*/*/task_shepherd/bundled/*/*/selftest/split.py")
    mended = target.read_text().replace("-cut:", "cut:")
    # Replaced and not written over, because uv links installed files to its cache.
    target.unlink()
    target.write_text(mended)
    failure = run(tmp_path / "bin/shepherd", "selftest", cwd=folder.root, code=1)
    assert "Selftest failed" in failure and "split@1" in failure


@needs_uv
def test_a_git_url_gives_all_five_commands(clone, project, run, tmp_path):
    run(UV, "tool", "install", f"git+{clone.root.as_uri()}", cwd=tmp_path)
    shutil.rmtree(clone.root)
    commands = tmp_path / "bin"
    assert {path.name for path in commands.iterdir()} == {"shepherd", *LAUNCHERS}

    assert "load@1" in run(commands / "next_step.py", "selftest", cwd=project.root)
    project.plan({"id": "a", "checks": ["test -s made.txt"]})
    # The plan's name means nothing outside the project, so this brief must give its path.
    brief = run(commands / "next_step.py", project.root / "shepherds/demo", cwd=tmp_path)
    project.write("made.txt")
    run("sh", "-c", pasted(brief), cwd=tmp_path)
    assert project.next()["outcome"] == "passed"
