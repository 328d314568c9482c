"""A merge needs the user's authority, green CI on that head, and the forge's consent."""

import os

import pytest

from fake_forge.desk import only_on
from fake_forge.server import bad_gateway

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


def test_approval_with_no_checks_or_running_checks_writes_nothing(fake, desk, pull):
    desk.user("authorize", "merge")
    desk.advance()
    job = fake.add_job(pull, "test", "running")
    desk.wait()
    desk.wait()
    assert fake.writes == []
    job.state = "passed"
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
def test_standing_authority_can_be_revoked_and_wakes_a_waiting_plan(fake, desk, green):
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


def test_a_kill_after_the_merge_does_not_merge_twice(fake, desk, green):
    desk.user("authorize", "merge")
    assert desk.next_killed_at_every_write() == 2
    assert (fake.kinds, desk.next()["state"]) == (["merge", "delete"], "complete")


def test_a_502_after_the_merge_does_not_merge_twice(fake, desk, green):
    desk.user("authorize", "merge")
    desk.fail_after_every_write(bad_gateway())
    desk.advance()
    desk.wait()
    assert (fake.kinds, desk.advance().name) == (["merge", "delete"], "complete")


def test_a_queued_merge_is_not_merged_yet(fake, desk, green):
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
def test_a_branch_that_others_build_on_is_kept(fake, desk, green):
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
