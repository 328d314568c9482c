import shlex
import shutil
from pathlib import Path

import pytest

from task_support import CLEANUP, Task, bug, bytes_of

pytestmark = pytest.mark.long


def writer(name, needs=(), **keys):
    return {"id": name, "needs": list(needs), "write": [f"/{name}.*"], **keys}


def begin(task, segment):
    shown = task.next("--segment", segment)
    assert shown.get("segment") == segment, shown
    task.workdir = Path(shown["workdir"])
    return shown


def work(task, segment, files=None, code=0):
    shown = begin(task, segment)
    task.edit({f"{segment}.txt": f"{segment}\n"} if files is None else files)
    task.finish(shown["ticket"], code=code)
    return shown


def on_branch(task):
    return set(task.git("ls-tree", "-r", "--name-only", task.branch).split()) - {"README.md"}


def tip(task):
    return task.git("rev-parse", task.branch)


def nothing_is_left_over(task):
    branches = task.git("for-each-ref", "--format=%(refname:short)", "refs/heads").split()
    return branches == ["main", task.branch] and len(task.git("worktree", "list").splitlines()) == 2


def test_a_diamond_ends_with_all_its_work_merged(project):
    task = Task(project)
    last = {"id": "last", "needs": ["left", "right"], "checks": "cat left.txt right.txt"}
    task.plan("first", writer("left", ["first"]), writer("right", ["first"]), last)
    task.write("README.md", "Half an edit.\n")
    before = bytes_of(task.root)

    work(task, "first")
    places = [Path(begin(task, side)["workdir"]) for side in ("left", "right")]
    assert places[0] != places[1] and all((each / "first.txt").exists() for each in places)
    work(task, "right")
    work(task, "left")
    work(task, "last")

    assert task.next()["outcome"] == "passed"
    assert on_branch(task) == {"first.txt", "left.txt", "right.txt", "last.txt"}
    assert nothing_is_left_over(task)
    assert bytes_of(task.root) == before


def test_a_graph_starts_from_what_the_user_has_checked_out(task):
    task.write("local.txt")
    task.commit("Not pushed")
    task.plan(writer("a"), writer("b"))
    begin(task, "a")
    assert (task.workdir / "local.txt").exists()


@pytest.mark.parametrize("holder", ["plan", "a", "b"])
def test_two_that_pass_alone_and_fail_together_are_caught(task, holder):
    check = {"checks": "test $(cat ?.txt | sort | uniq -d | wc -l) = 0"}
    segments = [writer(name, **(check if name == holder else {})) for name in "ab"]
    task.plan(*segments, **(check if holder == "plan" else {}))
    begin(task, "b")
    work(task, "a", {"a.txt": "port 80\n"})
    merged = tip(task)

    work(task, "b", {"b.txt": "port 80\n"}, code=1)
    again = begin(task, "b")

    assert again["ticket"] == "b@2" and again["brief"].count("Check failed") == 1
    assert "attempt 2 of 3" in again["brief"]
    assert tip(task) == merged
    work(task, "b", {"b.txt": "port 81\n"})
    assert task.next()["outcome"] == "passed"
    assert on_branch(task) == {"a.txt", "b.txt"}


def test_a_siblings_check_that_later_work_outdated_is_not_held_against_another(task):
    red = writer("a", checks="test ! -f fix.txt")
    task.plan(red, writer("fix", ["a"]), writer("b"))
    for segment in ("a", "fix", "b"):
        work(task, segment)
    assert task.next()["outcome"] == "passed"


@pytest.mark.parametrize("then", ["block", "continue"])
def test_failed_merges_are_bounded_by_on_error_and_keep_the_work(task, then):
    failing = writer("b", on_error={"retries": 1, "then": then})
    task.plan(writer("a", checks="test ! -f b.txt"), failing, CLEANUP)
    work(task, "a")
    work(task, "b", code=1)
    work(task, "b", code=1)
    if then == "block":
        assert "a check of a" in task.request("merge-failed")["text"]
        task.user("skip")
    assert task.approve()["reason"] == "cleanup"
    assert task.next()["outcome"] == "partial"
    assert on_branch(task) == {"a.txt"}
    assert task.git("show", f"{task.branch}--b:b.txt") == "b"


def test_a_conflict_returns_to_the_segment_until_its_markers_are_gone(task):
    task.plan(writer("a"), writer("b"))
    shared = Path(begin(task, "a")["worktree"])
    task.write(shared / "a.txt", "the user's\n")
    theirs = task.commit("By hand", cwd=shared)

    work(task, "a", code=1)
    assert "conflicts with" in work(task, "a", {}, code=1)["brief"]
    assert "<<<<<<<" in Path(begin(task, "a")["workdir"], "a.txt").read_text()
    assert tip(task) == theirs
    work(task, "a", {"a.txt": "both\n"})
    work(task, "b")

    assert task.next()["outcome"] == "passed"
    assert task.git("show", f"{task.branch}:a.txt") == "both"


def test_a_merge_that_drops_a_siblings_work_is_turned_back(task):
    task.plan(writer("a"), writer("b"))
    begin(task, "b")
    work(task, "a")
    ticket = begin(task, "b")["ticket"]
    task.git("merge", "-q", "-s", "ours", "--no-edit", task.branch, cwd=task.workdir)
    task.finish(ticket, code=1)
    assert "would undo" in begin(task, "b")["brief"]
    assert on_branch(task) == {"a.txt"}


def test_a_waived_check_is_not_asked_again_and_stays_waived(task):
    task.plan(writer("a", checks=["true", "false"], on_error="block"), writer("b"))
    ticket = begin(task, "a")["ticket"]
    task.edit({"a.txt": ""})
    task.finish(ticket, code=1)
    task.user("waive")
    work(task, "b")
    assert task.next()["outcome"] == "partial"
    assert on_branch(task) == {"a.txt", "b.txt"}


def test_a_reopened_segment_starts_from_all_that_is_merged(task):
    task.plan(writer("a"), writer("b"))
    work(task, "a")
    work(task, "b")
    task.user("reopen", "a")
    begin(task, "a")
    assert (task.workdir / "b.txt").exists()
    work(task, "a", {"a.md": ""})
    assert task.next()["outcome"] == "passed"
    assert on_branch(task) == {"a.txt", "a.md", "b.txt"}


def test_a_worktree_with_more_in_it_than_was_merged_is_kept(task):
    task.write(".gitignore", "*.db\n")
    task.commit()
    task.plan(writer("a"), writer("b"))
    begin(task, "a")
    task.edit({"a.txt": "", "results.db": "a day's work"})
    assert "results.db" in task.finish("a").stdout
    assert (task.workdir / "results.db").exists()


@pytest.mark.process
def test_sixteen_writers_closing_at_once_lose_nothing(task):
    names = [f"w{number}" for number in range(16)]
    task.plan(*map(writer, names))
    for name in names:
        begin(task, name)
        task.edit({f"{name}.txt": name})
    closing = [task.start("finish", task.name, name) for name in names]
    outputs = [(each.communicate(), each.returncode) for each in closing]
    assert [code for _, code in outputs] == [0] * 16, outputs
    assert task.next()["outcome"] == "passed"
    assert on_branch(task) == {f"{name}.txt" for name in names}
    assert nothing_is_left_over(task)


@pytest.mark.process
@pytest.mark.parametrize("moment", ["merge", "check", "fast-forward", "ref"])
def test_a_sigkill_during_a_merge_recovers(task, trap, moment):
    if moment == "ref":
        trap.in_update_of(task.branch)
    elif moment != "check":
        trap.in_checkout_of("a.txt" if moment == "merge" else "b.txt")
    check = f"test ! -f a.txt || {trap.command}" if moment == "check" else "true"
    task.plan(writer("a"), writer("b", checks=check))
    begin(task, "b")
    task.edit({"b.md": "first\n", "b.txt": "second\n"})
    work(task, "a", {"a.md": "first\n", "a.txt": "second\n"})
    merged = tip(task)

    trap.kill("finish", "b")

    assert tip(task) == merged
    shown = task.next()
    assert shown.get("outcome") == "passed", shown
    assert on_branch(task) == {"a.md", "a.txt", "b.md", "b.txt"}
    assert task.git("status", "--porcelain", cwd=shown["worktree"]) == ""
    assert nothing_is_left_over(task)


def test_what_is_mended_before_the_next_attempt_begins_is_judged_and_merged(task):
    task.plan(writer("a", checks="test ! -f b.txt -o -f b.cfg"), writer("b"))
    work(task, "a")
    work(task, "b", code=1)
    task.edit({"b.cfg": "", "stray": ""})
    work(task, "b", code=1)
    work(task, "b", {"stray": None})
    assert on_branch(task) == {"a.txt", "b.txt", "b.cfg"}


def test_what_a_formatter_makes_of_the_merged_tree_is_what_lands(task):
    task.plan(writer("a"), writer("b", checks="cat ?.txt > b.index"))
    begin(task, "b")
    task.edit({"b.index": ""})
    work(task, "a")
    work(task, "b")
    assert task.git("show", f"{task.branch}:b.index") == "a\nb"


def test_a_segments_deleted_worktree_is_made_again(task):
    task.plan(writer("a"), writer("b"))
    work(task, "b")
    begin(task, "a")
    shutil.rmtree(task.workdir)
    task.request("worktree-gone")
    task.user("resume")
    work(task, "a")
    assert task.next()["outcome"] == "passed"


def test_next_names_the_steps_that_may_run_beside_the_one_it_begins(task):
    task.plan(writer("a"), writer("b"), writer("later", ["a"]))
    assert "beside this step: b. " in task.run("next", task.name).stdout


def test_a_splits_request_says_what_the_worktrees_will_lack(task):
    task.write("README.md", "Half an edit.\n")
    task.run("new", task.name, "--split", "Port it.")
    tasks = [writer(name, instructions="Do it.", criteria=["Done."]) for name in "ab"]
    task.answer({"goal": "Port it.", "scope": "All.", "segments": tasks})
    assert "uncommitted README.md" in task.request("split")["text"]


@pytest.fixture
def joined(task):
    """Two merged writers, then `last` in the plan's own worktree, and a reviewer."""
    review = {"id": "audit", "role": "reviewer"}
    task.plan(writer("a"), writer("b"), writer("last", ["a", "b"]), review)
    work(task, "a")
    work(task, "b")
    return task


def test_a_suspended_step_does_not_answer_for_a_later_merge(joined):
    begin(joined, "last")
    joined.finish("last", "--status", "blocked", "--note", "a.txt is wrong.")
    joined.user("reopen", "a", "--recheck", note="Spell it in capitals.")
    work(joined, "a", {"a.txt": "A\n"})
    joined.user("resume")
    assert "Spell it in capitals." in work(joined, "last", {"a.txt": "mine\n"}, code=1)["brief"]
    work(joined, "last", {"a.txt": "A\n", "last.txt": "last\n"})


def test_a_suspended_review_does_not_answer_for_a_later_merge(joined):
    work(joined, "last")
    begin(joined, "audit")
    joined.user("reopen", "a", "--recheck")
    work(joined, "a", {"a.txt": "A\n"})
    joined.find()
    assert joined.next()["outcome"] == "passed"


def test_a_finding_goes_past_the_nearest_writer_to_the_files_author(joined):
    work(joined, "last")
    assert "Do a." in joined.find(bug("Lower case", file="a.txt"))["brief"]
    assert "important: Lower case" in joined.run("log", "demo").stdout
    assert "Lower case" in work(joined, "a", {"a.txt": "A\n"})["brief"]
    assert "+A" in joined.find()["brief"]
    assert joined.next()["outcome"] == "passed"


def test_the_user_is_told_how_to_take_a_branch_that_nothing_ships(joined):
    work(joined, "last")
    joined.find()
    for verb in ("next", "status", "report"):
        assert f"git merge {joined.branch}" in joined.run(verb, "demo").stdout
    for line in joined.run("next", "demo").stdout.splitlines()[-2:]:
        joined.git(*shlex.split(line)[1:])
    assert (joined.root / "last.txt").exists()
    assert "git " not in joined.run("status", "demo").stdout
