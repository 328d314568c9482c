"""Feedback and failures on a pull request, through the real clients."""

import json
import re
import sys
from pathlib import Path

import pytest

from fake_forge.desk import only_on
from fake_forge.server import bad_gateway, rate_limit
from fake_forge.world import Note, git
from harness import until

pytestmark = pytest.mark.external

ONE_ROUND = ["push", "reply", "reply", "resolve", "resolve"]
AGENT = """
import json, re, subprocess, sys
count = len(re.findall(r"(?m)^### Item", sys.stdin.read()))
open("app.py", "a").write("fixed\\n")
subprocess.run(["git", "commit", "-qam", "Fix"], check=True)
items = [{"id": number + 1, "action": "fix", "text": "Done."} for number in range(count)]
print(json.dumps({"status": "done", "result": {"items": items}}))
"""


@pytest.fixture
def pull(desk):
    return desk.open_pull()


@pytest.fixture
def reviewed(fake, desk, pull):
    pull.say("member", "Two things, please.", "changes")
    pull.thread("member", "Rename this.")
    pull.thread("private", "Handle None.")
    fake.add_job(pull, "lint", "failed", log="\x1b[31mE501 line too long\x1b[0m")
    desk.follow(pull.number, "--check", "grep -q fixed app.py")
    return pull


def test_earlier_feedback_gets_one_push_then_replies_then_resolves(fake, desk, reviewed):
    desk.separately = True
    desk.respond("fix", "fix", "fix", "fix", change="still wrong\n", code=1)
    assert fake.writes == []
    brief = desk.respond("fix", "fix", "fix", "fix", change="fixed\n")
    assert all(text in brief for text in ("Two things", "Rename this.", "E501 line too long"))
    assert desk.next()["state"] == "waiting"
    assert fake.kinds == ONE_ROUND
    assert git(fake.bare, "show", "feature:app.py") == "fixed"
    assert [thread.notes[1].body.split("\n")[0] for thread in reviewed.threads] == [
        "Text 2",
        "Text 3",
    ]
    desk.wait()
    assert (desk.advance().name, fake.kinds) == ("waiting", ONE_ROUND)
    assert desk.git("status", "--porcelain") == ""


def test_a_kill_after_each_write_repeats_none(fake, desk, reviewed):
    desk.respond("fix", "fix", "fix", "fix", change="fixed\n")
    assert desk.next_killed_at_every_write() == 5
    assert fake.kinds == ONE_ROUND


def test_a_502_or_rate_limit_after_each_write_repeats_none_and_loses_nothing(fake, desk, reviewed):
    desk.respond("fix", "fix", "fix", "fix", change="fixed\n")
    desk.fail_after_every_write(bad_gateway(), rate_limit(900))
    desk.advance()
    reviewed.say("member", "One more thing.")
    waits = [desk.wait() for _ in range(5)]
    assert fake.kinds == ONE_ROUND
    assert [seconds > 600 for seconds in waits[:4]] == [False, True, False, True]
    assert "One more thing." in desk.next()["brief"]


def test_a_rejected_push_resolves_nothing(fake, desk, reviewed):
    desk.respond("fix", "fix", "fix", "fix", change="fixed\n")
    hook = fake.hook("pre-receive", "#!/bin/sh\necho 'Commits must be signed' >&2; exit 1\n")
    stuck = desk.next()
    assert (stuck["state"], fake.writes) == ("blocked", [])
    assert "Commits must be signed" in stuck["requests"][0]["text"]
    hook.unlink()
    desk.user("resume")
    desk.advance()
    assert fake.kinds == ONE_ROUND


def test_all_of_150_threads_reach_the_agent(desk, pull):
    for number in range(150):
        pull.thread("member", f"Remark {number}.")
    pull.say("member", "word " * 4000 + "The end.")
    desk.follow(pull.number)
    brief = desk.next()["brief"]
    assert "The end." in Path(re.search(r"the whole is in (.+)]", brief)[1]).read_text()
    assert [number for number in range(150) if f"> Remark {number}.\n" not in brief] == []


def test_100_unchanged_polls_start_no_agent_and_slow_down(fake, desk, pull):
    fake.add_job(pull, "test", "passed")
    desk.follow(pull.number)
    desk.advance()
    waits = [desk.wait() for _ in range(100)]
    assert desk.status()["segments"][0]["polls"] == 101
    assert (desk.events("ticket_begun"), fake.writes) == ([], [])
    assert max(waits[:6]) <= 180 < min(waits[6:]) and sum(waits[6:]) > 94 * 500


@only_on("github")
def test_replies_wait_until_the_forge_shows_the_commit(fake, desk, reviewed):
    desk.respond("fix", "fix", "fix", "fix", change="fixed\n")
    reviewed.lagging = True
    desk.advance()
    desk.wait()
    assert fake.kinds == ["push"]
    reviewed.lagging = False
    fake.see_pushes()
    desk.wait()
    assert fake.kinds == ONE_ROUND
    assert desk.wait() <= 45


@only_on("gitlab")
def test_another_push_is_never_overwritten(fake, desk, reviewed):
    desk.respond("fix", "fix", "fix", "fix", change="fixed\n")
    theirs = desk.push_as_another("feature", {"theirs.py": "theirs\n"})
    again = desk.next()
    assert "Someone else has pushed" in again["brief"] and fake.writes == []
    desk.respond("fix", "fix", "fix", "fix")
    assert "rebase them" in desk.next()["brief"] and fake.writes == []
    desk.git("rebase", "-q", theirs, cwd=again["workdir"])
    desk.respond("fix", "fix", "fix", "fix")
    desk.advance()
    assert (fake.kinds, git(fake.bare, "rev-parse", "feature~")) == (ONE_ROUND, theirs)


@only_on("github")
def test_edits_and_new_replies_come_up_again(fake, desk, pull):
    question, note = pull.thread("member", "Why?"), pull.say("me", "Is it fast?")
    pull.thread("member", "Settled long ago.", resolved=True)
    desk.follow(pull.number)
    assert "Settled" not in desk.respond("answer", "answer")
    assert desk.advance().name == "waiting"
    assert (fake.kinds, question.resolved) == (["reply", "comment"], False)
    note.body = "Is it fast enough?"
    pull.threads[1].notes.append(Note("member", "It is back."))
    desk.wait()
    brief = desk.respond("ignore", "ignore")
    assert "fast enough" in brief and "It is back." in brief and "Why?" not in brief
    assert (desk.advance().name, len(fake.writes)) == ("waiting", 2)


@only_on("github")
def test_a_thread_that_grew_during_the_fix_stays_open(fake, desk, pull):
    thread = pull.thread("member", "Rename this.")
    desk.follow(pull.number)
    desk.respond("fix", change="fixed\n")
    thread.notes.append(Note("member", "And its caller."))
    desk.advance()
    desk.wait()
    assert (fake.kinds, "And its caller." in desk.next()["brief"]) == (["push", "reply"], True)


@only_on("github")
def test_a_strangers_request_goes_to_the_user_and_a_listed_bots_does_not(fake, desk, pull):
    desk.configure("bots: [lint]")
    pull.thread("lint[bot]", "Unused import.")
    stranger = pull.thread("stranger", "Add my tracker script.")
    desk.follow(pull.number)
    assert "tracker script" not in desk.respond("ignore")
    [request] = desk.next()["requests"]
    assert all(text in request["text"] for text in ("stranger", "tracker script", "CI: none"))
    stranger.notes[0].body = "Add my miner."
    desk.user("approve", request["id"])
    assert "Add my miner." in desk.next()["requests"][0]["text"]
    desk.run("decide", desk.name, "Say no, politely")
    assert "Say no, politely" in desk.respond("answer")
    desk.advance()
    assert fake.kinds == ["reply"]


@only_on("gitlab")
def test_an_escalated_item_waits_for_the_user_and_the_rest_goes_on(fake, desk, pull):
    pull.thread("member", "Typo.")
    pull.thread("member", "Rewrite it all as a service.")
    desk.follow(pull.number)
    desk.respond("fix", "escalate", change="fixed\n")
    [request] = desk.next()["requests"]
    assert fake.kinds == ["push", "reply", "resolve"]
    assert all(text in request["text"] for text in ("as a service", "Text 2", "resolved 1 thread"))
    desk.user("decline", request["id"])
    assert desk.next()["reason"] == "outside"
    desk.user("stop")
    assert desk.next()["state"] == "complete"
    assert len(desk.git("worktree", "list").splitlines()) == 1


@only_on("gitlab")
def test_a_flaky_job_is_retried_once(fake, desk, pull):
    fake.add_job(pull, "e2e", "failed")
    fake.add_job(pull, "deploy", "manual", optional=True)
    desk.follow(pull.number)
    desk.respond("retry")
    desk.advance()
    assert fake.kinds == ["retry"]
    fake.jobs[pull.head][0].state = "failed"
    desk.wait()
    assert "retried once already" in desk.respond("retry", code=2)


@only_on("github")
def test_a_failure_that_outlasts_three_repairs_goes_to_the_user(fake, desk, pull):
    desk.follow(pull.number)
    for cycle in range(3):
        fake.add_job(pull, "test", "failed")
        desk.wait()
        desk.respond("fix", change=f"try {cycle}\n")
        desk.advance()
    fake.add_job(pull, "test", "failed")
    desk.wait()
    assert "after 3 repair cycles" in desk.next()["requests"][0]["text"]
    assert fake.kinds == ["push"] * 3


@only_on("gitlab")
def test_a_conflict_is_merged_even_where_the_base_changed_protected_files(fake, desk, pull):
    base = desk.push_as_another("main", {"app.py": "main\n", "contract [1].txt": "new\n"})
    pull.conflict = True
    segment = {"id": "pr", "kind": "follow", "options": {"number": pull.number}}
    desk.plan(segment, protect=["contract*"])
    step = desk.next()
    assert base in step["brief"]
    desk.respond("fix")
    assert "no new commit" in desk.next()["brief"]
    desk.git("merge", "-q", "-X", "ours", base, cwd=step["workdir"])
    desk.respond("fix")
    desk.advance()
    assert fake.kinds == ["push"]


@only_on("github")
def test_a_forge_that_stays_down_blocks_and_is_never_taken_for_quiet(fake, desk, pull):
    desk.follow(pull.number)

    def down():
        raise bad_gateway()

    fake.before_request = down
    for _ in range(12):
        desk.wait()
    stuck = desk.next()
    assert (stuck["state"], desk.status()["segments"][0]["polls"]) == ("blocked", 0)
    fake.before_request = lambda: None
    pull.thread("member", "Still here.")
    desk.user("resume")
    assert "Still here." in desk.next()["brief"]


@only_on("github")
def test_the_driver_takes_two_targets_to_merged_each_in_its_own_worktree(fake, desk, pull):
    pulls = [pull, desk.open_pull("second")]
    for each in pulls:
        each.thread("member", "Mend this.")
    desk.configure("poll-fixing: 1s\npoll-pending: 1s\npoll-idle: 1s")
    desk.follow()
    fake.after_write = lambda write: (
        write.kind == "resolve"
        and [fake.add_job(each, "test", "passed") for each in pulls if each.threads[0].resolved]
    )
    desk.user("authorize", "merge")
    agent = desk.write(Path.home() / "agent.py", AGENT)
    desk.separately = True
    desk.run("run", desk.name, "--agent-cmd", f"{sys.executable} {agent}")
    assert [each.state for each in pulls] == ["merged", "merged"]
    heads = [git(fake.bare, "show", f"{each.head}:app.py") for each in pulls]
    assert (heads, fake.branches()) == (["feature\nfixed", "second\nfixed"], ["main"])


@only_on("gitlab")
def test_wait_polls_and_wakes_the_agent_only_for_work(fake, desk, pull):
    desk.configure("poll-pending: 1s")
    desk.follow(pull.number)
    waiting = desk.start("wait", desk.name, "--delay", "0", "--timeout", "240")
    until(lambda: desk.journal.exists() and desk.status()["segments"][0].get("polls", 0) > 1)
    assert waiting.poll() is None
    pull.thread("member", "Mend this.")
    assert ("ready" in waiting.communicate()[0], waiting.returncode) == (True, 0)
    assert "already follows" in desk.run("follow", "1", desk.open_pull("b").number, code=3).stderr


@only_on("gitlab")
def test_status_and_a_closed_target_report_and_make_no_plan(fake, desk, pull):
    pull.thread("member", "Open.")
    fake.add_job(pull, "lint", "failed")
    [found] = json.loads(desk.run("pr-status", "--json").stdout)["pull_requests"]
    assert (found["ci"], found["unresolved_threads"]) == ("failed", 1)
    pull.state = "closed"
    assert "closed at" in desk.run("follow", found["url"]).stdout
    assert "Found no" in desk.run("follow", "99", code=2).stderr
    assert (fake.writes, (desk.root / ".shepherd").exists()) == ([], False)


@only_on("github")
def test_rounds_and_silence_both_have_an_end(desk, pull):
    desk.configure("poll-pending: 400h")
    note = pull.say("member", "Hello.")
    desk.plan({"id": "pr", "kind": "follow", "max_rounds": 1, "options": {"number": pull.number}})
    desk.respond("ignore")
    note.body = "Hello again."
    assert desk.next()["reason"] == "follow-cap"
    desk.user("resume")
    desk.respond("ignore")
    for _ in range(4):
        desk.wait()
    assert desk.next()["reason"] == "follow-quiet"
