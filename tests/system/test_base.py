import shutil

import pytest

from task_shepherd.errors import BadInput
from task_shepherd.system.git import remote_head
from task_shepherd.system.git.base import Base, last_known, pin, trunk_commit


@pytest.fixture
def first(project):
    project.git("commit", "--allow-empty", "-m", "the first words")
    project.git("tag", "-a", "v1", "-m", "annotated")
    commit = project.git("rev-parse", "HEAD").strip()
    project.git("commit", "--allow-empty", "-m", "later")
    return commit


@pytest.mark.parametrize("name", ["v1", "HEAD~1", ":/first words", "HEAD^{/first}"])
def test_any_name_of_a_commit_is_a_base(project, first, name):
    assert pin(project.root, name) == Base(first)


@pytest.mark.parametrize("name", ["HEAD^{tree}", "HEAD:", "v1..HEAD", "--all", "missing"])
def test_what_names_no_commit_is_refused(project, first, name):
    with pytest.raises(BadInput, match="is no branch, tag or commit"):
        pin(project.root, name)


def test_the_remotes_default_branch_is_pinned_without_asking_anything_twice(
    project, first, tmp_path, monkeypatch
):
    branch = project.git("branch", "--show-current").strip()
    project.git("clone", "--quiet", "--bare", ".", str(tmp_path / "remote.git"))
    project.git("remote", "add", "origin", str(tmp_path / "remote.git"))
    head = project.git("rev-parse", "HEAD").strip()
    monkeypatch.setenv("GIT_TRACE", str(tmp_path / "trace"))
    assert pin(project.root, "") == Base(head, f"origin/{branch}")
    trace = (tmp_path / "trace").read_text()
    assert trace.count("built-in: git remote\n") == 1
    assert trace.count("--verify") == 1


def test_a_default_branch_that_moved_after_the_clone_is_written_into_the_plan(task):
    task.git("remote", "set-head", "origin", "main")
    task.git("branch", "develop", "main", cwd=task.remote)
    task.git("symbolic-ref", "HEAD", "refs/heads/develop", cwd=task.remote)
    task.new()
    assert "base: origin/develop" in (task.plan_dir / "shepherd.yaml").read_text()
    task.commit()
    task.git("push", "-q", "origin", "main:develop")
    assert trunk_commit(task.root) == last_known(task.root, "").commit == task.git("rev-parse", "@")


@pytest.mark.process
@pytest.mark.parametrize("wanted", ["", "origin/main"])
def test_a_remote_that_never_answers_is_given_up_on(task, monkeypatch, wanted):
    monkeypatch.setattr(remote_head, "PATIENCE_SECONDS", 0.2)
    task.git("config", "remote.origin.uploadpack", "sleep 600 #")
    found = pin(task.root, wanted)
    assert found[:2] == (task.git("rev-parse", "HEAD"), "origin/main")
    assert "origin did not answer" in found.warning


def test_a_guess_at_the_default_branch_is_not_written_into_the_plan(task):
    task.remote.rename(task.remote.with_name("away"))
    task.new()
    assert "base:" not in (task.plan_dir / "shepherd.yaml").read_text()


def test_an_upstream_is_mentioned_only_while_it_is_newer(task):
    upstream = task.remote.with_name("upstream.git")
    task.git("clone", "-q", "--bare", ".", str(upstream))
    task.git("remote", "add", "upstream", str(upstream))
    assert pin(task.root, "").warning == ""
    newer = task.git("commit-tree", "-pmain", "-mNewer", "main^{tree}", cwd=upstream)
    task.git("update-ref", "refs/heads/main", newer, cwd=upstream)
    said = task.run("new", "demo", "--task", "Greet.").stdout
    assert "upstream/main has commits that origin/main lacks" in said
    assert pin(task.root, "upstream/main") == Base(newer, "upstream/main")
    task.git("push", "-q", "origin", f"{newer}:refs/heads/main")
    assert pin(task.root, "").warning == ""


def test_an_old_git_is_named_as_the_cause(project, tmp_path, monkeypatch):
    real = shutil.which("git")
    script = f'[ "$3" = --version ] && echo git version 2.28.1 && exit\nexec {real} "$@"\n'
    project.write(tmp_path / "old/git", f"#!/bin/sh\n{script}").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "old"))
    advice = "git version 2.28.1 is too old. Install git 2.29 or newer."
    assert advice in project.run("doctor", code=1).stdout
    assert advice in project.run("new", "demo", "--task", "Greet.", code=2).stderr
