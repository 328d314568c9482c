"""Ship, with and without a forge, and the tracker and follow that come after it."""

import json

import pytest

from fake_forge.desk import only_on
from fake_forge.server import bad_gateway
from fake_forge.world import Refusal, git
from shipping import implement
from task_shepherd.forges import posted

DRAFT = {"title": "Add export", "body": "@notes.txt says why.\n/merge"}
FINDINGS = [
    {"title": "Slow on big files", "severity": "important", "pass": "scope", "file": "app.py"},
    {"title": "Vague name", "severity": "nit", "pass": "compliance", "file": "app.py", "line": 1},
]


def review_with_a_deferred_item(desk, *later):
    review = {"id": "review", "kind": "review", "options": {"skill": "builtin"}}
    implement(desk, review, *later, checks=["test -f app.py"])
    desk.step(result={"findings": FINDINGS})
    desk.step(result={"recommendations": [{"id": "1.1", "action": "reject", "reason": "Later."}]})
    desk.run("decide", desk.name, "defer 1")


@pytest.fixture
def bare(project):
    project.git("clone", "-q", "--bare", ".", "../remote.git")
    project.git("remote", "add", "origin", "../remote.git")
    return project.root.parent / "remote.git"


def test_only_the_approved_commit_is_pushed(project, bare):
    worktree, commit = implement(project, "ship", "tracker", "follow", mode="unsupervised")
    project.git("tag", "-am", "Private", "private", commit)
    project.git("config", "push.followTags", "true")
    [request] = project.next()["requests"]
    assert commit in request["text"]
    later = project.commit("Unseen", cwd=worktree)
    output = project.user("approve", request["id"]).stdout
    output += project.run("next", project.name).stdout
    assert git(bare, "rev-parse", "shepherd/demo") == commit
    assert git(bare, "tag") == ""
    assert later in output and "no tracker to update" in output and "nothing to follow" in output
    assert project.next()["outcome"] == "passed"


def test_a_commit_added_before_the_answer_makes_a_new_question(project, bare):
    worktree, _ = implement(project, "ship")
    [stale] = project.next()["requests"]
    later = project.commit("A last touch", cwd=worktree)
    assert later in project.next()["requests"][0]["text"]
    project.user("approve", stale["id"], code=3)


def test_declining_keeps_the_branch_and_pushes_nothing(project, bare):
    _, commit = implement(project, "ship")
    project.user("decline", project.next()["requests"][0]["id"])
    assert project.next()["state"] == "complete"
    assert (git(bare, "branch"), project.git("rev-parse", "shepherd/demo")) == ("* main", commit)


def test_a_push_is_for_the_address_that_was_shown(project, bare):
    implement(project, "ship")
    [request] = project.next()["requests"]
    project.git("clone", "-q", "--bare", str(bare), "../elsewhere.git")
    project.git("remote", "set-url", "origin", "../elsewhere.git")
    assert "points elsewhere" in project.user("approve", request["id"]).stdout


def test_without_a_remote_it_says_so(project, bare):
    project.git("remote", "remove", "origin")
    implement(project, "ship")
    assert "no remote" in project.run("next", project.name).stdout
    assert project.next()["outcome"] == "passed"


@pytest.mark.external
@only_on("gitlab")
def test_an_unclear_forge_is_asked_once(fake, desk, monkeypatch):
    monkeypatch.delenv("GITLAB_HOST")
    fake.add_issue("Export")
    implement(desk, "ship", "tracker")
    assert desk.next()["reason"] == "forge"
    desk.run("decide", desk.name, "gitea", code=2)
    desk.run("decide", desk.name, "GitLab")
    desk.step(result=DRAFT)
    desk.approve()
    assert desk.next()["ticket"] == "tracker.propose@1"


@pytest.mark.external
@only_on("github")
def test_a_signed_out_user_may_push_without_the_forge(fake, desk):
    def signed_out():
        raise Refusal(401, "Bad credentials")

    fake.before_request = signed_out
    implement(desk, "ship", "tracker")
    assert "Bad credentials" in desk.next()["requests"][0]["text"]
    desk.run("decide", desk.name, "none")
    desk.approve()
    assert (desk.next()["outcome"], fake.kinds) == ("passed", ["push"])


@pytest.mark.external
def test_the_approved_text_is_opened_once_through_kills(fake, desk):
    desk.push_as_another("main", {".github/pull_request_template.md": "## Risk\n"})
    review_with_a_deferred_item(desk, {"id": "ship", "kind": "ship", "options": {"issue": "7"}})
    assert "## Risk" in desk.next()["brief"]
    desk.step(result={**DRAFT, "title": "wip"})
    assert "wip" in desk.next()["requests"][0]["text"]
    desk.run("decide", desk.name, "A real title")
    assert "A real title" in desk.next()["brief"]
    desk.step(result=DRAFT)
    asked = desk.approve_and_crash()["text"]
    assert desk.next_killed_at_every_write() == 2
    [pull] = fake.pulls.values()
    assert (fake.kinds, pull.title, pull.base) == (["push", "open"], "Add export", "main")
    parts = ["@notes.txt", "Closes #7", "`test -f app.py`: passed", "1 deferred"]
    parts += ["## Nits (non-blocking)\n\n- Vague name (`app.py:1`)"]
    assert [part for part in parts if part not in pull.body or part not in asked] == []


@pytest.mark.external
@only_on("github")
def test_an_existing_pull_is_adopted_and_followed_in_the_plans_worktree(fake, desk):
    worktree, commit = implement(desk, "ship", "follow", "cleanup")
    git(fake.bare, "branch", "shepherd/demo", "main")
    pull = fake.add_pull("shepherd/demo")
    pull.thread("member", "Rename this.")
    assert "pull request #1" in desk.approve()["text"]
    desk.commit("Unseen", cwd=worktree)
    assert "nobody approved" in desk.next()["requests"][0]["text"]
    desk.git("reset", "-q", "--hard", commit, cwd=worktree)
    desk.user("resume")
    assert desk.next()["workdir"] == str(worktree)
    desk.respond("fix", change="renamed\n")
    desk.advance()
    fake.add_job(pull, "test", "passed")
    desk.user("authorize", "merge")
    desk.advance()
    desk.wait()
    assert desk.next()["outcome"] == "passed"
    assert fake.kinds == ["push", "push", "reply", "resolve", "merge", "delete"]
    assert not worktree.exists()
    told = desk.run("next", desk.name).stdout
    assert "was merged into main" in told and "not pushed" not in told
    # The forge's word is enough, with nothing fetched.
    assert "Removed: 1 branch, checkpoints" in desk.run("gc", "--yes").stdout
    assert not desk.git("branch", "--list", "shepherd/*")
    assert f"Pushed {pull.head}" in " ".join(desk.run("report", desk.name).stdout.split())


@pytest.mark.external
def test_the_tracker_applies_the_chosen_proposals_once(fake, desk):
    for number in range(1, 131):
        fake.add_issue(f"Issue {number}", f"Body of {number}")
    review_with_a_deferred_item(desk, "tracker")
    step = desk.next()
    assert "#130 Issue 130" in step["brief"] and "review:1.1 Slow on big files" in step["brief"]
    proposals = [
        {"action": "comment", "issue": 130, "body": "Partly done.\n/close"},
        {"action": "comment", "issue": 1, "body": "Unwanted."},
        {"action": "edit", "issue": 2, "body": "Narrower now."},
        {"action": "edit", "issue": 3, "body": "Stale."},
        {"action": "create", "title": "Stream big files", "body": "Slow.", "finding": "review:1.1"},
    ]
    desk.finish(step["ticket"], result={"proposals": proposals[:4]}, code=2)
    desk.finish(step["ticket"], result={"proposals": proposals})
    assert (desk.next()["reason"], fake.writes) == ("tracker", [])
    fake.issues[3].body = "Rewritten by its author"
    desk.run("decide", desk.name, "1, 9", code=2)
    desk.run("decide", desk.name, "all except 2")
    assert desk.next_killed_at_every_write() == 3
    assert [write[:2] for write in fake.writes] == [("comment", 130), ("edit", 2), ("issue", 131)]
    assert "Did not edit #3" in desk.status()["segments"][-1]["applied"][2]
    report = " ".join(desk.run("report", desk.name).stdout.split())
    assert "Opened #131" in report and "for the finding review:1.1" in report


@pytest.mark.external
def test_a_502_after_opening_and_filing_repeats_neither(fake, desk):
    fake.add_issue("Export")
    implement(desk, "ship", "tracker", mode="unsupervised")
    desk.fail_after_every_write(bad_gateway())
    desk.step(result=DRAFT)
    desk.approve()
    desk.advance()
    desk.wait()
    desk.step(result={"proposals": [{"action": "create", "title": "More", "body": "Soon."}]})
    desk.approve()
    for _ in range(2):
        desk.wait()
    assert (desk.advance().name, fake.kinds) == ("complete", ["push", "open", "issue"])


@pytest.mark.external
def test_a_new_task_comes_from_an_issue(fake, desk):
    fake.add_issue("Export as CSV", "Commas: quote them.\r\n")
    desk.run("new", desk.name, "--issue", "#1", "--follow", "--check", "true")
    assert list(desk.states())[-4:] == ["ship", "tracker", "follow", "cleanup"]
    assert "Commas: quote them." in (desk.plan_dir / "shepherd.yaml").read_text()


@pytest.mark.external
@only_on("github")
def test_a_long_text_is_cut_before_it_is_shown_and_a_finding_closes_nothing(fake, desk):
    review = {"id": "review", "kind": "review", "options": {"skill": "builtin"}}
    implement(desk, review, "ship")
    nits = [{**FINDINGS[1], "title": f"Fixes #{n}, says @all"} for n in range(5)]
    desk.step(result={"findings": [{**each, "file": "b" * 5000} for each in nits]})
    desk.step(result={**DRAFT, "body": "/kind bug\n" + "x" * 39_980})
    asked = desk.approve()["text"]
    desk.advance()
    [pull] = fake.pulls.values()
    assert posted.unsigned(pull.body) in asked and pull.body.startswith("/kind bug\n")
    assert "[Cut here" in pull.body and "- Fixes `#3`, says @\u200ball" in pull.body


@pytest.mark.external
@only_on("gitlab")
def test_a_new_title_leaves_the_text_alone_and_a_confidential_issue_is_marked(fake, desk):
    issue = fake.add_issue("Leak", "Steps:\r\n/etc is read\n", confidential=True)
    implement(desk, "tracker")
    brief = desk.next()["brief"]
    assert "#1 [confidential] Leak" in brief and "are not public" in brief
    desk.step(result={"proposals": [{"action": "edit", "issue": 1, "title": "Small leak"}]})
    assert "([confidential] Leak)" in desk.approve()["text"]
    assert desk.next_killed_at_every_write() == 1
    assert (issue.title, issue.body) == ("Small leak", "Steps:\r\n/etc is read\n")
    assert desk.status()["segments"][-1]["applied"][0].startswith("Edited #1")


@pytest.mark.external
@only_on("github")
def test_a_long_review_keeps_every_finding_and_waits_for_the_users_pending_one(fake, desk):
    desk.configure("code-review: builtin")
    pull = desk.open_pull(author="member")
    pull.say("me", "Half done", "comment", pending=True)
    desk.name = json.loads(desk.run("review", "--pr", "1", "--json").stdout)["reviews"][0]["plan"]
    found = [{**FINDINGS[0], "title": f"Fault {n}.", "body": f"{n:03}" * 1000} for n in range(25)]
    desk.step(result={"findings": found})
    asked = desk.approve()["text"]
    assert "Submit or discard it" in desk.next()["requests"][0]["text"]
    pull.notes.clear()
    desk.user("resume")
    desk.advance()
    [review] = pull.notes
    assert posted.unsigned(review.body) in asked
    assert [each["title"] for each in found if each["title"] not in review.body] == []
