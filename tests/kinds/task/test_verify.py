import pytest

from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.store import Store
from task_support import IMPLEMENT, MANUAL_CHECK, NO_REVIEWS, VERIFY


def implemented(task, files=None, **keys):
    task.plan(IMPLEMENT, VERIFY, **keys)
    task.implement(files)


def continue_rebase(task, files):
    task.edit(files)
    task.git("add", "-A", cwd=task.workdir)
    task.git("-c", "core.editor=true", "rebase", "--continue", cwd=task.workdir)


def test_with_nothing_to_verify_by_the_step_says_so_and_passes(task):
    implemented(task)
    assert "no `verify-*` skill" in task.verify()["brief"]
    assert task.next()["outcome"] == "passed"
    assert "No manual check" in task.run("report", task.name).stdout


@pytest.mark.parametrize(
    ("verify", "files", "label"),
    [
        ({}, {"README.md": "See the manual.\nRun the tests with pytest.\n"}, "done"),
        ({"checks": ": own"}, None, "verified"),
        ({"checks": "false"}, None, "active"),
        ({"instructions": "Open the page."}, None, "active"),
        ({}, {"docs/testing.md": "## Manual testing\n"}, "active"),
    ],
)
def test_an_agent_verifies_only_if_there_is_something_to_try_or_mend(task, verify, files, label):
    (task.root / MANUAL_CHECK).unlink()
    task.plan(IMPLEMENT, VERIFY | verify, checks="true")
    task.implement(files)
    if label == "active":
        task.begin("verify")
        return
    assert task.next()["outcome"] == "passed"
    assert task.segment("verify")["verified_commit"] == task.head
    assert Store(PlanDir.at(task.plan_dir)).read().progress["verify"].label == label
    assert "No manual check" in task.run("report", task.name).stdout


def test_the_ending_says_as_status_does_that_verify_was_not_run(task):
    (task.root / MANUAL_CHECK).unlink()
    task.plan(IMPLEMENT, VERIFY, checks="true")
    task.implement()
    assert "verify (not run): No manual check" in task.run("next", task.name).stdout
    assert "1 not run" in task.run("status", task.name).stdout


def test_the_evidence_of_a_documented_check_reaches_the_report(task):
    implemented(task)
    task.answer({"evidence": ["Opened the page and saw the greeting."]}, "verify")
    report = task.run("report", task.name).stdout
    assert "Opened the page" in report and "No manual check" not in report


def test_the_projects_verify_skills_are_named_tracked_or_not(task):
    untracked = task.write(".agents/skills/verify-api/SKILL.md")
    implemented(task, {".claude/skills/verify-ui/SKILL.md": "Click it.\n"})
    brief = task.verify()["brief"]
    assert f"verify-ui: {task.workdir}/.claude/skills/verify-ui/SKILL.md" in brief
    assert f"verify-api: {untracked}" in brief


def test_a_change_reopens_verify_three_times_at_most(task):
    implemented(task)
    tickets = [task.verify({"greeting.txt": f"{n}\n"})["ticket"] for n in range(4)]
    assert tickets == ["verify@1", "verify@2", "verify@3", "verify@4"]
    assert "not verified" in task.request("verify-cap")["text"]
    task.user("resume")
    task.verify()
    assert task.next()["outcome"] == "passed"


def test_a_moved_base_is_rebased_onto_and_checked_again(task, tmp_path):
    implemented(task, checks=f"ls >> {tmp_path}/seen", protect="theirs.txt")
    task.git("config", "rebase.updateRefs", "true")
    task.git("branch", "mine", task.branch)
    mine = task.git("rev-parse", "mine")
    base = task.move_base({"theirs.txt": "new\n"})

    brief = task.begin("verify")["brief"]

    assert task.git("rev-parse", f"{task.branch}~") == base
    assert f"Review range: {base}..{task.git('rev-parse', task.branch)}" in brief
    assert (tmp_path / "seen").read_text().endswith("greeting.txt\ntheirs.txt\n")
    assert task.git("rev-parse", "mine") == mine


@pytest.mark.parametrize("moved", [False, True])
def test_the_ship_question_tells_of_a_rebase(task, moved):
    task.new(reviews=NO_REVIEWS).implement()
    if moved:
        task.move_base({"theirs.txt": "new\n"})
    task.verify()
    assert ("onto which `verify` rebased it." in task.request("ship")["text"]) == moved


@pytest.mark.parametrize("moved", [False, True])
def test_verify_with_no_agent_says_whether_it_ran_the_checks(task, moved):
    (task.root / MANUAL_CHECK).unlink()
    task.new(reviews=NO_REVIEWS).implement()
    if moved:
        task.move_base({"theirs.txt": "new\n"})
    ran, idle = "verify (done): The checks passed on the final code.", "verify (not run): No manual"
    assert (ran if moved else idle) in task.run("next", "demo").stdout


def test_checks_that_fail_on_the_new_base_go_to_the_implementer(task):
    implemented(task, checks="test ! -f strict -o -f adapted")
    task.move_base({"strict": ""})
    assert "test ! -f strict" in task.change("verify.rebase", {"adapted": ""}, amend=True)["brief"]
    task.verify()
    assert task.next()["outcome"] == "passed"


def test_a_conflict_goes_to_the_implementer_until_it_is_resolved(task):
    task.plan({**IMPLEMENT, "write": "greeting.txt"}, VERIFY)
    task.implement()
    base = task.move_base({"greeting.txt": "bonjour\n", "outside.txt": ""})

    shown = task.begin("verify.rebase")
    assert shown["role"] == "delegated-executor" and "greeting.txt" in shown["brief"]
    task.finish(shown["ticket"], code=1)
    continue_rebase(task, {})
    assert "conflict markers" not in task.change("verify.rebase", None)["brief"]
    assert (
        "conflict markers"
        in task.change("verify.rebase", {"greeting.txt": "both\n"}, amend=True)["brief"]
    )

    task.verify()
    assert task.git("rev-parse", f"{task.branch}~") == base
    assert task.git("show", f"{task.branch}:greeting.txt") == "both"


def test_a_rebase_that_is_only_ever_aborted_ends_with_the_user(task):
    task.plan(IMPLEMENT, {**VERIFY, "on_error": {"retries": 1}})
    task.implement()
    task.move_base({"greeting.txt": "bonjour\n"})
    for _ in range(2):
        ticket = task.begin("verify.rebase")["ticket"]
        task.git("rebase", "--abort", cwd=task.workdir)
        task.finish(ticket)
    task.request("rebase-cap")
    task.user("resume")
    ticket = task.begin("verify.rebase")["ticket"]
    continue_rebase(task, {"greeting.txt": "both\n"})
    task.finish(ticket)
    task.begin("verify")


def test_commits_dropped_from_the_base_are_not_carried_along(task):
    task.move_base({"withdrawn.txt": ""})
    implemented(task)
    task.git("update-ref", "refs/heads/main", "main~", cwd=task.remote)
    task.begin("verify")
    assert task.git("diff", "--name-only", "main", task.branch) == "greeting.txt"


@pytest.mark.process
@pytest.mark.parametrize("name", ["theirs.txt", "greeting.txt"])
def test_a_sigkill_during_the_rebase_recovers(task, trap, name):
    implemented(task, {"a.txt": "first\n", "greeting.txt": "hello\n"})
    base = task.move_base({"b.txt": "first\n", "theirs.txt": "new\n"})
    trap.in_checkout_of(name)
    trap.kill("next")
    task.verify()
    assert task.git("diff", "--name-only", base, task.branch).split() == ["a.txt", "greeting.txt"]
    assert task.git("status", "--porcelain", cwd=task.workdir) == ""


@pytest.mark.parametrize("work", ["none", "evidence", "rebase", "own check"])
def test_a_verify_with_nothing_to_do_is_not_called_verified(task, work):
    verify = {"id": "verify", "kind": "verify", "checks": [": own"] if work == "own check" else []}
    task.plan(IMPLEMENT, verify, checks="true", prove=True)
    task.implement()
    if work == "rebase":
        task.move_base({"other.txt": ""})
    task.answer({"evidence": "Ran it."} if work == "evidence" else {}, "verify")
    state = Store(PlanDir.at(task.plan_dir)).read()
    assert state.progress["verify"].label == ("done" if work == "none" else "verified")


def test_a_rebase_with_no_check_to_run_is_not_called_done(task):
    (task.root / MANUAL_CHECK).unlink()
    implemented(task)
    task.move_base({"other.txt": ""})
    assert "verify (not run): No manual check" in task.run("next", task.name).stdout


def test_after_a_rebase_the_report_counts_the_tests_of_the_final_tree(task):
    (task.root / MANUAL_CHECK).unlink()
    check = 'echo "== $(ls *.txt | wc -l) passed in 0.01s =="'
    implemented(task, checks=check)
    task.move_base({"a.txt": "", "b.txt": ""})
    assert task.next()["outcome"] == "passed"
    report = " ".join(task.run("report", task.name).stdout.split())
    assert "(3 passed) on the final tree" in report
    assert "Verification the checks alone were run on" in report
