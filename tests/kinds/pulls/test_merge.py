"""A merge needs the user's authority, green CI on that head, and the forge's consent."""

import os

import pytest

from fake_forge.desk import only_on
from fake_forge.server import bad_gateway
from fake_forge.world import Job

pytestmark = pytest.mark.external


@pytest.fixture
def pull(fake, desk):
    fake.requires_approval = True
    pull = desk.open_pull()
    pull.say("member", "", "approved")
    desk.follow(pull.number)
    return pull


@pytest.fixture
def green(fake, pull):
    fake.add_job(pull, "test", "passed")
    fake.add_job(pull, "deploy", "manual", optional=True)
    return pull


@pytest.fixture
def steady(desk, green):
    """Seen green twice, so that authority merges it at once."""
    desk.advance()
    desk.wait()
    return green


def test_approval_with_no_checks_or_running_checks_writes_nothing(fake, desk, pull):
    desk.user("authorize", "merge")
    desk.advance()
    job = fake.add_job(pull, "test", "running")
    desk.wait()
    desk.wait()
    assert fake.writes == []
    job.state = "passed"
    desk.wait()
    desk.wait()
    assert (fake.kinds, pull.merged_by) == (["merge", "delete"], "squash")
    assert desk.next()["outcome"] == "passed"


def test_green_and_approved_without_authority_asks_and_goes_on_watching(fake, desk, green):
    waiting = desk.next()
    assert (waiting["state"], waiting["reason"]) == ("waiting", "merge")
    desk.run("authorize", desk.name, "merge", code=3, env={**os.environ, "SHEPHERD_AGENT": "1"})
    desk.wait()
    green.state = "merged"
    desk.wait()
    assert (desk.next()["state"], fake.writes) == ("complete", [])


@only_on("gitlab")
def test_approving_a_merge_covers_only_that_head(fake, desk, green):
    desk.approve()
    desk.push_as_another("feature", {"late.py": "late\n"})
    fake.add_job(green, "test", "passed")
    desk.advance()
    desk.wait()
    assert fake.writes == []
    assert green.head in desk.approve()["text"]
    desk.advance()
    assert fake.writes[0] == ("merge", green.number, green.head)


@only_on("github")
def test_standing_authority_can_be_revoked_and_wakes_a_waiting_plan(fake, desk, green, steady):
    desk.run("authorize", "merge", "--standing")
    desk.run("authorize", "merge", "--standing", "--revoke")
    desk.approve()
    desk.user("authorize", "merge")
    desk.user("authorize", "merge", "--revoke")
    assert (desk.next()["reason"], fake.writes) == ("merge", [])
    desk.run("authorize", "merge", "--standing")
    assert (desk.next()["state"], green.state) == ("complete", "merged")
    assert desk.git("status", "--porcelain") == ""


@only_on("github")
def test_feedback_that_arrives_just_before_the_merge_stops_it(fake, desk, green):
    desk.approve()
    green.thread("member", "Wait, this leaks.")
    desk.advance()
    desk.wait()
    assert ("this leaks" in desk.next()["brief"], fake.writes) == (True, [])


def test_a_kill_after_the_merge_does_not_merge_twice(fake, desk, steady):
    desk.user("authorize", "merge")
    assert desk.next_killed_at_every_write() == 2
    assert (fake.kinds, desk.next()["state"]) == (["merge", "delete"], "complete")


def test_a_502_after_the_merge_does_not_merge_twice(fake, desk, steady):
    desk.user("authorize", "merge")
    desk.fail_after_every_write(bad_gateway())
    desk.advance()
    desk.wait()
    assert (fake.kinds, desk.advance().name) == (["merge", "delete"], "complete")


def test_a_queued_merge_is_not_merged_yet(fake, desk, green, steady):
    fake.merge_queue = True
    desk.user("authorize", "merge")
    desk.advance()
    desk.wait()
    assert (fake.kinds, desk.advance().name) == (["enqueue"], "waiting")
    green.queued = False
    desk.wait()
    assert desk.next()["reason"] == "merge-dropped"
    desk.user("resume")
    desk.advance()
    green.state = "merged"
    desk.wait()
    assert fake.kinds == ["enqueue", "enqueue", "delete"]


@only_on("gitlab")
def test_a_branch_that_others_build_on_is_kept(fake, desk, steady):
    desk.open_pull("stacked", base="feature")
    desk.user("authorize", "merge")
    assert (desk.advance().name, fake.kinds) == ("complete", ["merge"])


def test_the_request_to_merge_counts_the_threads_left_open(fake, desk):
    pull = desk.open_pull()
    pull.thread("member", "Why not Decimal?")
    pull.say("member", "", "approved")
    fake.add_job(pull, "test", "passed")
    desk.follow(pull.number)
    desk.respond("answer")
    desk.advance()
    desk.wait()
    assert "with 1 unresolved thread" in desk.next()["requests"][0]["text"]


@only_on("github")
def test_one_early_pass_is_not_taken_for_green(fake, desk, pull):
    fake.add_job(pull, "cla", "passed", external=True)
    desk.user("authorize", "merge")
    desk.advance()
    desk.user("authorize", "merge")
    assert (desk.next()["reason"], fake.writes) == ("outside", [])
    suite = fake.add_job(pull, "suite", "running", external=True)
    assert 40 < desk.wait() <= 45
    suite.state = "passed"
    desk.wait()
    assert fake.writes == []
    desk.wait()
    assert fake.kinds == ["merge", "delete"]


@only_on("github")
def test_a_declined_optional_check_leads_to_a_question_and_then_a_merge(fake, desk, green):
    fake.add_job(green, "coverage", "failed", external=True)
    desk.user("authorize", "merge")
    desk.respond("escalate")
    desk.user("decline", desk.next()["requests"][0]["id"])
    desk.push_as_another("feature", {"late.py": "late\n"})
    test = fake.add_job(green, "test", "running", required=True)
    fake.add_job(green, "coverage", "failed", external=True)
    assert desk.next()["reason"] == "outside"
    test.state = "passed"
    desk.wait()
    desk.wait()
    assert (len(desk.events("ticket_begun")), fake.writes) == (1, [])
    assert "not required, have failed: coverage" in desk.approve()["text"]
    assert (desk.advance().name, fake.kinds) == ("complete", ["merge", "delete"])


@only_on("github")
def test_a_declined_required_check_still_stops_the_merge(fake, desk, green):
    fake.add_job(green, "audit", "failed", required=True)
    desk.user("authorize", "merge")
    desk.respond("escalate")
    desk.user("decline", desk.next()["requests"][0]["id"])
    desk.wait()
    desk.wait()
    assert (desk.next()["requests"], fake.writes) == ([], [])


@only_on("github")
def test_an_approval_of_green_does_not_cover_a_later_failure_that_is_allowed(fake, desk, green):
    desk.approve()
    fake.add_job(green, "nightly", "failed", optional=True)
    desk.advance()
    desk.wait()
    assert (desk.events("ticket_begun"), fake.writes) == ([], [])
    assert "a check that is not required has failed" in desk.approve()["text"]
    assert desk.advance().name == "complete"


def test_who_may_not_merge_goes_on_following(fake, desk, steady):
    fake.members.discard("me")
    desk.wait()
    desk.user("authorize", "merge")
    assert "a maintainer must merge it" in desk.run("next", desk.name).stdout
    assert desk.next()["requests"] == []
    steady.state = "merged"
    desk.wait()
    assert (desk.next()["outcome"], fake.writes) == ("passed", [])


def test_without_squash_the_repositorys_own_method_is_used(fake, desk, green):
    fake.methods = ["merge", "rebase"]
    assert "by merge?" in desk.approve()["text"]
    desk.advance()
    assert green.merged_by == "merge"


@only_on("gitlab")
def test_a_named_method_that_is_not_allowed_is_replaced_only_on_the_users_word(fake, desk):
    fake.methods, pull = ["squash"], desk.open_pull()
    fake.add_job(pull, "test", "passed")
    desk.follow(pull.number, "--merge-method", "rebase")
    desk.user("authorize", "merge")
    assert "does not allow rebase, which `merge_method` names" in desk.approve()["text"]
    desk.advance()
    assert pull.merged_by == "squash"


@only_on("gitlab")
def test_manual_jobs_can_be_made_blocking_in_child_pipelines_too(fake, desk, green):
    fake.add_job(green, "release", "passed", triggers="child")
    fake.jobs["child"].append(Job("sign", "manual", optional=True))
    desk.run("config", "manual-jobs", "always", code=2)
    desk.run("config", "manual-jobs", "blocking")
    desk.user("authorize", "merge")
    shown = desk.run("pr-status", green.number).stdout
    assert "manual: deploy" in shown and "manual: release / sign" in shown
    for job in (fake.jobs[green.head][1], fake.jobs["child"][0]):
        desk.wait()
        desk.wait()
        assert fake.writes == []
        job.state = "passed"
    desk.wait()
    desk.wait()
    assert fake.kinds == ["merge", "delete"]
