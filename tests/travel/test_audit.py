"""`audit` passes only a tree that all of a plan's evidence is for."""

import json

import pytest

from task_support import NO_REVIEWS, finding
from travel_support import Clone

pytestmark = pytest.mark.process


def audit(project, ref="shepherd/demo", *flags, code=0):
    found = json.loads(project.run("audit", ref, *flags, "--json", code=code).stdout)
    assert found["passed"] == (code == 0)
    return found


def failing(found):
    return {e["name"]: e["outcome"].split("\n")[0] for e in found["evidence"] if not e["holds"]}


def test_a_colleague_finds_the_plan_and_is_told_what_came_later(task):
    task.new(check="touch by-product")
    task.implement()
    assert failing(audit(task, code=1)) == dict.fromkeys(
        ["review", "clarity", "verify"], "is pending"
    )
    task.find()
    task.find()
    task.change("verify", None)
    task.approve()
    second = Clone(task, "second", "--depth=1")
    assert "No plan is behind it" in second.run("audit", "shepherd/demo", code=1).stdout
    task.run("push", "demo")
    for ref in ("shepherd/demo", "origin/shepherd/demo", task.head):
        kinds = [each["kind"] for each in audit(second, ref)["evidence"]]
        assert kinds == ["check", "review", "review", "approval"]
    assert not second.plan_dir.exists()

    second.git("switch", "-qc", "mine", task.head)
    second.git("commit", "-q", "--amend", "-m", "Reworded")
    assert audit(second, "mine")["plan"] == "demo"
    second.write("late.txt")
    second.commit("Slip this in")
    for flags in ((), ("--rerun",)):
        found = audit(second, "HEAD", *flags, code=1)
        assert {"review", "clarity", "ship"} <= failing(found).keys()
        assert found["later"][0]["files"] == ["late.txt"]
    said = second.run("audit", "mine", code=1).stdout
    assert "Slip this in" in said and "passed only on another tree" in said
    assert audit(second, "main", code=1)["plan"] is None
    second.run("audit", "no-such-branch", code=2)


def test_a_review_of_an_earlier_tree_fails_until_it_is_made_again(task):
    task.new().implement()
    task.find(finding("Too curt"))
    task.recommend("1.1")
    assert failing(audit(task, code=1))["review"] == "left 1 finding open"
    task.decide("reject all: it is fine")
    task.find()
    task.verify({"greeting.txt": "changed after the reviews\n"})
    task.verify()
    found = audit(task, code=1)
    assert failing(found) == dict.fromkeys(["review", "clarity"], "was of another tree")
    assert found["later"][0]["files"] == ["greeting.txt"]
    task.user("reopen", "review")
    task.find()
    task.approve()
    task.find()
    task.request("ship")
    assert "1 finding rejected" in task.run("audit", "shepherd/demo").stdout


def test_a_rerun_is_in_a_clean_worktree_and_believes_no_record(task, tmp_path):
    task.write(".gitignore", "*.out\n")
    task.commit()
    task.git("push", "-q")
    checks = ['sh "$SHEPHERD_PLAN_DIR/check.sh"', "test -e by-hand.out"]
    task.plan({"id": "one", "checks": checks}, worktree={"setup": ["touch set-up.out"]})
    task.write(task.plan_dir / "check.sh", f"test -e set-up.out && pwd >> {tmp_path}/ran\n")
    task.change("one@1", {"one.txt": "1\n", "by-hand.out": "ignored\n"})
    task.run("push", "demo")
    second = Clone(task)
    (tmp_path / "ran").unlink()
    audit(second)
    assert not (tmp_path / "ran").exists()
    found = audit(second, "shepherd/demo", "--rerun", code=1)
    assert failing(found) == {"test -e by-hand.out": "failed when run again"}
    assert (tmp_path / "ran").read_text().startswith(str(second.home))
    assert second.git("branch", "--format=%(refname:short)") == "main"
    assert len(second.git("worktree", "list").splitlines()) == 1


def test_a_check_of_an_earlier_step_counts_once_it_is_run_again(task):
    task.plan({"id": "one", "checks": ["test -e one.txt"]}, "two", worktree={})
    task.change("one@1", {"one.txt": "1\n"})
    task.change("two@1", {"two.txt": "2\n"})
    assert failing(audit(task, code=1)) == {"test -e one.txt": "passed only on another tree"}
    assert audit(task, "shepherd/demo", "--rerun")["rerun"] is True


def test_no_check_a_waiver_and_a_declined_push_are_no_evidence(task):
    task.new(check=None, reviews=NO_REVIEWS).implement()
    task.verify()
    task.user("decline", task.request("ship")["id"])
    found = audit(task, code=1)
    assert "self-reported" in found["problems"][0]
    assert failing(found) == {"ship": "the push was declined"}

    task.plan({"id": "one", "checks": ["false"], "on_error": {"retries": 0}}, worktree={}, name="w")
    task.change("one@1", {"one.txt": "1\n"}, code=1)
    task.user("waive", "one")
    assert failing(audit(task, "shepherd/w", code=1)) == {"false": "failed, and was waived"}


def test_merged_work_and_work_in_place_are_audited_without_a_remote(local):
    beside = [{"id": each, "needs": [], "write": [f"{each}/**"]} for each in "ab"]
    local.plan(*beside, checks=["touch by-product"])
    for each in "ab":
        local.change(each, {f"{each}/file": "text\n"})
    local.next()
    audit(local)

    local.run("do", "Greet.", "--check", "test -e greeting.txt")
    local.name = next(local.root.glob(".shepherd/plans/*/")).name
    ticket = local.next()["ticket"]
    local.write("greeting.txt")
    local.finish(ticket)
    audit(local, "main", code=1)
    local.commit()
    assert audit(local, "main")["plan"] == local.name


def test_an_authorized_push_replaces_the_approval_of_an_earlier_one(task):
    task.new(reviews=NO_REVIEWS).implement()
    task.verify()
    task.approve()
    task.next()
    task.run("revise", "demo", "Say more.")
    task.change("implement.revision.1", {"greeting.txt": "more\n"})
    task.verify()
    assert failing(audit(task, code=1)) == {"ship": "the push was approved for another tree"}
    task.user("authorize", "push")
    assert task.next()["outcome"] == "passed"
    assert "approval" not in [each["kind"] for each in audit(task)["evidence"]]


@pytest.mark.parametrize("base", ["origin/main", "other"])
def test_a_review_is_not_claimed_for_unmerged_commits_under_the_work(task, base):
    task.git("switch", "-qc", "other")
    task.write("unreviewed.txt")
    under = task.commit()
    task.new("--base", base).through_verify()
    reviews = [each["outcome"] for each in audit(task)["evidence"] if each["kind"] == "review"]
    limit = f"only the changes after {under[:12]}"
    assert [limit in each for each in reviews] == [base == "other"] * 2


@pytest.mark.parametrize("ref", ["shepherd/demo", "origin/shepherd/demo"])
def test_a_branch_that_is_out_of_date_here_is_named_as_such_without_a_fetch(task, ref):
    task.new(reviews=NO_REVIEWS)
    task.implement()
    task.run("push", "demo")
    second = Clone(task)
    second.git("branch", "--no-track", "shepherd/demo", "origin/shepherd/demo")
    task.verify({"more.txt": "more\n"})
    task.verify()
    task.approve()
    task.run("push", "demo")
    said, _, newer = audit(second, ref, code=1)["remarks"][0].partition(": shepherd audit ")
    assert said.startswith(f"This clone's {ref} lacks commits")
    assert audit(second, newer)["remarks"] == []


def test_reviews_that_a_rebase_outdated_are_mended_by_the_command_that_is_printed(task):
    task.new().implement()
    task.find()
    task.find()
    task.run("push", "demo")
    task.move_base({"theirs.txt": "new\n"})
    task.verify()
    assert "was amended or rebased, so this replaced" in task.run("push", "demo").stdout
    found = audit(task, code=1)
    assert set(failing(found)) == {"review", "clarity"}
    task.run(*found["remarks"][0].partition("runs: shepherd ")[2].split())
    brief = task.find()["brief"]
    assert "moved onto a newer base" in brief and "theirs.txt" not in brief
    task.decide("redo")
    task.find()
    task.verify()
    audit(task)
