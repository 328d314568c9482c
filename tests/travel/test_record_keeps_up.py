"""Once a plan has travelled, shipping and completing it send its record."""

import json

import pytest

from task_support import NO_REVIEWS
from travel_support import STATE_REF, Clone, hook, listed, on_remote, remote_refs

pytestmark = pytest.mark.process
SENT = "Sent the record of demo to origin"


def taken_over(task):
    """Pushed in the middle of `implement`, and brought to the question of `ship` elsewhere."""
    task.new(reviews=NO_REVIEWS).begin("implement")
    task.run("push", "demo")
    second = Clone(task)
    second.accept()
    second.implement()
    second.change("verify", None)
    return second


def audit(project, code):
    return json.loads(project.run("audit", "origin/shepherd/demo", "--json", code=code).stdout)


def test_shipping_and_completing_each_send_the_record_once(task):
    second = taken_over(task)
    asked = second.request("ship")
    claimed = listed(second)["demo"]["claim"]
    assert SENT in second.user("approve", asked["id"]).stdout
    task.git("fetch", "-q")
    assert audit(task, 0)["behind"] is False
    kept = listed(second)["demo"]["claim"]
    assert kept["here"] and kept["until"] == claimed["until"]

    assert SENT in second.next()["travel"]
    there = listed(task)["demo"]
    assert (there["state"], there["claim"]) == ("passed", None)
    assert "travel" not in second.next()
    assert remote_refs(task)[STATE_REF] == there["commit"]


def test_a_plan_that_never_travelled_sends_no_record(task):
    task.new(reviews=NO_REVIEWS).implement()
    task.change("verify", None)
    task.approve()
    assert task.next()["outcome"] == "passed"
    assert listed(task) == {}


@pytest.mark.parametrize("how", ["finish", "run", "skip"])
def test_every_way_of_completing_sends_it(task, how):
    task.plan("one", worktree={}, auto_archive=True)
    task.run("push", "demo")
    if how == "finish":
        task.change("one", {"one.txt": "1\n"})
        said = task.said
    elif how == "run":
        agent = """touch one.txt; echo '{"status": "done"}'"""
        said = task.run("run", "demo", "--agent-cmd", agent, separately=True).stdout
    else:
        task.begin("one")
        said = task.user("skip", "one").stdout
    assert said.count(SENT) == 1
    assert listed(task)["demo"]["state"] == ("partial" if how == "skip" else "passed")


def test_the_handoff_sends_it_when_it_makes_the_push(task):
    second = taken_over(task)
    second.approve_and_crash()
    (line,) = second.run("wait", "demo", "--delay", "0", separately=True).stdout.splitlines()
    assert SENT in line
    assert listed(task)["demo"]["state"] == "passed"


def test_a_declined_push_sends_no_commit_with_the_record(task):
    second = taken_over(task)
    said = second.user("decline", second.request("ship")["id"]).stdout
    if (shown := second.next())["state"] != "complete":
        said = second.user("decline", shown["requests"][0]["id"]).stdout
    assert "Commits that were not shipped" in said and " push demo" in said
    assert second.head not in on_remote(task, "rev-list", "--all")


def test_a_record_that_could_not_be_sent_stops_nothing_and_the_audit_says_what_to_run(task):
    second = taken_over(task)
    hook(task, "update", f'test "$1" != {STATE_REF}')
    said = second.user("approve", second.request("ship")["id"]).stdout
    assert "is behind this clone's" in said and " push demo" in said
    assert second.next()["outcome"] == "passed"
    assert "is behind this clone's" in second.status()["travel"]

    task.git("fetch", "-q")
    for colleague in (task, Clone(task, "third")):
        found = audit(colleague, 1)
        (remark,) = found["remarks"]
        assert found["behind"] and remark.startswith("The record is behind the branch")
        assert "(second <" in remark and remark.endswith("run there: shepherd push demo")
    assert audit(second, 0)["remarks"][0].endswith("Send it with: shepherd push demo")

    hook(task, "update", "true")
    second.run("push", "demo")
    assert audit(task, 0)["remarks"] == audit(second, 0)["remarks"] == []
    assert "travel" not in second.status()


def test_a_plan_that_was_removed_from_the_remote_is_not_put_back(task):
    task.plan("one", worktree={})
    task.run("push", "demo")
    task.git("push", "-q", "origin", "--delete", STATE_REF)
    task.change("one", {"one.txt": "1\n"})
    assert "removed from origin" in task.said and listed(task) == {}
