"""Work that is pushed to a fork, with its pull request and issues in the upstream project."""

import pytest

from fake_forge.desk import only_on
from fake_forge.world import git
from shipping import implement

pytestmark = pytest.mark.external

DRAFT = {"title": "Add export", "body": "Why."}


@pytest.fixture(autouse=True)
def forked(fake, desk):
    fake.fork_as_origin_of(desk.root)


def test_work_that_started_upstream_is_opened_and_followed_there(fake, desk):
    desk.push_as_another("main", {"newer.py": "newer\n"})
    fake.add_issue("Export")
    worktree, commit = implement(
        desk, "ship", "tracker", "follow", worktree={"base": "upstream/main"}
    )
    desk.step(result=DRAFT)
    asked = desk.approve_and_crash()["text"]
    assert f"against main of {fake.api.path}" in asked and "newer.py" not in asked
    assert desk.next_killed_at_every_write() == 2
    [pull] = fake.pulls.values()
    assert (pull.fork, pull.head, fake.branches()) == (fake.fork, commit, ["main"])
    assert "#1 Export" in desk.next()["brief"]
    pull.say("member", "One thing.", "changes")
    pull.thread("member", "Rename this.")
    desk.step(result={"proposals": []})
    assert desk.next()["workdir"] == str(worktree)
    desk.respond("fix", "fix", change="renamed\n")
    desk.advance()
    assert git(fake.fork, "show", "shepherd/demo:app.py") == "renamed"
    assert fake.kinds == ["push", "open", "push", "reply", "resolve"]
    pull.state = "merged"
    desk.wait()
    assert desk.next()["outcome"] == "passed"


@only_on("gitlab")
def test_the_upstream_can_be_named_and_anothers_branch_of_that_name_is_not_adopted(fake, desk):
    git(fake.bare, "branch", "shepherd/demo", "main")
    fake.add_pull("shepherd/demo", author="member")
    implement(desk, {"id": "ship", "kind": "ship", "options": {"upstream": "upstream"}})
    desk.step(result=DRAFT)
    desk.approve()
    assert desk.next()["outcome"] == "passed"
    assert [pull.fork for pull in fake.pulls.values()] == [None, fake.fork]


def test_only_the_checked_out_branchs_pull_is_taken_and_the_issue_is_upstreams(fake, desk):
    for branch in ("first", "second"):
        desk.git("switch", "-qc", branch)
        desk.git("push", "-q", "origin", branch)
        fake.add_pull(branch, fork=fake.fork)
    desk.follow("--remote", "upstream")
    assert desk.name == "follow-2"
    issue = fake.add_issue("Export as CSV")
    desk.run("new", "csv", "--issue", issue.number, "--base", "upstream/main", "--check", "true")
    assert "Export as CSV" in (desk.root / ".shepherd/plans/csv/shepherd.yaml").read_text()


@only_on("github")
def test_a_job_that_a_fork_may_not_retry_goes_to_the_user(fake, desk):
    pull = fake.add_pull("main", fork=fake.fork)
    fake.add_job(pull, "e2e", "failed")
    desk.follow(pull.number, "--remote", "upstream")
    desk.respond("retry")
    desk.advance()
    desk.wait()
    [asked] = desk.next()["requests"]
    assert "may not run it again" in asked["text"] and fake.writes == []
