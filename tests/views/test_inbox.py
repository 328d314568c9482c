"""The morning: `inbox` in a pipe and at a terminal, bare `status`, and the totals of `list`."""

import json
import re
import shlex
import subprocess
import time

import pytest

from harness import CHECKOUT
from morning_support import a_night, at_ship
from pseudo_terminal import terminal
from released_support import JOURNALS, restore
from task_shepherd.runner.stops import record_start
from task_support import IMPLEMENT, bug
from views_support import HOSTILE, report_usage, store_of


def inbox(task):
    return json.loads(task.run("inbox", "--json").stdout)


def waiting(task):
    return [(each["name"], each["why"]) for each in inbox(task)["inbox"]]


@pytest.mark.process
def test_a_night_is_shown_alike_by_inbox_status_and_list(task):
    a_night(task)
    task.plan(text="segments: [", name="typo")
    journals = {path: path.read_bytes() for path in task.root.rglob("journal.jsonl")}
    found = inbox(task)
    ship, asks, done, stopped, typo = found["inbox"]
    assert [(each["name"], each["why"]) for each in found["inbox"]] == [
        ("csv-export", "question"),
        ("rate-limit", "question"),
        ("old-flags", "finished"),
        ("upgrade", "stopped"),
        ("typo", "unreadable"),
    ]
    assert (ship["lines"], ship["cost"]) == ({"added": 7, "removed": 0}, 1.84)
    assert [each["label"] for each in ship["proofs"]] == ["proven"]
    assert "per user or per API key?" in asks["requests"][0]["text"]
    assert [each["kind"] for each in done["cautions"]] == ["suppression"]
    assert stopped["stopped"]["reason"] == "killed" and "shepherd.yaml" in typo["error"]
    assert found["others"] == [{"name": "dark-mode", "why": "not started"}]

    text = task.run("inbox").stdout
    for part in (asks["requests"][0]["id"], "git merge shepherd/old-flags", "run --all", "noqa"):
        assert part in text
    assert task.run("status").stdout == text
    assert json.loads(task.run("status", "--json").stdout) == found
    assert "Name one" in task.run("status", "--watch", code=2).stderr

    listed = task.run("list").stdout
    assert re.search(r"csv-export +waiting +\S+ +\$1.84 ", listed) and "In all: $2.85," in listed
    assert "6 plans: 1 " in listed and listed.rstrip().endswith("shepherd inbox")
    totals = json.loads(task.run("list", "--json").stdout)["totals"]
    assert totals == found["totals"] and (totals["cost"], totals["plans"]) == (2.85, 6)
    assert journals == {path: path.read_bytes() for path in journals}

    task.git("merge", "--squash", "shepherd/old-flags")
    task.git("commit", "-qm", "Drop the old flags")
    assert {"name": "old-flags", "why": "merged"} in inbox(task)["others"]
    assert "`shepherd gc`" in task.run("inbox").stdout


@pytest.mark.process
def test_every_journal_of_a_release_is_shown_and_gc_removes_none(project):
    for journal in JOURNALS:
        project.name = f"{journal.parent.name}-{journal.stem}"
        restore(project, journal)
    found = inbox(project)
    assert len(found["inbox"]) + len(found["others"]) == len(JOURNALS)
    assert {each["why"] for each in found["inbox"]} >= {"question", "finished"}
    assert "unreadable" not in {each["why"] for each in found["inbox"]}
    project.run("inbox"), project.run("inbox", "--html", "-")
    project.run("gc", "--yes")
    assert inbox(project)["totals"]["states"] == found["totals"]["states"]


def test_bare_status_with_no_plan_one_plan_and_only_finished_ones(folder):
    assert "This project has no plans" in folder.run("status").stdout
    folder.plan("a", name="one"), folder.step()
    assert folder.run("status").stdout.startswith("one: complete")
    folder.plan("a", name="two"), folder.step()
    assert folder.run("status").stdout.startswith("Inbox: 2 finished")
    assert "No plan 'three'" in folder.run("status", "three", code=2).stderr


def test_a_long_question_is_whole_and_a_cost_that_is_not_is_marked(folder):
    folder.plan("a", name="unpriced"), folder.step()
    folder.plan("a", "b", name="priced"), report_usage(folder, folder.step(), cost=0.5)
    folder.step("--status", "blocked", "--note", "\n".join(f"Option {n}?" for n in range(400)))
    text = folder.run("inbox").stdout
    assert "Option 399?" in text and "In all: $0.50+" in text
    assert inbox(folder)["totals"]["cost_is_partial"]


def test_plans_that_stopped_together_are_told_once(folder):
    for name in "ab":
        folder.plan("one", name=name)
        record_start(store_of(folder), ["--all"], time.time())
    text = folder.run("inbox").stdout
    assert "Stopped: a, b" in text and text.count("run --all") == 1


@pytest.mark.process
def test_the_size_is_that_of_the_diff_and_not_the_sum_of_the_steps(local):
    local.plan("a", "b")
    for text in ("helo\nworld\n", "hello\nworld\n"):
        ticket = local.begin()["ticket"]
        local.edit({"greeting.txt": text})
        local.finish(ticket)
    assert inbox(local)["inbox"][0]["lines"] == {"added": 2, "removed": 0}


@pytest.mark.process
@pytest.mark.parametrize("verb", ["undo", "reopen"])
def test_a_plan_that_archived_itself_with_cautions_offers_a_way_back_that_works(local, verb):
    shown = json.loads(local.run("do", "Tidy up.", "--check", "true", "--json").stdout)
    local.name = shown["plan"].rpartition("/")[2]
    ticket = local.begin()["ticket"]
    local.edit({"app.py": "import os  # noqa\n"})
    report_usage(local, ticket, cost=0.1)
    closing = local.finish(ticket).stdout
    assert waiting(local) == [(local.name, "finished")]
    for said in (closing, local.run("inbox").stdout, local.run("status", local.name).stdout):
        (line,) = re.findall(rf"\S*shepherd {verb} .*", said)
    subprocess.run(shlex.split(line), cwd=local.root, check=True, capture_output=True)
    assert local.status()["state"] == "ready"
    assert (local.root / "app.py").exists() == (verb == "reopen")


def comparable(screen):
    """Without what differs from run to run: hashes and times."""
    steady = re.sub(r"\b[0-9a-f]{7,40}\b", "HASH", screen)
    return re.sub(r"(<1s|\d+s|\d+m \d+s) of work", "TIME", steady).strip()


@pytest.mark.process
def test_the_morning_is_as_the_manual_shows_and_one_key_ships(task):
    a_night(task)
    with terminal(task, "inbox") as screen:
        first = screen.expect("csv-export [d, a, n, r, l, q]:")
        for page in ("docs/inbox.md", "README.md"):
            text = (CHECKOUT / page).read_text(encoding="utf-8")
            shown = re.findall(r"^Inbox: .*?(?=^```)", text, re.MULTILINE | re.DOTALL)
            assert shown or page == "README.md"
            assert all(comparable(first).startswith(comparable(each)) for each in shown), first
        screen.type("")
        screen.answer("]:", "add a changelog")
        screen.answer("Type one of", "d")
        screen.expect("+def to_csv(rows):")
        assert "csv-export" not in task.git("ls-remote", "origin")
        # The second line must not skip the next plan's segment, whose question is not yet shown.
        screen.answer("]:", "a\ns")
        screen.expect("Pushed ")
        screen.expect("per user or per API key?")
        screen.answer("]:", "g")
        screen.answer("Your note", "Per key.")
        screen.expect("git merge shepherd/old-flags")
        screen.answer("]:", "l")
        screen.expect("Stopped: upgrade")
        screen.expect("shepherd run rate-limit\n")
    assert "shepherd/csv-export" in task.git("ls-remote", "origin")
    task.name = "csv-export"
    assert task.status()["state"] == "complete"
    task.name = "rate-limit"
    (answer,) = task.events("user_answered")
    assert (answer["verb"], answer["note"], answer["via"]) == ("resume", "Per key.", "terminal")


@pytest.mark.process
def test_revise_decide_waive_and_archive(task):
    at_ship(task, "shipping")
    task.name = "reviewed"
    task.up_to_review(), task.find(bug("Off by one"), bug("Too slow")), task.recommend("1.1", "1.2")
    task.plan("a", name="over"), task.step()
    task.plan({"id": "a", "checks": ["false"]}, name="red")
    while task.next()["state"] == "ready":
        task.step(code=1)
    with terminal(task, "inbox") as screen:
        screen.answer("shipping [", "r")
        screen.answer("What to add", "")
        screen.answer("shipping [", "revise")
        screen.answer("What to add", "Add a changelog entry.")
        screen.expect("Too slow")
        screen.answer("reviewed [", "c")
        screen.answer("Your decision", "accept 7")
        screen.answer("reviewed [", "c")
        screen.answer("Your decision", "")
        screen.answer("as recommended:", "a")
        screen.answer("as recommended:", "r")
        screen.answer("Why", "Fast enough.")
        screen.answer("red [", "w")
        screen.answer("Your note", "Red on main too.")
        screen.answer("over [", "v")
        screen.expect("shepherd run shipping reviewed\n")
    assert waiting(task) == [("red", "finished")]
    task.name = "reviewed"
    assert [each["decision"] for each in task.ledger().values()] == ["accept", "reject"]
    task.name = "shipping"
    assert task.events("segment_reopened")[0]["note"] == "Add a changelog entry."


@pytest.mark.process
def test_an_approval_covers_only_the_commit_that_was_shown(task):
    at_ship(task, "demo")
    with terminal(task, "inbox") as screen:
        screen.expect("demo [")
        later = task.save({"more.txt": "Nobody has seen this.\n"})
        task.next()
        screen.type("a")
        screen.expect("is no open request")
        screen.expect(f"Push commit {later}")
        screen.answer("demo [", "q")
    assert task.branch not in task.git("ls-remote", "origin")


@pytest.mark.process
def test_nothing_steers_the_terminal_and_nobody_but_a_person_is_asked(local):
    local.plan(IMPLEMENT, "b", worktree={}, goal="[bold]x[/]")
    local.implement({"a.txt": HOSTILE})
    local.step("--status", "blocked", "--note", HOSTILE)
    with terminal(local, "inbox", NO_COLOR="1", columns=40) as screen:
        screen.answer("demo [", "d")
        screen.expect("+</style>")
        screen.expect("demo [")
        screen.type("\x04", end="")
        screen.expect("Inbox: 1 question")
    assert not set(screen.raw.decode()) & set("\x1b\x07\x9b\u202e") and "[bold]x[/]" in screen.text
    with terminal(local, "inbox", SHEPHERD_AGENT="1") as screen:
        screen.expect("Answer with:")
    assert not local.events("user_answered")


def test_work_is_called_pushed_only_while_all_of_it_is(task):
    task.new().through_verify()
    task.approve()
    task.next()
    assert "It is pushed." in task.run("inbox").stdout
    task.run("revise", "demo", "Say more.")
    task.change("implement.revision.1", {"greeting.txt": "more\n"})
    task.find()
    task.find()
    task.verify()
    task.user("decline", task.request("ship")["id"])
    task.approve()
    task.next()
    said = task.run("inbox").stdout
    assert "Only an earlier commit is pushed." in said and "It is pushed." not in said
