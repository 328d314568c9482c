import fcntl
import os
import signal
import sys

import pytest

from harness import until
from task_shepherd.system.environment import agent_environment


def judged(project, *checks, code=1):
    project.plan({"id": "one", "checks": list(checks)})
    project.next()
    return project.json("finish", "one", code=code)["checks"]


def holder(tmp_path):
    """A command that holds a lock for as long as it lives, and the test for whether it does."""
    lock = tmp_path / "alive"
    lock.touch()
    script = f"import fcntl, time; f = open('{lock}'); fcntl.flock(f, 2); time.sleep(300)"

    def alive():
        with lock.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    return f"'{sys.executable}' -c \"{script}\"", alive


@pytest.mark.parametrize(
    ("check", "outcome", "code"),
    [
        ("false\ntrue", "failed", 1),
        ("false | cat", "failed", 1),
        ("no-such-program", "not found", 127),
        ("yes | head -1", "failed", 141),
        ("kill -KILL $$", "failed", 137),
        ({"run": "sleep 300", "timeout": 0.2}, "timed out", None),
    ],
)
def test_failures_are_told_apart(folder, check, outcome, code):
    (record,) = judged(folder, check)
    assert (record["outcome"], record["exit_code"]) == (outcome, code)
    assert ("SIGPIPE" in folder.next()["brief"]) == (code == 141)


def test_a_check_goes_whole_to_one_shell_with_empty_stdin(project):
    project.write("sub/x")
    marked = 'test "$SHEPHERD_AGENT" = 1 && test -f "$SHEPHERD_PLAN_DIR/shepherd.yaml"'
    assert len(judged(project, "cd sub && test -f x", 'test -z "$(cat)"', marked, code=0)) == 3


def test_a_long_log_is_trimmed_and_its_escape_codes_removed(folder):
    (record,) = judged(folder, r"seq 100000; printf '\033[31mred\033[0m \377'; false")
    brief = folder.next()["brief"]
    assert len(brief) < 5000
    assert "100000\nred �" in brief
    assert str(folder.plan_dir / record["log"]) in brief
    assert (folder.plan_dir / record["log"]).read_bytes().startswith(b"1\n2\n")


@pytest.mark.process
def test_a_child_left_behind_neither_delays_nor_outlives_the_check(folder, tmp_path):
    hold, alive = holder(tmp_path)
    folder.plan({"id": "one", "checks": f"{hold} &\nuntil test -e go; do sleep 0.05; done"})
    folder.next()
    finish = folder.start("finish", "demo", "one")
    until(alive)
    (folder.plan_dir / "go").touch()
    finish.communicate()
    assert finish.returncode == 0
    until(lambda: not alive())


@pytest.mark.process
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_ending_the_runner_ends_the_check_and_spends_nothing(folder, tmp_path, ending):
    hold, alive = holder(tmp_path)
    folder.plan({"id": "one", "checks": f"{hold} & wait"})
    folder.next()
    finish = folder.start(
        "finish", "demo", "one", preexec_fn=lambda: signal.signal(2, signal.SIG_DFL)
    )
    until(alive)
    finish.send_signal(ending)
    assert "Traceback" not in finish.communicate()[1]
    until(lambda: not alive())
    assert folder.next()["ticket"] == "one@1"


@pytest.mark.process
def test_while_checks_run_next_says_so_and_wait_wakes_at_their_end(folder, tmp_path):
    check = f"echo busy; until test -e '{tmp_path}/go'; do sleep 0.05; done"
    folder.plan({"id": "one", "checks": check}, "two")
    folder.next()
    finish = folder.start("finish", "demo", "one")
    progress = finish.stderr.readline()
    assert "has been running for" in progress
    waiter = folder.start("wait", "demo", "--delay", "0")
    assert folder.next().items() >= {"state": "waiting", "reason": "checks"}.items()
    assert "Running since" in folder.run("next", "demo").stdout
    folder.finish("one", code=3)
    folder.user("note", note="The plan is not locked.")
    assert waiter.poll() is None
    (tmp_path / "go").touch()
    assert "ready" in waiter.communicate()[0]
    finish.communicate()
    assert finish.returncode == 0


@pytest.mark.parametrize(("cache", "runs"), [(True, 2), (False, 3)])
def test_a_pass_is_reused_only_for_the_identical_tree(project, tmp_path, cache, runs):
    project.plan({"id": "one", "checks": [{"run": f"echo >> '{tmp_path}/runs'", "cache": cache}]})
    project.next()
    project.run("check", "demo")
    project.write("new")
    project.run("check")
    project.commit()
    project.finish("one@1")
    assert (tmp_path / "runs").read_text() == "\n" * runs


def test_check_spends_no_attempt_and_sees_the_guards(project):
    project.plan({"id": "one", "write": [], "on_error": "block"})
    project.run("check", "demo", code=3)
    project.next()
    new = project.write("new")
    assert "new" in project.run("check", "demo", code=1).stdout
    new.unlink()
    project.finish("one@1")


def test_a_rerun_spends_no_attempt_and_is_reported_as_flaky(folder, tmp_path):
    flaky = f"test -e '{tmp_path}/ran' || ! touch '{tmp_path}/ran'"
    (record,) = judged(folder, {"run": flaky, "reruns": 1}, code=0)
    assert record["flaky"]


def test_evidence_is_for_the_tree_that_a_formatter_leaves(project):
    records = judged(project, "grep -q project README.md", "echo formatted > README.md")
    assert records[0]["outcome"] == "failed"


def test_a_check_sees_neither_the_runners_venv_nor_a_path_into_the_checkout(tmp_path, monkeypatch):
    checkout = tmp_path / "checkout"
    monkeypatch.setenv("UV_RUN_RECURSION_DEPTH", "1")
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    monkeypatch.setenv(
        "PATH", os.pathsep.join([f"{sys.prefix}/bin", f"{checkout}/bin", "/usr/bin"])
    )
    monkeypatch.setenv("PYTHONPATH", f"{checkout}/src")
    monkeypatch.setenv("NEIGHBOUR", f"{checkout}-2")
    monkeypatch.setenv("GIT_DIR", "elsewhere")
    env = agent_environment(checkout / "plan", tmp_path, [checkout], tmp_path / "worktree")
    assert (env["PATH"], env["NEIGHBOUR"]) == ("/usr/bin", f"{checkout}-2")
    assert env["SHEPHERD_PLAN_DIR"] == f"{checkout}/plan"
    assert not env.keys() & {"VIRTUAL_ENV", "PYTHONPATH", "GIT_DIR"}


def test_the_states_of_a_progress_bar_stay_apart(folder):
    (record,) = judged(folder, r"printf '1 of 2\r2 of 2\r\n'; false")
    assert record["output"] == "1 of 2 2 of 2"
