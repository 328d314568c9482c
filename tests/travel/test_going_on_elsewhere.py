"""A plan that is pushed goes on in another clone, with that machine's worktrees."""

import subprocess
from pathlib import Path

import pytest

from half_way_support import unpack
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.advance import advance
from task_shepherd.runner.store import Store
from task_support import IMPLEMENT, Task, finding
from travel_support import STATE_REF, Clone, listed, on_remote, remote_refs

pytestmark = pytest.mark.process


def test_a_reviewed_task_goes_from_one_clone_to_a_second_and_is_finished_in_the_first(
    task,
):
    task.new(check="test ! -e broken")
    task.implement()
    task.find(finding("Too curt"))
    task.recommend("1.1")
    asked, worktree = task.request("findings"), task.workdir
    said = task.run("push", "demo").stdout
    assert "notes" in said and "check's output" in said and "Not sent: uncommitted" in said
    assert remote_refs(task)["refs/heads/shepherd/demo"] == task.head

    second = Clone(task, "second", "--depth=1")
    there = listed(second)["demo"]
    assert (there["work"], there["requests"][0]["id"]) == (None, asked["id"])
    second.accept()
    assert second.status()["requests"][0]["id"] == asked["id"]
    second.decide()
    second.fix({"greeting.txt": "hello, world\n"}, round=1, amend=True)
    assert second.workdir.is_relative_to(second.home)
    assert (worktree / "greeting.txt").read_text() == "hello\n"
    assert "claimed by second" in task.run("pull", "demo", code=3).stderr
    second.run("push", "demo")
    assert (listed(task)["demo"]["work"], listed(task)["demo"]["available"]) == ("agent", True)

    task.run("pull", "demo")
    task.find(round=2)
    assert task.workdir == worktree
    task.find()
    task.verify({"greeting.txt": "hello, world!\n"})
    task.verify()
    assert task.approve()["reason"] == "ship"
    assert task.next()["outcome"] == "passed"
    assert on_remote(task, "show", "shepherd/demo:greeting.txt") == "hello, world!"
    assert not worktree.exists()
    task.run("push", "demo")
    assert listed(second)["demo"]["state"] == "passed"
    assert second.json("pull")["claim"] is None
    assert second.run("log", "demo").stdout.count("pulled by") == 3
    second.run("report", "demo")


@pytest.mark.parametrize("name", ["implement", "reviewing", "findings", "ship"])
def test_a_plan_of_the_first_release_goes_on_in_another_clone(folder, name):
    kept = unpack(folder, name)
    first = Task(folder)
    first.run("push", "demo")
    second = Clone(first)
    second.accept()
    if name == "implement":
        second.change("implement", {"farewell.txt": "goodbye\n"})
    if name == "findings":
        second.run("decide", "demo", "--request", kept["requests"]["findings"], "reject all: no")
    while (shown := second.next())["state"] == "ready":
        assert Path(shown["workdir"]).is_relative_to(second.home)
        second.finish(
            shown["ticket"], result={"findings": []} if "find" in shown["ticket"] else None
        )
    assert second.approve()["reason"] == "ship"
    assert second.next()["outcome"] == "passed"
    assert on_remote(first, "show", "shepherd/demo:farewell.txt") == "goodbye"


def test_only_committed_work_is_sent_and_an_open_step_is_judged_as_before(task, tmp_path):
    task.write(".gitignore", "*.env\n")
    task.write("tests/test_app.py", "strict\n")
    task.commit()
    task.git("push", "-q")
    task.write("app.env", "SECRET one\n")
    task.write("README.md", "SECRET draft\n")
    setup = ["echo made > made-by-setup", f"echo >> {tmp_path}/set-up"]
    task.plan(
        {"id": "one", "write": ["src/**"], "checks": ['"$SHEPHERD_PLAN_DIR/check.sh"']},
        worktree={"copy": ["app.env"], "setup": setup},
        protect=["tests/**", "app.env"],
    )
    task.write(task.plan_dir / "check.sh", "#!/bin/sh\ntest -e src/done\n").chmod(0o755)
    task.write(task.plan_dir / "plan.env", "SECRET beside the plan\n")
    task.begin("one@1")
    task.edit({"src/unsaved.py": "SECRET unsaved\n"})
    task.finish("one@1", code=1)
    task.begin("one@2")
    task.edit({"tests/test_app.py": "weakened\n"})
    task.git("commit", "-qm", "Weaken", "tests", cwd=task.workdir)
    task.write(task.plan_dir / ".run/transcripts/one.jsonl", "SECRET transcript\n")
    sent = task.json("push")
    assert sent["files"] == ["check.sh", "shepherd.yaml"]
    assert "src/unsaved.py" in " ".join(sent["remarks"])
    everything = ("cat-file", "--batch-all-objects", "--batch")

    assert b"SECRET" not in subprocess.check_output(["git", *everything], cwd=task.remote)

    second = Clone(task)
    second.write("app.env", "the second machine's own\n")
    assert "one@2 was open" in second.accept()["remarks"][0]
    second.run("status", "demo")
    second.run("diff", "demo")
    assert (tmp_path / "set-up").read_text() == "\n"
    second.begin("one@3")
    assert (tmp_path / "set-up").read_text() == "\n\n"
    second.edit({"src/done": "yes\n"})
    said = second.finish("one@3", code=1).stdout
    assert "Protected, but changed: tests/test_app.py" in said
    assert "app.env" not in said and "made-by-setup" not in said
    second.git("revert", "--no-edit", "HEAD", cwd=second.workdir)
    second.step()
    assert second.next()["outcome"] == "passed"
    second.run("push", "demo")

    (remark, *_) = task.json("pull")["remarks"]
    ref = remark.partition("git show ")[2].partition("`")[0]
    assert task.git("show", f"{ref}:src/unsaved.py") == "SECRET unsaved"
    assert (task.workdir / "src/done").exists() and (task.workdir / "app.env").exists()
    assert (task.root / "README.md").read_text() == "SECRET draft\n"


def test_parallel_work_goes_on_elsewhere(task):
    task.plan(
        {"id": "a", "needs": [], "write": ["a/**"], "role": "delegated-executor"},
        {"id": "b", "needs": [], "write": ["b/**"], "role": "delegated-executor"},
    )
    own = Path(task.next("--segment", "b")["workdir"])
    task.write(own / "b/file", "b\n")
    task.commit(cwd=own)
    task.run("push", "demo")
    second = Clone(task)
    second.accept()
    for segment in "ab":
        shown = second.next("--segment", segment)
        assert Path(shown["workdir"]).is_relative_to(second.home)
        second.write(Path(shown["workdir"], segment, "more"))
        second.finish(shown["ticket"])
    assert second.next()["outcome"] == "passed"
    second.run("push", "demo")
    files = on_remote(task, "ls-tree", "-r", "--name-only", "shepherd/demo").split()
    assert files == ["README.md", "a/more", "b/file", "b/more"]


def test_a_merge_that_stopped_at_a_conflict_is_made_again_elsewhere(task):
    task.plan(*({"id": each, "needs": [], "write": [f"{each}.txt"]} for each in "ab"))
    shared = Path(task.begin("a@1")["worktree"])
    task.write(shared / "a.txt", "the user's\n")
    task.commit("By hand", cwd=shared)
    task.change("a@1", {"a.txt": "the agent's\n"}, code=1)
    task.begin("a@2")
    task.run("push", "demo")
    second = Clone(task)
    second.accept()
    second.begin("a")
    assert "<<<<<<<" in (second.workdir / "a.txt").read_text()
    second.change("a", {"a.txt": "both\n"})
    second.change("b", {"b.txt": "b\n"})
    assert second.next()["outcome"] == "passed"
    assert second.git("show", "shepherd/demo:a.txt") == "both"


@pytest.mark.parametrize("begun", [True, False])
def test_a_rebase_that_stopped_at_a_conflict_is_made_again_elsewhere(task, begun):
    second = Clone(task)
    task.new().implement()
    task.find()
    task.find()
    task.move_base({"greeting.txt": "theirs\n", "other.txt": "other\n"})
    if begun:
        task.begin("verify.rebase")
    else:
        advance(Store(PlanDir.at(task.plan_dir)))
    task.run("push", "demo")
    second.accept()
    shown = second.begin("verify.rebase")
    assert "<<<<<<<" in (second.workdir / "greeting.txt").read_text()
    second.edit({"greeting.txt": "both\n"})
    second.git("add", "-A", cwd=second.workdir)
    second.git("-c", "core.editor=true", "rebase", "--continue", cwd=second.workdir)
    second.finish(shown["ticket"])
    second.run("push", "demo")
    assert "Set aside" in task.run("pull", "demo").stdout
    task.verify()
    assert (task.workdir / "greeting.txt").read_text() == "both\n"
    assert task.approve()["reason"] == "ship"


def test_a_plan_is_pushed_before_it_begins_and_after_it_has_archived_itself(task):
    task.plan("greet", worktree={}, auto_archive=True)
    assert "no branch yet" in task.run("push", "demo").stdout
    second = Clone(task)
    second.accept()
    second.change(None, {"greeting.txt": "hello\n"})
    assert not second.plan_dir.exists()
    second.run("push", "demo")
    assert listed(task)["demo"]["state"] == "passed"
    assert STATE_REF in remote_refs(task)


def test_the_brief_after_a_pull_has_the_branch_as_it_came_and_a_new_implementer(task):
    task.new().begin("implement@1")
    base = task.git("rev-parse", "origin/main")
    task.save({"greeting.txt": "half\n"})
    task.run("push", "demo")
    second = Clone(task)
    second.accept()
    shown = second.begin("implement@2")
    where = f"Commit: {task.head}\nReview range: {base}..{task.head}\nTests: not accepted yet"
    assert where in shown["brief"]
    assert "a new subagent, which you keep" in shown["dispatch"]
    assert "For every delegated step" in shown["dispatch"]

    second.implement()
    second.find(finding("Too curt"))
    assert "the implementer that you started" in second.recommend("1.1")["dispatch"]
    second.decide()
    second.run("push", "demo")
    task.run("pull", "demo")
    shown = task.begin("review.1.fix")
    assert f"Commit: {second.head}\n" in shown["brief"] and "Tests: passed" in shown["brief"]
    assert "a new subagent, which you keep" in shown["dispatch"]
    assert f"Read {shown['brief_path']} and" in shown["dispatch"]


def test_a_conversation_is_not_sent_to_an_implementer_that_a_run_started(task):
    agent = """touch a && git add a && git commit -qm Add; echo '{"status": "done"}'"""
    task.plan(IMPLEMENT, {"id": "later", "gate": "May I?"})
    task.run("run", "demo", "--agent-cmd", agent, code=3)
    assert task.states()["implement"] == "done"
    task.run("revise", "demo", "Also add a farewell.")
    assert "a new subagent, which you keep" in task.begin("implement.revision.1")["dispatch"]
