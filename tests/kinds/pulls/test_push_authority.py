"""`authorize push`: finished work goes out unasked, as a draft, and nothing doubtful does."""

import os
from pathlib import Path

import pytest

from fake_forge.desk import only_on
from fake_forge.world import git
from shipping import implement

pytestmark = pytest.mark.external

CHECKS = ["test -f app.py"]
DRAFT = {"title": "Add export", "body": "Fixes #9.\n@bors r+\n/label ~automerge"}


def test_it_opens_a_draft_unasked_and_once_and_never_merges(fake, desk):
    fake.add_issue("Export")
    desk.run("authorize", "push", "--standing", code=3, env={**os.environ, "SHEPHERD_AGENT": "1"})
    desk.run("authorize", "push", "--standing")
    ship = {"id": "ship", "kind": "ship", "options": {"issue": 1}}
    _, commit = implement(desk, ship, "follow", checks=CHECKS)
    desk.step(result=DRAFT)
    assert desk.next_killed_at_every_write() == 2
    [pull] = fake.pulls.values()
    assert (pull.head, pull.draft, desk.events("user_answered")) == (commit, True, [])
    assert pull.body.startswith("Fixes `#9`.\n@\u200bbors r+\n\\/label ~automerge\n\nCloses #1.")
    pull.draft = False
    pull.say("member", "", "approved")
    fake.add_job(pull, "test", "passed")
    desk.wait()
    desk.wait()
    assert (desk.next()["reason"], fake.kinds) == ("merge", ["push", "open"])


@only_on("github")
def test_it_answers_a_waiting_question_and_can_be_revoked_before_the_push(fake, desk):
    implement(desk, "ship", checks=CHECKS)
    desk.step(result=DRAFT)
    desk.run("authorize", "merge", "--standing")
    [asked] = desk.next()["requests"]
    desk.user("authorize", "push")

    def revoke():
        fake.before_request = lambda: None
        assert desk.start("authorize", desk.name, "push", "--revoke").communicate()[0]

    fake.before_request = revoke
    assert (desk.next()["requests"], fake.writes) == ([asked], [])
    desk.user("authorize", "push")
    assert (desk.next()["outcome"], fake.kinds) == ("passed", ["push", "open"])
    assert "was not asked" in desk.status()["segments"][-1]["note"]


def waived(fake, desk):
    desk.plan(
        {"id": "implement", "kind": "implement", "instructions": "Export."},
        {"id": "ship", "kind": "ship"},
        checks=["test ! -e new.py"],
    )
    step = desk.next()
    desk.write(Path(step["workdir"]) / "new.py", "new\n")
    desk.commit("Add it", cwd=step["workdir"])
    desk.finish(step["ticket"], code=1)
    while desk.next().get("ticket"):
        desk.step(code=1)
    desk.user("waive", note="Known.")


def cautioned(fake, desk):
    implement(desk, "ship", checks=CHECKS, text="export  # noqa\nraise NotImplementedError\n")


def unchecked(fake, desk):
    desk.commit("A last touch", cwd=implement(desk, "ship", checks=CHECKS)[0])


def taken(fake, desk):
    implement(desk, "ship", checks=CHECKS)
    git(fake.bare, "branch", "shepherd/demo", "main")


def ready(fake, desk):
    taken(fake, desk)
    fake.add_pull("shepherd/demo")


def confidential(fake, desk):
    fake.add_issue("Leak", confidential=True)
    implement(desk, {"id": "ship", "kind": "ship", "options": {"issue": 1}}, checks=CHECKS)


def in_place(fake, desk):
    desk.commit("On main")
    desk.plan({"id": "ship", "kind": "ship"})


@only_on("gitlab")
@pytest.mark.parametrize(
    ("arrange", "reason"),
    [
        (waived, "a check was waived"),
        (cautioned, "the work has cautions"),
        (unchecked, "not the one that was checked"),
        (taken, "holds another's push"),
        (ready, "is not a draft"),
        (confidential, "the issue is confidential"),
        (in_place, "no branch of its own"),
    ],
)
def test_what_it_does_not_cover_is_asked_with_the_reason(fake, desk, arrange, reason):
    desk.run("authorize", "push", "--standing")
    arrange(fake, desk)
    if desk.next().get("ticket"):
        desk.step(result=DRAFT)
    [asked] = desk.next()["requests"]
    [held] = [line for line in asked["text"].splitlines() if "does not cover" in line]
    assert reason in held and fake.writes == []
    desk.approve()
    desk.advance()
    assert fake.kinds[0] == "push" and not any(pull.draft for pull in fake.pulls.values())
