"""`shepherd gc`: what it removes, and above all what it never does."""

import json
import re
import shutil
from pathlib import Path

import pytest

from pseudo_terminal import terminal
from task_support import IMPLEMENT, NO_REVIEWS

pytestmark = pytest.mark.process

LINES = "".join(f"line {number}\n" for number in range(30))


def finished(task, name="demo", files=None):
    """A complete plan with a worktree, a branch, checkpoints and logs."""
    task.plan(IMPLEMENT | {"checks": ["echo checked"]}, name=name, worktree={})
    task.implement(files or {f"{name}.txt": "hello\n"})
    assert task.status()["state"] == "complete"
    return task.workdir


def left(task, *flags):
    """By plan and kind, why each thing stays: None for one that goes."""
    plans = json.loads(task.run("gc", "--json", *flags).stdout)["plans"]
    assert not any(each["error"] for each in plans), plans
    return {each["name"]: {e["kind"]: e["kept"] for e in each["left"]} for each in plans}


def refs(task, *prefixes):
    return task.git("for-each-ref", "--format=%(refname)", *prefixes).split()


def squash(task, branch):
    task.git("merge", "--squash", branch)
    task.git("commit", "-qm", "Squashed")


def save(task, files):
    for name, text in files.items():
        task.write(name, text)
    task.git("add", *files)
    task.git("commit", "-qm", "Other work")


ALL_GO = dict.fromkeys(("worktree", "branch", "checkpoints", "logs"))


def test_it_lists_then_removes_and_the_plan_can_still_be_read(local):
    worktree = finished(local)
    local.write(worktree / "node_modules/big.js", "x" * 2_000_000)
    assert left(local) == {} and "Nothing is left" in local.run("gc").stdout
    assert "not merged, and so left alone: demo." in local.run("gc").stdout
    local.git("merge", "--no-ff", "-m", "Merge", local.branch)

    said = local.run("gc").stdout
    assert f"remove   2.0 MB  worktree     {worktree}" in said and "Nothing was removed" in said
    assert "left alone" not in said
    doctor = json.loads(local.run("doctor", "--json", code=None).stdout)["checks"]
    (disk,) = [each for each in doctor if each["subject"] == "disk"]
    assert "1 worktree, 1 branch, checkpoints and logs (2.0 MB)" in disk["text"]
    assert "shepherd gc" in disk["mend"]
    local.run("gc", "--yes", env={"SHEPHERD_AGENT": "1"}, code=3)
    assert worktree.exists() and left(local) == {"demo": ALL_GO}

    assert "Removed: 1 worktree, 1 branch" in local.run("gc", "--yes").stdout
    assert not worktree.exists() and not (local.plan_dir / ".run/logs").exists()
    assert refs(local) == ["refs/heads/main"] and left(local) == {}
    assert len(local.git("worktree", "list").splitlines()) == 1
    local.git("gc", "-q", "--prune=now")
    for words in (["status"], ["log"], ["diff"], ["report"], ["report", "--html", "-"]):
        local.run(words[0], "demo", *words[1:])


@pytest.mark.parametrize("how", ["squash", "rebase", "squash with more"])
def test_a_squash_or_a_rebase_counts_though_main_has_moved_before_and_since(local, how):
    save(local, {"app.txt": LINES})
    worktree = finished(local, files={"app.txt": LINES.replace("line 10", "ours")})
    if how == "squash with more":
        local.save({"app.txt": LINES.replace("line 10", "ours, mended by the user")})
    save(local, {"app.txt": LINES.replace("line 12", "theirs")})
    assert left(local) == {}
    local.git("cherry-pick", local.branch) if how == "rebase" else squash(local, local.branch)
    save(local, {"app.txt": "All of it was written anew.\n"})
    removed = left(local, "--yes")["demo"]
    assert removed == ALL_GO and not worktree.exists() and refs(local) == ["refs/heads/main"]
    local.git("reflog", "expire", "--expire=now", "--all")
    local.git("gc", "-q", "--prune=now")
    assert json.loads(local.run("inbox", "--json").stdout)["inbox"] == []
    local.run("diff", "demo"), local.run("report", "demo", "--html", "-")


def test_a_squash_on_the_remote_counts_once_it_is_fetched(task):
    finished(task)
    task.git("push", "-q", "origin", task.branch)
    task.move_base({"demo.txt": "hello\n"})
    assert left(task) == {}
    task.git("fetch", "-q")
    assert left(task, "--yes") == {"demo": ALL_GO}
    assert task.branch in task.git("ls-remote", "origin")


@pytest.mark.parametrize(
    "on_main",
    [{"a.py": "if a:\n    b()\n    c()\n"}, {"a.py": "if a:\n    b()\nc()\n", "b.py": "b = 1\n"}],
    ids=["one of two files", "another indentation"],
)
def test_nearly_the_same_work_is_not_merged(local, on_main):
    finished(local, files={"a.py": "if a:\n    b()\n    c()\n", "b.py": "b = 1\n"})
    save(local, on_main)
    assert left(local) == {}
    said = local.run("archive", "demo").stdout
    assert "It leaves 1 worktree, 1 branch, checkpoints and logs" in said and "shepherd gc" in said
    assert left(local, "--yes") == {"demo": ALL_GO | {"branch": "It is neither merged nor pushed."}}
    assert local.git("show", f"{local.branch}:b.py") == "b = 1"


def hidden_edit(task):
    task.git("update-index", "--assume-unchanged", "demo.txt", cwd=task.workdir)
    task.edit({"demo.txt": "mine\n"})


def detached_commit(task):
    task.git("checkout", "-q", "--detach", cwd=task.workdir)
    task.save({"demo.txt": "mine\n"})


def ignored_file(task):
    task.write(".git/info/exclude", ".env\n")
    task.edit({".env": "KEY=1\n"})


@pytest.mark.parametrize(
    ("meddle", "why"),
    [
        (lambda task: task.edit({"demo.txt": "mine\n"}), "changed file demo.txt"),
        (lambda task: task.edit({"notes.txt": "mine\n"}), "untracked file notes.txt"),
        (ignored_file, "ignored file .env"),
        (hidden_edit, "overlook edits to: demo.txt"),
        (detached_commit, "on no branch"),
        (lambda task: task.git("worktree", "lock", str(task.workdir)), "locked"),
    ],
)
def test_a_worktree_that_alone_holds_something_stays(local, meddle, why):
    worktree = finished(local)
    squash(local, local.branch)
    meddle(local)
    before = {path: path.read_bytes() for path in worktree.iterdir()}
    assert why in left(local, "--yes")["demo"]["worktree"]
    assert before == {path: path.read_bytes() for path in worktree.iterdir()}
    local.git("status", cwd=worktree), local.git("rev-parse", "HEAD", cwd=worktree)


def test_commits_made_after_the_squash_keep_the_branch(local):
    finished(local)
    squash(local, local.branch)
    later = local.save({"more.txt": "An afterthought.\n"})
    assert "neither merged" in left(local, "--yes")["demo"]["branch"]
    assert local.git("rev-parse", local.branch) == later


def test_a_branch_that_is_only_pushed_or_is_checked_out_stays(task):
    worktree = finished(task)
    task.git("push", "-q", "origin", task.branch)
    task.run("archive", "demo")
    assert left(task, "--yes")["demo"]["branch"] == "It is pushed, but not merged."
    assert not worktree.exists()
    task.git("merge", task.branch)
    task.git("checkout", "-q", task.branch)
    assert left(task, "--yes") == {"demo": {"branch": f"It is checked out in {task.root}."}}


@pytest.mark.parametrize("fate", ["deleted", "reset"])
def test_checkpoints_stay_when_the_branch_has_lost_the_work(local, fate):
    worktree = finished(local)
    shutil.rmtree(worktree)
    local.git("worktree", "prune")
    local.git("branch", *(["-D", local.branch] if fate == "deleted" else ["-f", local.branch]))
    assert left(local) == {}
    local.run("archive", "demo")
    assert "on no branch" in left(local, "--yes")["demo"]["checkpoints"]
    local.git("reflog", "expire", "--expire=now", "--all")
    local.git("gc", "-q", "--prune=now")
    assert "+hello" in local.run("diff", "demo").stdout


def test_work_in_place_keeps_its_checkpoints_until_it_is_committed(local):
    local.plan("a")
    ticket = local.begin()["ticket"]
    local.edit({"new.txt": "work\n"})
    local.finish(ticket)
    local.run("archive", "demo")
    assert "on no branch" in left(local, "--yes")["demo"]["checkpoints"]
    local.commit()
    assert left(local, "--yes")["demo"]["checkpoints"] is None
    assert refs(local, "refs/task-shepherd") == []


def test_work_that_was_set_aside_stays_and_its_command_is_never_wrapped(local):
    local.plan({"id": "a", "checks": ["false"]}, "b", worktree={})
    ticket = local.begin()["ticket"]
    local.edit({"draft.txt": "half done\n"})
    local.finish(ticket, code=1)
    local.user("skip", "a")
    local.step()
    for view in ("report", "log"):
        lines = [each.strip() for each in local.run(view, "demo").stdout.splitlines()]
        assert any(re.search("git -C .* diff-tree .* apply --whitespace=nowarn$", e) for e in lines)
    local.run("archive", "demo")
    assert "only copy" in left(local, "--yes")["demo"]["set aside"]
    (ref,) = refs(local, "refs/task-shepherd")
    assert local.git("show", f"{ref}:draft.txt") == "half done"


def test_a_new_plan_with_the_same_name_folder_and_branch_is_left_alone(local):
    first = finished(local)
    local.git("merge", local.branch)
    local.git("worktree", "remove", str(first))
    local.git("branch", "-d", local.branch)
    local.run("archive", "demo")
    local.new(reviews=NO_REVIEWS)
    ticket = local.begin()["ticket"]
    assert local.workdir == first
    assert set(left(local, "--yes")["demo"]) == {"checkpoints", "logs"}
    local.git("gc", "-q", "--prune=now")
    local.save({"second.txt": "more\n"})
    local.finish(ticket)

    local.journal.write_text("junk\n")
    assert "cannot be read" in local.run("gc", "--yes").stdout and first.exists()


def test_a_branch_that_a_plan_starts_from_stays_and_is_no_place_to_be_merged_into(local):
    finished(local, "below")
    local.plan(IMPLEMENT, name="above", worktree={"base": "shepherd/below"})
    local.implement({"above.txt": "more\n"})
    assert left(local) == {}
    squash(local, "shepherd/below")
    assert left(local, "--yes") == {"below": ALL_GO | {"branch": "The plan above starts from it."}}
    squash(local, "shepherd/above")
    assert left(local, "above", "--yes") == {"above": ALL_GO}
    assert left(local, "--yes") == {"below": {"branch": None}}


def test_it_asks_and_spares_what_changed_while_it_waited(local):
    one, two = finished(local, "one"), finished(local, "two")
    squash(local, "shepherd/one"), squash(local, "shepherd/two")
    with terminal(local, "gc") as screen:
        screen.answer("Remove it? [y/N]:", "")
    assert one.exists() and two.exists()
    with terminal(local, "gc") as screen:
        screen.expect("Remove it? [y/N]:")
        local.write(two / "thought.txt")
        screen.type("y")
        screen.expect("untracked file thought.txt")
    assert not one.exists() and (two / "thought.txt").exists()
    assert refs(local, "refs/heads") == ["refs/heads/main", "refs/heads/shepherd/two"]


def test_a_plan_archived_half_way_keeps_only_what_is_nowhere_else(local):
    local.plan(*({"id": n, "needs": [], "write": [f"{n}.txt"]} for n in "ab"), worktree={})
    busy, idle = (Path(local.next("--segment", name)["workdir"]) for name in "ab")
    local.write(busy / "half.txt")
    assert "3 worktrees, 3 branches" in local.run("archive", "demo", "--force").stdout
    assert "Removed: 2 worktrees, 2 branches" in local.run("gc", "--yes").stdout
    assert not idle.exists() and local.git("status", "-s", cwd=busy) == "?? half.txt"
