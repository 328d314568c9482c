"""The machine fails: each fault gives a clear error, and the plan carries on once it is mended."""

import os
import resource
import subprocess
import sys

import pytest

from harness import SHEPHERD


@pytest.fixture
def begun(project):
    project.plan({"id": "one", "write": ["a"]}, "two")
    project.next()
    return project


def fails_cleanly(project, expected, argv, **options):
    before = project.journal.read_bytes()
    done = subprocess.run(argv, cwd=project.root, capture_output=True, text=True, **options)
    assert done.returncode == 2
    assert expected in done.stderr
    assert "Traceback" not in done.stderr
    assert project.journal.read_bytes() == before


@pytest.mark.process
def test_a_disk_that_fills_in_the_middle_of_an_event(begun):
    room = begun.journal.stat().st_size + 40

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    argv = [SHEPHERD, "finish", "demo", "one"]
    # A limit would also cut short the bytecode that Python caches.
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    fails_cleanly(begun, "journal.jsonl: File too large", argv, preexec_fn=fill, env=env)
    begun.finish("one@1")


@pytest.mark.process
def test_a_read_only_plan_directory(begun):
    # Root writes anywhere until it gives up that right.
    powerless = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    subprocess.run(["chmod", "-R", "a-w", begun.plan_dir], check=True)
    fails_cleanly(begun, "Permission denied", [*powerless, SHEPHERD, "finish", "demo", "one"])
    subprocess.run([*powerless, SHEPHERD, "status", "demo"], cwd=begun.root, check=True)
    subprocess.run(["chmod", "-R", "u+w", begun.plan_dir], check=True)
    begun.finish("one@1")


@pytest.mark.process
def test_a_missing_git(begun, tmp_path):
    env = os.environ | {"PATH": str(tmp_path)}
    fails_cleanly(begun, "git is needed", [SHEPHERD, "finish", "demo", "one"], env=env)
    begun.finish("one@1")


@pytest.mark.process
def test_a_missing_workdir(project):
    project.plan("one", workdir="../../app")
    project.write("app/file")
    project.step("--status", "error")
    (project.root / "app").rename(project.root / "moved")
    fails_cleanly(project, "app", [SHEPHERD, "next", "demo"])


@pytest.mark.process
@pytest.mark.skipif(sys.platform == "darwin", reason="macOS does not enforce the memory cap")
@pytest.mark.parametrize("option", ["--note-file", "--result"])
def test_an_endless_input_is_refused_under_a_memory_cap(begun, option):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

    argv = [SHEPHERD, "finish", "demo", "one", option, "/dev/zero"]
    fails_cleanly(begun, "limit of 1 MB", argv, preexec_fn=cap)
