import shutil

import pytest

from task_shepherd.kinds.review.model.escalation import preapproved
from task_shepherd.kinds.review.rule_evidence import evidence
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.store import Store
from task_support import IMPLEMENT, Task
from views_support import store_of


def head(task):
    return task.git("rev-parse", "HEAD", cwd=task.workdir)


def test_the_branch_starts_from_the_remotes_default_outside_the_checkout(task, home):
    task.write("local.txt")
    task.commit("Not pushed")
    base = task.move_base({"theirs.txt": "new\n"})
    task.plan(IMPLEMENT)

    brief = task.begin()["brief"]

    assert task.workdir.is_relative_to(home / ".local/state/task-shepherd/worktrees")
    assert head(task) == base
    assert "starts from origin/main" in brief and "(Not pushed)" in brief
    assert task.git("for-each-ref", "--format=%(upstream)", f"refs/heads/{task.branch}") == ""
    assert not (task.root / ".git/FETCH_HEAD").exists()


def test_without_a_remote_the_base_is_head(project, tmp_path, monkeypatch):
    monkeypatch.setenv("SHEPHERD_WORKTREES", str(tmp_path / "trees"))
    task = Task(project, remote=False)
    task.git("switch", "-qc", "feature")
    tip = task.commit("On a feature")
    task.plan(IMPLEMENT)
    task.begin()
    assert head(task) == tip
    assert task.workdir.is_relative_to(tmp_path / "trees")


@pytest.mark.parametrize("base", ["v1", "main~1", "release", "origin/release"])
def test_a_base_may_be_a_tag_a_commit_or_a_branch_that_only_the_remote_has(task, base):
    first = task.git("rev-parse", "HEAD")
    task.git("tag", "-am", "One", "v1")
    task.git("branch", "release", "main", cwd=task.remote)
    task.commit("Later")
    task.git("push", "-q")
    task.plan(IMPLEMENT, worktree={"base": base})
    task.begin()
    assert head(task) == first


def test_a_remote_out_of_reach_is_said_and_its_last_known_commit_used(task):
    pushed = task.git("rev-parse", "HEAD")
    task.commit("Not pushed")
    shutil.rmtree(task.remote)
    task.plan(IMPLEMENT)
    assert "origin/main could not be fetched" in task.begin()["brief"]
    assert head(task) == pushed


def test_a_branch_of_the_same_name_is_left_alone(task):
    task.git("branch", task.branch)
    task.git("push", "-q", "origin", f"main:refs/heads/{task.branch}-2")
    task.plan(IMPLEMENT)
    assert task.next()["branch"] == f"{task.branch}-3"


@pytest.mark.parametrize(("wanted", "made"), [("ann/v1.2", "ann/v1.2"), ("main", "main-2")])
def test_the_plan_may_name_its_branch(task, wanted, made):
    task.plan(IMPLEMENT, worktree={"branch": wanted})
    assert task.next()["branch"] == made


def test_worktrees_may_not_nest_in_the_checkout(task, monkeypatch):
    monkeypatch.setenv("SHEPHERD_WORKTREES", str(task.root / "trees"))
    task.plan(IMPLEMENT)
    assert "inside the checkout" in task.request("action")["text"]


def test_without_git_the_plan_blocks_and_says_what_to_do(folder):
    folder.plan(IMPLEMENT)
    assert "git init" in folder.next()["requests"][0]["text"]


def test_ignored_files_are_copied_and_setup_runs_in_the_workdir(task):
    task.write("app/.gitignore", ".env*\nsecrets/\nnode_modules/\nready\n")
    task.commit()
    task.git("push", "-q")
    for name in (".env.real", "secrets/key", "secrets/other", "node_modules/a/.env"):
        task.write(f"app/{name}", name)
    (task.root / "app/.env").symlink_to(".env.real")
    worktree = {"copy": [".env", "secrets/key", "absent"], "setup": ["cat .env > ready"]}
    task.plan(IMPLEMENT, workdir="../../app", worktree=worktree)

    brief = task.begin()["brief"]

    files = {str(p.relative_to(task.workdir)) for p in task.workdir.rglob("*") if p.is_file()}
    assert files == {".gitignore", ".env", "secrets/key", "ready"}
    assert (task.workdir / "ready").read_text() == ".env.real"
    assert not (task.workdir / ".env").is_symlink()
    assert "matched no untracked file" in brief


def test_what_setup_leaves_is_not_part_of_the_task(task):
    task.plan(IMPLEMENT, worktree={"setup": ["echo x >> README.md; echo x > made.txt"]})
    ticket = task.begin()["ticket"]
    task.edit({"greeting.txt": "hello\n"})
    task.git("add", "greeting.txt", cwd=task.workdir)
    task.git("commit", "-qm", "Greet", cwd=task.workdir)
    task.finish(ticket)
    assert task.git("diff", "--name-only", "main", task.branch) == "greeting.txt"


def test_a_failed_setup_blocks_until_the_user_resumes(task, tmp_path):
    task.plan(IMPLEMENT, worktree={"setup": [f"echo no network; test -e {tmp_path}/up"]})
    text = task.request("action")["text"]
    assert "`setup` failed with exit 1" in text and "\nno network\n" in text
    (tmp_path / "up").touch()
    task.user("resume", note="The network is back.")
    step = task.begin("implement")
    assert step["branch"] == task.branch and "network is back" not in step["brief"]
    assert evidence([store_of(task)]) == []


def test_a_red_base_is_put_to_the_user_before_any_step(task):
    task.plan(IMPLEMENT, checks="test -f greeting.txt")
    request = task.request("red-base")
    assert "test -f greeting.txt" in request["text"]
    assert not task.events("ticket_begun")
    task.user("approve", request["id"], note="That is the point.")
    assert "That is the point." in task.implement()["brief"]


def test_a_declined_red_base_waits_for_a_mended_one(task):
    task.plan({**IMPLEMENT, "checks": "test -f mended"})
    task.user("decline", task.request("red-base")["id"])
    assert task.next()["state"] == "blocked"
    mended = task.move_base({"mended": ""})
    task.user("resume")
    task.begin("implement")
    assert head(task) == mended


def test_a_red_base_can_be_mended_by_naming_what_to_copy(task):
    task.write(".env")
    task.plan(IMPLEMENT, checks="test -f .env")
    assert "worktree.copy" in task.request("red-base")["text"]
    task.plan(IMPLEMENT, checks="test -f .env", worktree={"copy": ".env"})
    task.approve()
    task.begin("implement")


@pytest.mark.parametrize(("verb", "lifted"), [("approve", ["schema"]), ("decline", [])])
def test_preapproval_holds_only_once_the_user_confirms_it(task, verb, lifted):
    task.plan(IMPLEMENT, preapprove=["schema"], mode="unsupervised")
    request = task.request("preapprove")
    assert "schema" in request["text"]
    task.user(verb, request["id"])
    task.begin("implement")
    assert preapproved(Store(PlanDir.at(task.plan_dir)).read()) == lifted


def test_checking_a_base_out_runs_none_of_its_hooks(task, tmp_path):
    for hook in ("post-checkout", "post-index-change", "reference-transaction"):
        task.write(f"hooks/{hook}", f"#!/bin/sh\ntouch {tmp_path}/ran\n").chmod(0o755)
    task.commit()
    task.git("config", "core.hooksPath", "hooks")
    task.plan("look", worktree={"base": "main"})
    task.begin()
    assert not (tmp_path / "ran").exists()


@pytest.mark.process
@pytest.mark.parametrize("moment", ["checkout", "setup"])
def test_a_sigkill_while_the_worktree_is_made_pins_no_second_base(task, trap, moment):
    pinned = task.move_base({"z.txt": "last\n"})
    if moment == "checkout":
        trap.in_checkout_of("z.txt")
    task.plan(IMPLEMENT, worktree={"setup": [trap.command, "touch ready"]})
    trap.kill("next")
    task.move_base({"later.txt": ""})
    assert task.begin("implement")["branch"] == task.branch
    assert head(task) == pinned
    assert task.git("status", "--porcelain", cwd=task.workdir) == "?? ready"
