"""The checks' run on the tree that a step starts from."""

import os
import re
import time

import pytest

from harness import until
from proof_support import BUG, FIX, PYTEST, Counter, begin, close, edit
from task_support import IMPLEMENT


def test_every_check_runs_and_what_they_leave_is_put_back(project):
    checks = ["echo x > built; echo x > README.md; false", "test -f built"]
    begin(project, {}, *checks)
    results = project.events("action_ended")[-1]["data"]["checks"]
    assert [each["outcome"] for each in results] == ["failed", "passed"]
    assert not project.git("status", "--porcelain")


@pytest.mark.parametrize(("cache", "runs"), [(True, 1), (False, 2)])
def test_the_base_of_a_task_is_put_back_and_its_failure_is_reused(task, tmp_path, cache, runs):
    counter = Counter(tmp_path)
    check = {"run": counter.of("echo bug > snapshot; false"), "cache": cache}
    task.plan(IMPLEMENT, checks=[check], prove=True)
    task.approve()
    task.begin("implement@1")
    assert counter.runs == runs
    assert not (task.workdir / "snapshot").exists()


def test_without_prove_a_base_is_checked_only_up_to_its_first_failure(task, tmp_path):
    counter = Counter(tmp_path)
    task.plan(IMPLEMENT, checks=["false", counter.of("true")])
    task.approve()
    task.begin("implement@1")
    assert counter.runs == 0


def test_an_edit_made_while_the_checks_ran_can_be_had_back(project):
    project.plan({"id": "fix", "checks": "echo mine > README.md"}, prove=True)
    told = project.run("next", project.name).stderr
    project.git("gc", "-q", "--prune=now")
    project.git("restore", re.search(r"--source=\w+", told)[0], "--", "README.md")
    assert (project.root / "README.md").read_text() == "mine\n"


def test_without_git_a_new_file_is_moved_aside(folder):
    begin(folder, {}, "echo mine > notes", workdir="../..")
    assert not (folder.root / "notes").exists()
    assert [each.read_text() for each in folder.plan_dir.rglob("notes")] == ["mine\n"]


@pytest.mark.process
def test_a_killed_run_is_put_back_but_not_what_was_edited_long_after(project, tmp_path):
    seen = tmp_path / "seen"
    check = f"test -f {seen} || {{ echo x > left; touch {seen}; sleep 60; }}"
    project.plan({"id": "fix", "checks": check}, prove=True)
    with project.start("next", project.name) as runner:
        until(seen.exists)
        runner.kill()
    time.sleep(2.2)
    project.write("README.md", "mine\n")
    assert project.next()["state"] == "ready"
    assert not (project.root / "left").exists()
    assert (project.root / "README.md").read_text() == "mine\n"


@pytest.mark.parametrize("check", ["no-such-tool -q", ".venv/bin/no-such-tool"])
def test_a_check_that_cannot_start_is_reported_before_any_ticket(project, check):
    edit(project.root, {"env/pyvenv.cfg": "", "env/bin/no-such-tool": ""})
    (request,) = begin(project, {}, check)["requests"]
    assert "cannot start" in request["text"] and "virtual environment" in request["text"]
    assert not project.events("ticket_begun")
    project.user("resume")
    assert project.next()["ticket"] == "fix@1"


@pytest.mark.parametrize("check", ["./scripts/new.sh", "bash new.sh"])
def test_a_script_that_the_step_may_write_is_no_reason_to_ask(project, check):
    assert begin(project, {}, check)["ticket"] == "fix@1"


def test_bytecode_of_the_old_code_does_not_stand_in_for_a_fix_of_the_same_size(project):
    edit(project.root, {"shop.py": BUG})
    soon = time.time() + 60
    os.utime(project.root / "shop.py", (soon, soon))
    ticket = begin(project, {}, "python3 -c 'import shop; assert shop.price() == 180'")
    edit(project.root, {"shop.py": FIX})
    os.utime(project.root / "shop.py", (soon, soon))
    assert close(project, ticket, {})[0] == "proven"


def test_a_red_base_that_names_no_test_has_the_released_answers(task):
    task.plan(IMPLEMENT, checks="false")
    assert "known failures" not in task.request("red-base")["text"]
    assert task.run("decide", task.name, "known failures", code=None).returncode


@pytest.mark.process
@pytest.mark.parametrize("in_plan", [False, True])
def test_a_task_goes_through_with_known_failures(local, in_plan):
    tests = "import shop\ndef test_old(): assert 0\ndef test_price(): assert shop.price() == 180\n"
    edit(local.root, {"shop.py": BUG, "test_shop.py": tests})
    local.commit()
    local.plan(IMPLEMENT, checks=[{"run": PYTEST, "known_failures": in_plan}], prove=True)
    if not in_plan:
        assert "known failures" in local.request("red-base")["text"]
        local.decide("whatever", code=2)
        local.decide("known failures")
    local.implement({"shop.py": FIX})
    assert local.events("ticket_closed")[-1]["proof"]["label"] == "proven"
