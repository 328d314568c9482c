"""Evidence belongs to one tree."""

import json

import pytest
import yaml

MAKES = {"id": "a", "checks": ["test -f made"]}


def runs(project):
    log = project.root.parent / "runs"
    return len(log.read_text().splitlines()) if log.exists() else 0


def break_the_first(project, first=MAKES, **keys):
    project.plan(first, "b", **keys)
    project.next()
    project.write("made")
    project.finish("a@1")
    project.next()
    (project.root / "made").unlink()
    project.finish("b@1")


def test_a_check_that_later_work_broke_is_sent_back_once(project):
    break_the_first(project, prove=True)
    again = project.next()
    assert again["ticket"] == "a@2"
    assert "fails on the final tree" in again["brief"]
    project.write("made")
    project.finish("a@2")
    assert project.next()["outcome"] == "passed"


def test_checks_that_cannot_hold_together_never_end_passed(project):
    project.plan(MAKES, {"id": "b", "checks": ["test ! -f made"]}, prove=True)
    for _ in range(10):
        status = project.next()
        if status["state"] == "complete":
            break
        made = project.write("made")
        if status["segment"] == "b":
            made.unlink()
        project.finish(status["ticket"])
    assert status["outcome"] == "partial"
    assert project.states() == {"a": "failed", "b": "done"}


@pytest.mark.parametrize(
    ("first", "keys"),
    [
        (MAKES, {}),
        (MAKES | {"prove": False}, {"prove": True}),
        ({"id": "a", "checks": [{"run": "test -f made", "this_step_only": True}]}, {"prove": True}),
    ],
)
def test_a_check_that_need_not_last_is_not_run_again(project, first, keys):
    break_the_first(project, first, **keys)
    assert project.next()["outcome"] == "passed"


@pytest.mark.parametrize(("prove", "expected"), [(False, 2), (True, 3)])
def test_a_shared_check_runs_once_for_each_tree(project, prove, expected):
    project.plan("a", "b", checks=["echo >> ../runs"], prove=prove)
    for name in "ab":
        project.next()
        project.write(f"{name}.txt")
        project.finish(name)
    assert project.next()["outcome"] == "passed"
    assert runs(project) == expected


def test_the_final_tree_is_checked_before_the_worktree_goes(project):
    project.plan(MAKES, "b", {"id": "end", "kind": "cleanup"}, prove=True, worktree={})
    made = project.write(project.next()["workdir"] + "/made")
    project.finish("a@1")
    project.next()
    made.unlink()
    project.finish("b@1")
    assert project.next()["ticket"] == "a@2"


def test_a_waiver_holds_as_long_as_its_tree_does(project):
    project.plan("a", "b", "c", checks=["false"])
    project.step(code=1)
    project.user("waive")
    assert "Waived: false" in project.finish(project.next()["ticket"]).stdout
    project.next()
    project.write("changed")
    project.finish("c", code=1)


def test_a_segment_can_leave_out_the_plans_checks(project):
    project.plan({"id": "a", "plan_checks": False, "checks": ["true"]}, "b", checks=["false"])
    project.step()
    project.step(code=1)


@pytest.mark.parametrize("changes", [True, False])
def test_a_review_of_changed_work_gets_a_new_round_and_no_recheck(project, changes):
    review = {"id": "review", "kind": "review", "options": {"skill": "builtin"}}
    project.plan({"id": "work", "checks": ["true"]}, review)
    project.next()
    project.write("one.py")
    project.finish("work")
    project.step(result={"findings": []})
    project.user("reopen", "work", "--recheck")
    project.next()
    if changes:
        project.write("two.py")
    project.finish("work")
    assert project.next().get("ticket") == ("review.2.find@1" if changes else None)


@pytest.mark.parametrize(
    "command",
    [
        ["do", "x", "--check", "true"],
        ["new", "p", "--task", "x", "--check", "true"],
        ["new", "p", "--split", "x"],
        *(["new", "p", "--template", t] for t in ("starter", "bug-fix", "feature")),
        ["new", "p", "--template", "parallel-refactor"],
        ["import", "tasks.md", "--name", "p", "--check", "true"],
    ],
)
@pytest.mark.parametrize("flags", [[], ["--no-prove"]])
def test_every_shortcut_writes_prove(project, command, flags):
    project.write("tasks.md", "- [ ] T001 Write the thing\n")
    project.run(*command, *flags)
    (written,) = project.root.glob(".shepherd/plans/*/shepherd.yaml")
    assert yaml.safe_load(written.read_text()).get("prove") is (None if flags else True)


@pytest.mark.parametrize("command", [["do", "x"], ["new", "p", "--task", "x"]])
def test_known_failures_is_written_on_each_check(project, command):
    assert "--check" in project.run(*command, "--known-failures", code=2).stderr
    made = json.loads(project.run(*command, "--known-failures", "--check", "true", "--json").stdout)
    assert "known_failures: true" in (project.root / made["plan"] / "shepherd.yaml").read_text()


def test_adding_a_lenient_twin_of_a_check_needs_approval(project):
    project.plan({"id": "a", "checks": ["false"]})
    project.next()
    project.plan({"id": "a", "checks": [{"run": "false", "known_failures": True}, "false"]})
    assert project.next()["reason"] == "plan-edit"


def test_undoing_what_broke_a_check_needs_no_step_to_mend_it(project):
    break_the_first(project, prove=True)
    assert project.next()["ticket"] == "a@2"
    project.user("undo", "b")
    assert project.states() == {"a": "done", "b": "pending"}
    project.step()
    assert project.next()["outcome"] == "passed"


@pytest.mark.parametrize("verb", ["reopen", "undo"])
def test_a_small_task_can_be_taken_back_after_it_archived_itself(project, verb):
    project.run("do", "fix", "--check", "true")
    project.name = "do-fix"
    project.write("fixed")
    project.finish("do@1")
    project.user(verb, "do", note="Not like that.")
    assert (project.root / "fixed").exists() == (verb == "reopen")
    assert "Not like that." in project.next()["brief"]
    project.finish("do@2")
    assert (project.root / ".shepherd/archives/do-fix/journal.jsonl").exists()


def test_check_shows_the_cautions_that_finish_would(project):
    project.plan(MAKES | {"checks": ["true"]})
    project.next()
    assert [each["kind"] for each in project.json("check")["cautions"]] == ["nothing-changed"]


def test_skipping_a_stale_segment_says_that_its_work_stays(project):
    project.plan("a", "b")
    project.step()
    project.next()
    project.write("b.txt")
    project.finish("b")
    project.user("reopen", "a")
    assert "finished stays" in project.user("skip", "b").stdout
