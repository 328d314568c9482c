"""What does not travel, and what must be accepted first."""

import json
import os
import shlex

import pytest

from task_shepherd.driver.turn import ALLOW_SHELL
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.actions import perform
from task_shepherd.runner.advance import read_and_notify
from task_shepherd.runner.sandbox import SANDBOX
from task_shepherd.runner.steering import record_setting
from task_shepherd.runner.store import Store
from task_shepherd.runner.user import Speaker
from task_shepherd.system.git import exchange
from travel_support import STATE_REF, Clone, listed, remote_refs

pytestmark = pytest.mark.process


def test_nothing_of_a_plan_runs_or_is_written_until_it_is_accepted_as_shown(task, tmp_path):
    ran = tmp_path / "ran"
    mark = f"echo >> {ran}"
    keys = {"worktree": {"setup": [f"{mark} # setup"]}, "notify": f"{mark} # notify"}
    gated = {"id": "two", "gate": "Go on?", "checks": [f"{mark} # check"]}
    task.plan("one", gated, **keys)
    task.write(task.plan_dir / "helper.sh")
    task.change("one@1", {"one.txt": "1\n"})
    task.run("push", "demo")
    second = Clone(task)
    second.write(".git/hooks/post-checkout", f"#!/bin/sh\n{mark}\n").chmod(0o755)
    ran.unlink()

    shown = second.run("pull", "demo", code=3).stdout
    assert all(each in shown for each in ("# setup", "# notify", "# check", "helper.sh"))
    assert not second.plan_dir.exists() and listed(second)["demo"]["claim"] is None
    accepting = shlex.split(shown.splitlines()[-1])[1:]
    second.run(*accepting, code=3, env={**second.environment, "SHEPHERD_AGENT": "1"})

    task.write(task.plan_dir / "helper.sh", "changed\n")
    task.run("push", "demo")
    second.run(*accepting, code=3)
    second.accept()
    assert not ran.exists()
    assert second.git("status", "--porcelain", "--untracked-files=no") == ""

    second.plan("one", {**gated, "checks": [*gated["checks"], "echo added"]}, **keys)
    second.run("push", "demo")
    shown = task.run("pull", "demo", code=3).stdout
    assert "has changed since" in shown and "echo added" in shown
    task.run(*shlex.split(shown.splitlines()[-1])[1:])
    assert "echo added" in (task.plan_dir / "shepherd.yaml").read_text()
    assert task.request("gate")


def test_at_a_terminal_the_plan_is_accepted_with_a_yes(task):
    task.plan("one", worktree={})
    task.run("push", "demo")
    second = Clone(task)
    for answer, code in ((b"n\n", 3), (b"y\n", 0)):
        keyboard, terminal = os.openpty()
        process = second.start("pull", "demo", stdin=terminal, stderr=terminal)
        os.write(keyboard, answer)
        process.communicate()
        assert b"Do one." in os.read(keyboard, 10_000)
        assert (process.returncode, second.journal.exists()) == (code, not code)
        os.close(keyboard), os.close(terminal)


def test_leave_to_push_does_not_arrive_and_another_address_is_asked_about_anew(task):
    task.new().through_verify()
    approved = task.approve_and_crash()
    task.run("push", "demo")
    second, third = Clone(task), Clone(task, "third")
    second.accept("--claim", "none")
    assert second.request("ship")["id"] == approved["id"]
    third.git("remote", "set-url", "origin", task.remote.as_uri())
    third.accept()
    assert task.remote.as_uri() in third.approve()["text"]
    assert third.next()["outcome"] == "passed"


@pytest.mark.parametrize("sandbox", [True, False])
def test_of_a_runs_remembered_choices_only_the_careful_ones_arrive(task, sandbox):
    task.plan("one", worktree={})
    store = Store(PlanDir.at(task.plan_dir))
    for setting, value in ((ALLOW_SHELL, True), (SANDBOX, sandbox)):
        record_setting(store, setting, value, Speaker("", "terminal"))
    task.run("push", "demo")
    second = Clone(task)
    assert "allow-shell" in second.accept()["remarks"][0]
    state = Store(PlanDir.at(second.plan_dir)).read()
    assert (ALLOW_SHELL.is_set(state), SANDBOX.is_set(state)) == (False, sandbox)


def test_another_machine_cannot_turn_this_clones_sandbox_off(task):
    task.plan("one", worktree={})
    record_setting(Store(PlanDir.at(task.plan_dir)), SANDBOX, True, Speaker("", "terminal"))
    task.run("push", "demo")
    second = Clone(task)
    second.accept()
    record_setting(Store(PlanDir.at(second.plan_dir)), SANDBOX, False, Speaker("", "terminal"))
    second.run("push", "demo")
    task.run("pull", "demo")
    assert task.events()[-1]["type"] == "arrived"
    assert SANDBOX.get(Store(PlanDir.at(task.plan_dir)).read())


def move_to_a_new_clone(desk, tmp_path):
    desk.root = tmp_path / "second"
    desk.git("init", "-q", str(desk.root), cwd=tmp_path)
    for key in desk.git("config", "--local", "--list", cwd=tmp_path / "checkout").splitlines():
        desk.git("config", *key.split("=", 1))
    desk.git("pull", "-q", "origin", "main")
    desk.json("pull", "--accept", desk.json("pull", code=3)["id"])


def test_authority_to_push_does_not_arrive_and_covers_a_branch_that_travelled(task):
    task.new().through_verify()
    task.user("authorize", "push")
    task.run("push", "demo")
    second = Clone(task)
    second.accept()
    assert "does not cover" not in second.request("ship")["text"]
    second.user("authorize", "push")
    assert second.next()["outcome"] == "passed"


@pytest.mark.external
@pytest.mark.parametrize("how", ["authorize", "standing", "approve"])
@pytest.mark.parametrize("fake", ["github"], indirect=True)
def test_leave_to_merge_does_not_arrive(fake, desk, tmp_path, how):
    fake.requires_approval = True
    pull = desk.open_pull()
    pull.say("member", "", "approved")
    job = fake.add_job(pull, "test", "passed" if how == "approve" else "running")
    desk.follow(pull.number)
    if how == "approve":
        desk.approve_and_crash()
    else:
        desk.user("authorize", "merge", *["--standing"] * (how == "standing"))
        desk.advance()
    desk.run("push", desk.name)
    job.state = "passed"

    move_to_a_new_clone(desk, tmp_path)
    desk.advance()
    desk.wait()
    assert (desk.next()["reason"], pull.state) == ("merge", "open")
    desk.approve()
    desk.advance()
    assert pull.state == "merged"


@pytest.mark.external
@pytest.mark.parametrize("fake", ["github"], indirect=True)
def test_a_round_of_following_begins_again_in_this_machines_worktree(fake, desk, tmp_path):
    pull = desk.open_pull()
    pull.thread("member", "Rename this.")
    desk.follow(pull.number)
    left_behind = desk.next()["workdir"]
    desk.run("push", desk.name)
    move_to_a_new_clone(desk, tmp_path)
    assert desk.next()["workdir"] != left_behind
    assert "Rename this." in desk.respond("fix", change="renamed\n")
    desk.advance()
    assert desk.git("show", "feature:app.py", cwd=fake.bare) == "renamed"


@pytest.mark.external
@pytest.mark.parametrize("fake", ["github"], indirect=True)
def test_leave_to_open_a_pull_request_does_not_arrive(fake, desk, tmp_path):
    desk.plan("one", {"id": "ship", "kind": "ship"}, worktree={})
    step = desk.next()
    desk.write(f"{step['workdir']}/one.txt")
    desk.finish(step["ticket"])
    desk.step(result={"title": "One", "body": "Adds one."})
    desk.approve_and_crash()
    store = desk.store()
    assert perform(store, "ship", read_and_notify(store).acts["ship"])
    assert fake.kinds == ["push"]
    desk.run("push", desk.name)
    move_to_a_new_clone(desk, tmp_path)
    assert desk.approve()["reason"] == "ship"
    assert desk.next()["outcome"] == "passed"


def test_a_plan_in_place_is_refused_and_travels_once_it_has_a_worktree(task):
    task.plan("one", "two")
    assert "Add `worktree: {}`" in task.run("push", "demo", code=2).stderr
    assert not task.journal.exists()
    task.begin("one@1")
    task.write("one.txt")
    task.finish("one@1")
    task.begin("two@1")
    assert "`worktree: {base: HEAD}`" in task.run("push", "demo", code=2).stderr
    assert STATE_REF not in remote_refs(task)
    task.git("add", "one.txt")
    task.git("commit", "-qm", "One")
    task.plan("one", "two", worktree={"base": "HEAD"})
    assert task.approve()["reason"] == "plan-edit"
    assert "means something else in another" in task.run("push", "demo", code=2).stderr
    task.next()
    task.run("push", "demo")
    second = Clone(task)
    second.accept()
    second.change("two", {"two.txt": "2\n"})
    assert second.workdir.is_relative_to(second.home) and (second.workdir / "one.txt").exists()


def test_a_branch_that_lacks_the_journals_commit_or_holds_a_copied_file_is_refused(task):
    task.write("local.cfg", "secret\n")
    task.plan("one", "two", worktree={"copy": ["local.cfg"]})
    task.begin("one@1")
    task.edit({"one.txt": "1\n"})
    task.finish("one@1")
    done = task.git("rev-parse", "HEAD", cwd=task.workdir)
    for command in (["commit", "-q", "--amend", "-m", "Other"], ["reset", "-q", "--hard", "HEAD^"]):
        task.git(*command, cwd=task.workdir)
        assert f"lacks {done[:12]}" in task.run("push", "demo", code=2).stderr
    task.git("reset", "-q", "--hard", done, cwd=task.workdir)
    task.commit(cwd=task.workdir)
    assert "holds local.cfg" in task.run("push", "demo", code=2).stderr
    assert list(remote_refs(task)) == ["refs/heads/main"]


def test_what_is_damaged_on_the_remote_is_refused_and_changes_nothing(task):
    task.plan("one", "two", worktree={})
    task.change("one@1", {"one.txt": "1\n"})
    task.run("push", "demo")
    second, good = Clone(task), remote_refs(task)[STATE_REF]
    accept = ("--accept", second.json("pull", code=3)["id"])
    entries, journal = exchange.files_of(task.root, good), task.journal.read_bytes()
    manifest = json.loads(task.git("show", f"{good}:plan.json"))
    faults = {
        "not as the runner wrote it": {"journal.jsonl": journal.replace(b"Do one", b"Do 1")},
        "did not come with it": {},
        "holds no plan": {"plan.json": b"<html>"},
        "is damaged": {"plan.json": json.dumps({**manifest, "claim": 3}).encode()},
        "newer Task Shepherd": {"plan.json": json.dumps({**manifest, "format": 2}).encode()},
        "another name": {"plan.json": json.dumps({**manifest, "name": "other"}).encode()},
        "cannot be a file": {"files/.run/begun": b""},
    }
    for message, files in faults.items():
        blobs = {path: ("100644", exchange.store_blob(task.root, d)) for path, d in files.items()}
        commit = exchange.commit_files(task.root, entries | blobs, [good] * bool(files), "Bad")
        task.git("push", "-qf", "origin", f"{commit}:{STATE_REF}")
        assert message in second.run("pull", "demo", *accept, code=2).stderr
        assert ("plan.json" in files) == (not listed(second))
    assert not (second.root / "shepherds").exists() and not second.git("branch", "--list", "shep*")


def test_bad_names_remotes_and_checkouts_get_clear_errors(task, tmp_path):
    task.plan("one", "two", worktree={})
    task.change("one@1", {"one.txt": "1\n"})
    assert "has no plans" in task.run("list", "--remote").stdout
    assert "no remote nowhere" in task.run("push", "demo", "--remote=nowhere", code=2).stderr
    task.run("push", "demo", "--claim", "soon", code=2)
    task.run("push", "demo")
    second = Clone(task)
    assert "has a step for an agent" in second.run("list", "--remote", "origin").stdout
    assert "has no plan other" in second.run("pull", "other", code=2).stderr
    assert "cannot name a plan" in second.run("pull", "../demo", code=2).stderr
    second.git("switch", "-q", "shepherd/demo")
    accept = ("--accept", second.json("pull", code=3)["id"])
    assert "is checked out in" in second.run("pull", "demo", *accept, code=3).stderr
    second.plan("mine", worktree={})
    assert "another plan named demo" in second.run("push", "demo", code=3).stderr
    task.remote.rename(tmp_path / "away")
    for command in (["push", "demo"], ["pull", "demo"], ["list", "--remote"]):
        assert "failed" in task.run(*command, code=3).stderr
