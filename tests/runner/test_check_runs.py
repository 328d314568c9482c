"""A check's log, its second go after mending files, and the likely cause of its failure."""

import sys

import pytest

from harness import until
from task_shepherd.system import logs


def judged(project, *checks, code=1):
    project.plan({"id": "one", "checks": list(checks)})
    project.next()
    return project.json("check", code=code)["checks"]


def test_a_long_log_keeps_its_start_and_its_end(project, monkeypatch):
    monkeypatch.setattr(logs, "KEPT_BYTES", 1000)
    (record,) = judged(project, "seq 100000; echo '2 passed in 0.1s'", code=0)
    whole = "".join(f"{n}\n" for n in range(1, 100001)) + "2 passed in 0.1s\n"
    gap = f"\n[{len(whole) - 2000:,} bytes left out]\n"
    assert (project.plan_dir / record["log"]).read_text() == whole[:1000] + gap + whole[-1000:]
    assert record["counts"]["passed"] == 2


@pytest.mark.process
def test_a_detached_server_neither_holds_up_a_check_nor_dies_with_its_log(project):
    script = (
        "import os, time; os.setsid(); open('up', 'w')\n"
        "for _ in range(3000):\n if os.path.exists('go'): break\n time.sleep(0.02)\n"
        "print('x' * 200000, flush=True); open('lived', 'w')"
    )
    project.write("server.py", script)
    start = f"'{sys.executable}' server.py &\nuntil test -e up; do sleep 0.02; done"
    judged(project, {"run": start, "timeout": 30}, code=0)
    assert not (project.root / "lived").exists()
    project.write("go")
    until((project.root / "lived").exists)


def test_counts_come_from_the_whole_log_and_only_from_a_fresh_report(project):
    project.write("old.xml", "<testsuite><testcase name='a'/></testsuite>")
    fresh, stale = judged(
        project,
        {"run": "cp old.xml new.xml", "junit": "new.xml"},
        {"run": "echo '2 passed in 0.1s'; seq 5000", "junit": "old.xml"},
        code=0,
    )
    assert (fresh["counts"]["passed"], stale["counts"]["passed"]) == (1, 2)


def test_a_check_that_mends_files_and_fails_gets_another_go(project):
    project.write("code", "untidy")
    mend = "grep -qx tidy code || { echo tidy >code; exit 1; }"
    earlier, mender = judged(project, "cat code", mend, code=0)
    assert (earlier["output"], mender["flaky"]) == ("tidy", False)


@pytest.mark.parametrize(("changed", "runs"), [("README.md", 2), ("report", 1)])
def test_only_a_change_to_the_work_earns_another_go_and_only_one(project, tmp_path, changed, runs):
    judged(project, f"echo >>'{tmp_path}/runs'; echo more >>{changed}; false")
    assert (tmp_path / "runs").read_text() == "\n" * runs


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        ("nvm use 20", "`nvm` is a shell function"),
        ("only-in-venv", "Write `.venv/bin/only-in-venv` in the check"),
        ("no-such-program", "`no-such-program` is not on PATH"),
        ("venv/bin/pytest", "There is no `venv/bin/pytest`"),
        ("./README.md", "`./README.md` is not executable"),
        (f"'{sys.executable}' -Sc 'while 1: print(1)' | head -1", "closed a pipe early"),
    ],
)
def test_a_refusal_names_the_likely_cause(project, check, cause):
    project.write(".venv/pyvenv.cfg")
    project.write(".venv/bin/only-in-venv")
    judged(project, check)
    assert cause in project.finish("one", code=1).stdout


def test_a_failure_on_a_tree_that_passed_is_called_flaky(project, tmp_path):
    judged(project, {"run": f"mkdir '{tmp_path}/once'", "cache": False}, code=0)
    said = project.finish("one", code=1).stdout
    assert "passed earlier on the identical tree" in said
    assert "`reruns`" in said


@pytest.mark.parametrize(("name", "flaky"), [("$$", True), ("same", False)])
def test_failures_that_differ_on_one_tree_are_called_flaky(project, name, flaky):
    output = f"= short test summary info =\nFAILED a.py::test_{name}\n1 failed in 0.1s"
    judged(project, f'echo "{output}"; false')
    assert ("may be flaky" in project.finish("one", code=1).stdout) == flaky
