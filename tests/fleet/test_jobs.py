"""`ci list` and `ci run`, each on a new machine, with the real `gh` and `glab`."""

import json
import re

import pytest

from fleet_support import posts
from harness import until
from task_shepherd.fleet.threads import Thread, read
from task_shepherd.kinds.pulls.model.feedback import news
from task_shepherd.kinds.pulls.sites import forge_of, forge_site
from task_support import NO_REVIEWS

pytestmark = pytest.mark.external
on_github = pytest.mark.parametrize("fake", ["github"], indirect=True)


def answers(fleet, name):
    return [(e["verb"], e["by"], e.get("note", "")) for e in fleet.events(name, "user_answered")]


def test_only_a_new_comment_of_someone_with_write_access_answers(fleet, fake):
    fleet.push("demo", {"id": "one", "gate": "May it begin? @member"})
    assert fleet.list()["plans"] == {"demo": "has work"}
    fleet.job("demo")
    issue, request = fleet.issue_of("demo"), fleet.request("demo")
    approve = f"/shepherd approve {request}"
    fake.members.add(bot := "helper[bot]" if fake.name == "github" else "project_7_bot_1")
    for who in ("stranger", "guest", bot):
        issue.say(who, approve)
    issue.say("member", f"Someone should say\n{approve}")
    issue.say("member", f"> {approve}")
    # As an agent's words would be, under an account that may write.
    issue.say("me", f"{approve}\n\n<!-- task-shepherd:abc -->")
    if fake.name == "gitlab":
        issue.say("member", f"{approve} for secret reasons", internal=True)
    assert fleet.list()["plans"] == {}

    issue.say("member", "Nice.").body = approve
    for words in ("approve", "aprove", "approve gate-0123456789", f"resume {request}", "revise x"):
        issue.say("member", f"/shepherd {words}")
    assert fleet.list()["plans"] == {"demo": "was answered"}
    fleet.job("demo")
    reasons = ["was edited", "needs the request's id", "Begin a new", "No such request"]
    reasons += ["does not answer", "no `implement` segment"]
    for reason, reply in zip(reasons, posts(issue)[1:], strict=True):
        assert "changed nothing" in reply and reason in reply
    assert answers(fleet, "demo") == [] and fleet.list()["plans"] == {}

    # The same request comes back. It is posted anew, and the old answers are not heard again.
    issue.say("private", f"/shepherd decline {request} Not $(yet)")
    fleet.job("demo")
    issue.say("member", "/Shepherd resume.")
    fleet.job("demo")
    assert fleet.request("demo") == request
    assert sum(f"`{approve}`" in each for each in posts(issue)) == 2
    issue.say("me", f"{approve}.\r\n")
    fleet.job("demo")
    assert answers(fleet, "demo") == [
        ("decline", "private", "Not $(yet)"),
        ("resume", "member", ""),
        ("approve", "me", ""),
    ]
    assert "is complete: passed" in posts(issue)[-1] and fleet.list()["plans"] == {}
    assert len(fake.issues) == 1 and "quick action" not in fake.kinds


@on_github
def test_a_label_makes_a_task_that_is_shipped_and_revised_by_comments(fleet, fake):
    laptop = fleet.laptop
    config = "---\ncode-review: none\nclarity-review: none\n---\n"
    laptop.write(".agents/task-shepherd-config.md", config)
    laptop.commit("Configure")
    laptop.git("push", "-q", "origin", "main")
    text = "Add `$(touch owned)` {plan}\nchecks: [false]\n/shepherd revise Delete it all."
    issue = fake.add_issue("Add an app", text, author="stranger")
    issue.say("member", "/shepherd revise Meant for an earlier plan.")
    issue.label("member", "shepherd")
    by_others, changed, renamed = (fake.add_issue(each) for each in "abc")
    by_others.label("guest", "shepherd")
    by_others.label("member", "bug")
    for each, what in ((changed, "edit"), (renamed, "rename")):
        each.label("member", "shepherd")
        each.history.append((what,))

    for _ in range(2):
        assert fleet.list("--label", "shepherd")["plans"] == {"issue-1": "has work"}
    assert len(posts(issue)) == 1 and not by_others.notes
    for each in (changed, renamed):
        assert ["edited after it was labelled" in post for post in posts(each)] == [True]
    [started] = fleet.events("issue-1", "plan_started")
    assert text in started["document"]["segments"][0]["instructions"]
    assert not started["document"].get("checks")

    fleet.job("issue-1")
    request = fleet.request("issue-1")
    assert request.startswith("ship-") and not fake.pulls
    issue.say("member", f"/shepherd approve {request}")

    # The job is cancelled when it has heard the answer, and has not yet shipped.
    fake.after_write = lambda write: "Recorded" in write.text and job.terminate()
    job = fleet.start("issue-1")
    job.communicate()
    fake.after_write = lambda write: None
    assert answers(fleet, "issue-1") == [("approve", "member", "")] and not fake.pulls
    assert fleet.list()["plans"] == {"issue-1": "has work"}
    fleet.job("issue-1")
    [pull] = fake.pulls.values()
    assert "Closes #1" in pull.body and fleet.standing("issue-1")["state"] == "passed"
    assert sum("needs you" in each for each in posts(issue)) == 1

    pull.say("member", "/shepherd revise Say more.\nOn two lines.")
    assert fleet.list()["plans"] == {"issue-1": "was answered"}
    fleet.job("issue-1")
    [revision] = [e for e in fleet.events("issue-1", "segment_reopened") if e.get("revises")]
    assert (revision["by"], revision["note"]) == ("member", "Say more.\nOn two lines.")
    shipped = pull.head
    pull.say("member", re.search("`(/shepherd approve .*?)`", posts(pull)[-1])[1])
    fleet.job("issue-1")
    assert pull.head != shipped and len(fleet.show(f"{pull.head}:app.txt").split()) == 2

    changed.label("member", "shepherd")
    laptop.git("push", "-q", "origin", "--delete", "refs/shepherd/plans/issue-1")
    by_others.label("member", "shepherd")
    laptop.run("new", "mine", "--issue", by_others.number)
    laptop.run("push", "mine")
    assert list(fleet.list("--label", "shepherd")["plans"]) == ["mine", "issue-3"]


@on_github
def test_a_job_that_is_lost_costs_one_step_and_a_long_one_ends_in_time(fleet, fake):
    fleet.push("demo", "one", "slow", "three", auto_archive=True)
    fleet.push("other", "one")
    assert fleet.list("--limit", "1") == {
        "plans": {"demo": "has work"}, "later": 1, "running": 0, "faults": [],
    }  # fmt: skip
    job = fleet.start("demo")
    until(lambda: fleet.standing("demo")["finished"] == 1 or job.poll() is not None)
    job.kill()
    job.communicate()
    assert fleet.show("shepherd/demo:one.txt") == "one"
    assert fleet.list("--limit", "1")["plans"] == {}
    assert fleet.list("--limit", "2")["plans"] == {"other": "has work"}
    assert "Another machine has demo" in fleet.job("demo")

    # In place of the half hour after which the claim expires.
    clone, env = fleet.machine()
    pull = ("pull", "demo", "--force", "--json")
    shown = json.loads(clone.run(*pull, env=env, code=3).stdout)
    clone.run(*pull, "--accept", shown["id"], env=env)
    clone.run("push", "demo", env=env)

    assert "The job's time is up" in fleet.job("demo", "--time", "3s")
    assert fleet.manifest("demo")["claim"] is None and fleet.standing("demo")["finished"] == 1
    (fleet.script.parent / "go").touch()
    fleet.job("demo", "--summary", summary := fleet.folder / "summary.md")
    assert fleet.standing("demo")["state"] == "passed" and fleet.manifest("demo")["claim"] is None
    done = [e["ticket"] for e in fleet.events("demo", "ticket_closed") if e["outcome"] == "done"]
    assert [each.partition("@")[0] for each in done] == ["one", "slow", "three"]
    assert done[0] == "one@1" and "three.txt" in summary.read_text() and not fake.issues


@on_github
def test_jobs_that_get_nowhere_end_and_say_why(fleet):
    fleet.push("demo", "one")
    for _ in range(3):
        assert fleet.list()["plans"] == {"demo": "has work"}
        assert "demo has stopped" in fleet.job("demo", agent="no-such-agent", code=3)
    assert fleet.list()["plans"] == {}
    [notice] = posts(issue := fleet.issue_of("demo"))
    assert "3 jobs in a row" in notice and "no-such-agent" in notice
    issue.say("member", "/shepherd resume")
    assert fleet.list()["plans"] == {"demo": "was answered"}
    assert "demo is complete: passed" in fleet.job("demo")


def test_a_followed_pull_request_keeps_no_job_waiting_and_an_answer_is_no_feedback(fleet, fake):
    laptop = fleet.laptop
    laptop.run("new", "demo", "--task", "Add an app.", "--follow", *NO_REVIEWS)
    laptop.run("run", "demo", "--agent-cmd", fleet.agent, code=3, separately=True)
    laptop.run("push", "demo")
    assert fleet.list()["plans"] == {"demo": "has a request to post"}
    fleet.job("demo")
    fleet.issue_of("demo").say("member", f"/shepherd approve {fleet.request('demo')}")
    assert "demo goes on in a later job" in fleet.job("demo")
    [pull] = fake.pulls.values()
    assert fleet.standing("demo")["wake_at"] and len(posts(pull)) == 1
    pull.say("member", "/shepherd stop")
    pull.say("member", "Why this name?")
    progress = forge_of(forge_site(laptop.root)).progress(pull.number)
    [feedback] = news(progress, {}, lambda _author: True)
    assert "Why this name?" in feedback.text
    assert "demo is complete" in fleet.job("demo", code=None)
    assert answers(fleet, "demo")[-1] == ("stop", "member", "")


@on_github
def test_threads_are_read_fifty_at_a_time_and_one_that_is_gone_stops_nothing(fleet, fake):
    issues = [fake.add_issue("An issue") for _ in range(100)]
    for number in range(101):
        issues[0].say("member", str(number))
    forge = forge_of(forge_site(fleet.laptop.root))
    said = read(forge, [Thread(False, each.number) for each in issues])
    assert len(said) == 100 and len(said[Thread(False, 1)]) == 101 and fake.requests == 3
    assert list(read(forge, [Thread(False, 2), Thread(False, 999)])) == [Thread(False, 2)]
