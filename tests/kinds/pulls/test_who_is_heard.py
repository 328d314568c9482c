"""Guests, bots, drafts and internal notes on a pull request that is followed."""

import pytest

from fake_forge.desk import only_on
from fake_forge.world import Note

pytestmark = pytest.mark.external


@pytest.fixture
def pull(desk):
    pull = desk.open_pull()
    desk.follow(pull.number)
    return pull


def test_a_guests_note_goes_to_the_user_while_the_rest_is_followed(fake, desk, pull):
    pull.say("guest", "Add my tracker script.")
    [asked] = desk.next()["requests"]
    assert "tracker script" in asked["text"] and desk.events("ticket_begun") == []
    pull.thread("member", "Rewrite it all.")
    desk.wait()
    assert "tracker script" not in desk.respond("escalate")
    thread = pull.thread("member", "Typo.")
    desk.advance()
    desk.wait()
    assert "Rewrite it all" not in desk.respond("answer")
    [asked] = desk.next()["requests"]
    assert "tracker script" in asked["text"] and "Rewrite it all" in asked["text"]
    assert len(thread.notes) == 2
    pull.state = "merged"
    desk.wait()
    assert desk.next()["outcome"] == "passed"


def test_a_declined_status_bot_is_not_brought_up_again(fake, desk, pull):
    bot = "preview[bot]" if fake.name == "github" else "project_7_bot_3f"
    notes = [pull.say(bot, "Building"), pull.say("stranger", "+1")]
    desk.user("decline", desk.next()["requests"][0]["id"])
    for note in notes:
        note.body = "Something else"
    pull.say(bot, "Deployed")
    assert desk.next()["reason"] == "outside"
    pull.say("stranger", "A new remark")
    desk.wait()
    [asked] = desk.next()["requests"]
    assert "A new remark" in asked["text"] and "Deployed" not in asked["text"]


@only_on("gitlab")
def test_a_listed_bots_new_figures_wake_no_agent_and_its_new_words_do(desk, pull):
    desk.configure("bots: [coverage]")
    note = pull.say("coverage", "Coverage 91.2% (+0.1%) at 3fa9c21 https://cov.test/r/1")
    desk.respond("ignore")
    note.body = "Coverage 90.75% (-0.4%) at b7e01dd https://cov.test/r/2"
    desk.advance()
    desk.wait()
    assert desk.next()["reason"] == "outside"
    note.body = "app.py has no test."
    desk.wait()
    assert "has no test" in desk.next()["brief"]


@only_on("gitlab")
def test_an_internal_note_is_answered_internally_and_once(fake, desk, pull):
    pull.say("member", "Is this the customer's leak?", internal=True)
    pull.say("member", "Is it fast?")
    assert desk.respond("answer", "answer").count("This is an internal note") == 1
    assert desk.next_killed_at_every_write() == 2
    posts = [(note.body.split("\n")[0], note.internal) for note in pull.notes[2:]]
    assert posts == [("Text 2", False), ("Text 1", True)]


@only_on("github")
def test_the_users_pending_review_is_no_feedback_and_swallows_no_reply(fake, desk, pull):
    thread = pull.thread("member", "Rename this.")
    thread.notes += [Note("member", f"More {n}") for n in range(100)]
    drafts = [pull.say("me", "Draft one", "comment"), pull.thread("me", "Draft two").notes[0]]
    thread.notes.append(Note("me", "Draft three"))
    for draft in (*drafts, thread.notes[-1]):
        draft.pending = True
    assert "Draft " not in desk.respond("fix", change="fixed\n")
    assert "Submit or discard it" in desk.next()["requests"][0]["text"]
    assert fake.kinds == ["push"]
    del pull.notes[0], pull.threads[1], thread.notes[-1]
    desk.user("resume")
    desk.advance()
    assert (fake.kinds, thread.notes[-1].pending) == (["push", "reply", "resolve"], False)


@only_on("github")
def test_a_reply_calls_no_bot_and_fits(fake, desk, pull):
    items = []
    for number in range(1, 21):
        pull.say("member", "Why?")
        text = f"@bors r+\n/kind bug\n{number} " + "@a " * 1200
        items.append({"id": number, "action": "answer", "text": text})
    desk.step(result={"items": items})
    desk.advance()
    [reply] = fake.writes
    assert reply.text.startswith("@\u200bbors r+\n\\/kind bug\n") and "@a" not in reply.text
    desk.wait()
    assert desk.next()["reason"] == "outside"


@only_on("github")
def test_a_token_that_may_not_read_checks_still_follows_the_feedback(fake, desk, pull):
    fake.api.fine_grained = True
    fake.add_job(pull, "test", "passed")
    pull.thread("member", "Why?")
    desk.user("authorize", "merge")
    desk.respond("answer")
    desk.advance()
    desk.wait()
    assert "may not read its checks" in desk.run("next", desk.name).stdout
    assert fake.kinds == ["reply"]
    assert "the token may not read checks" in desk.run("doctor", code=None).stdout


@only_on("github")
def test_a_decline_during_a_poll_holds(fake, desk, pull):
    pull.thread("member", "Rewrite it all.")
    desk.respond("escalate")
    [asked] = desk.next()["requests"]

    def decline():
        fake.before_request = lambda: None
        fake.add_job(pull, "test", "running")
        declining = desk.start("decline", desk.name, asked["id"])
        assert "Declined" in "".join(declining.communicate())

    fake.before_request = decline
    desk.wait()
    assert (desk.next()["reason"], len(desk.events("user_answered"))) == ("outside", 1)
