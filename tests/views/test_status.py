import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from rich.cells import cell_len

from harness import SHEPHERD
from task_support import advice, bug, finding
from views_support import HOSTILE, HOSTILE_ID, Clock, every_standing, long_run, report_usage


def board(task, *flags):
    return task.run("status", task.name, *flags).stdout


def row(task, segment):
    (line,) = [line for line in board(task).splitlines() if line.startswith(f"{segment} ")]
    return " ".join(line.split())


def test_every_standing_is_told_apart(plain_plan):
    task = every_standing(plain_plan)
    status = task.status()
    assert (status["state"], status["reason"], status["needs_user"]) == ("blocked", "failed", True)
    keys = ("id", "state", "standing", "attempts", "waived", "flaky")
    assert [tuple(each[key] for key in keys) for each in status["segments"]] == [
        ("checked", "done", "verified", 1, False, False),
        ("unchecked", "done", "self-reported", 1, False, False),
        ("flaky", "done", "verified", 1, False, True),
        ("red", "done", "waived", 1, True, False),
        ("gave-up", "failed", "failed", 1, False, False),
        ("left-out", "skipped", "skipped", 0, False, False),
        ("stuck", "blocked", "blocked", 2, False, False),
        ("later", "pending", "pending", 0, False, False),
    ]
    assert row(task, "flaky").startswith("flaky passed, flaky 1")
    assert row(task, "red").startswith("red waived 1")
    assert row(task, "unchecked").startswith("unchecked self-reported 1")


def test_the_board_leads_with_the_request_and_a_command_that_answers_it(plain_plan, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(SHEPHERD).parent}{os.pathsep}{os.environ['PATH']}")
    plain_plan.plan({"id": "two words", "checks": ["echo boom; false"], "on_error": "block"})
    plain_plan.step(code=1)
    text = board(plain_plan)
    command = "shepherd resume demo 'two words' --note \"...\""
    assert text.index("Needs you") < text.index("| boom") < text.index(command)
    assert text.index(command) < text.index("Segment")
    subprocess.run(["sh", "-c", command], cwd=plain_plan.root, check=True, capture_output=True)
    assert plain_plan.states() == {"two words": "active"}


def test_a_command_stays_whole_where_only_a_long_path_finds_the_plan(plain_plan, tmp_path):
    path = plain_plan.plan({"id": "a", "gate": "May I?"}, name="long-" * 20)
    plain_plan.next()
    text = plain_plan.run("status", path, cwd=tmp_path).stdout
    (line,) = [line for line in text.splitlines() if " approve " in line]
    assert shlex.split(line)[1:3] == ["approve", str(path)]
    subprocess.run(["sh", "-c", line], cwd=tmp_path, check=True, capture_output=True)
    assert plain_plan.next()["ticket"] == "a@1"


def test_a_gate_waits_and_blocks_only_once_declined(plain_plan):
    plain_plan.plan({"id": "a", "gate": "May I?"})
    request = plain_plan.next()["requests"][0]
    (segment,) = plain_plan.status()["segments"]
    assert (segment["state"], segment["standing"]) == ("pending", "waiting")
    plain_plan.user("decline", request["id"])
    assert plain_plan.states() == {"a": "blocked"}


def test_reopening_shows_what_is_stale_and_what_is_suspended(plain_plan):
    plain_plan.plan("a", "b", "c")
    plain_plan.step(), plain_plan.step(), plain_plan.next()
    plain_plan.user("reopen", "a")
    assert [(e["state"], e["standing"], e["stale"]) for e in plain_plan.status()["segments"]] == [
        ("active", "active", False),
        ("pending", "stale", True),
        ("active", "suspended", False),
    ]


def test_time_and_cost_and_what_is_unknown_of_them(plain_plan, monkeypatch):
    clock = Clock(monkeypatch)
    plain_plan.plan("a", "b", "c", budget={"cost": 5})
    plain_plan.next()
    clock.wait(3 * 3600 + 300)
    assert row(plain_plan, "a") == "a active 1 3h 05m"
    assert plain_plan.status()["cost"] is None
    assert "cost unknown of $5.00" in board(plain_plan)
    report_usage(plain_plan, plain_plan.step(), cost=1.5, tokens=1000)
    assert "Cost $1.50, 1,000 tokens." in board(plain_plan)
    report_usage(plain_plan, plain_plan.step())
    assert row(plain_plan, "a") == "a self-reported 1 3h 05m $1.50"
    assert row(plain_plan, "b") == "b self-reported 1 <1s unknown"
    assert "Cost $1.50+ (some steps reported none)" in board(plain_plan)
    status = plain_plan.status()
    assert (status["cost"], status["cost_is_partial"], status["tokens"]) == (1.5, True, 1000)


def test_a_long_plan_folds_around_what_matters(plain_plan):
    task = long_run(plain_plan, total=300, done=200, failing=(17,))
    lines = board(task).splitlines()
    assert len(lines) < 36
    assert {"s17", "s200", "s201"} <= {line.partition(" ")[0] for line in lines}
    assert "… 16 self-reported" in lines
    folded = sum(int(line.split()[1]) for line in lines if line.startswith("…"))
    assert folded + sum(line.startswith("s") for line in lines) == 300
    assert sum(line.startswith("s") for line in board(task, "--all").splitlines()) == 300


@pytest.mark.process
@pytest.mark.parametrize("verb", ["status", "report", "list", "log"])
def test_other_peoples_text_stays_text_and_fits(plain_plan, verb):
    segment = {"id": HOSTILE_ID, "title": HOSTILE}
    plain_plan.plan("漢字" * 25, segment, goal=HOSTILE)
    plain_plan.step("--note", HOSTILE)
    plain_plan.step("--status", "blocked", "--note", f"[bold]x[/bold] {HOSTILE}")
    # CliRunner would leave escape sequences to click, which strips some by itself.
    done = subprocess.run([SHEPHERD, verb], cwd=plain_plan.root, capture_output=True, check=True)
    text = done.stdout.decode()
    assert not set(text) & set("\x1b\x07\x9b\u202e")
    assert HOSTILE_ID in text
    assert verb == "list" or "[bold]x[/bold]" in text
    if verb != "log":
        assert max(cell_len(line) for line in text.splitlines() if SHEPHERD not in line) <= 80


@pytest.mark.parametrize("begun", [False, True])
def test_looking_writes_nothing(task, begun):
    task.plan("a", "b")
    if begun:
        task.step()

    def files():
        return {path: path.stat().st_mtime_ns for path in task.root.rglob("*")}

    before = files()
    for flags in ((), ("--json",)):
        task.run("list", *flags)
        for verb in ("status", "log", "report"):
            task.run(verb, "demo", *flags), task.run(verb, "selftest", *flags)
    assert files() == before


@pytest.mark.parametrize("verb", ["status", "log", "report"])
def test_a_damaged_journal_is_not_shown_as_a_run(plain_plan, verb):
    plain_plan.plan("a", "b")
    plain_plan.step()
    plain_plan.journal.write_text("<<<<<<< HEAD\n" + plain_plan.journal.read_text())
    assert "journal.jsonl:1" in plain_plan.run(verb, "demo", code=4).stderr


def test_findings_to_decide_are_a_table_that_fits_above_their_full_texts(task):
    title = "Commas in a field are not quoted, so that a spreadsheet reads two columns for one"
    task.new().implement()
    task.find(bug(title, body="Long words. " * 20), finding("Other", "bug", "nit", file=None))
    task.recommend(advice("1.1", "reject"))
    lines = [line for line in board(task).splitlines() if SHEPHERD not in line]
    assert max(map(len, lines)) <= 80
    assert any(re.fullmatch(r"  1\.1 Commas .*…  reject +undecided", line) for line in lines)
    assert title in " ".join(" ".join(lines).split())
    assert all(line.startswith("    > ") for line in lines if "words." in line)
    assert all(line.count("`") % 2 == 0 for line in lines)
    review = task.status()["segments"][1]
    assert (review["standing"], review["rounds"], review["stop_reason"]) == ("waiting", 1, None)
    page = task.run("report", task.name, "--html", "-").stdout
    assert f"<td>1.1 {title}</td><td>reject</td><td>undecided</td>" in page


def test_an_endless_request_is_cut_and_says_so(plain_plan):
    plain_plan.plan("a")
    plain_plan.step("--status", "blocked", "--note", "Again.\n" * 1000 + "The end.")
    text = board(plain_plan)
    assert "The end." not in text
    assert text.index("Read the rest first") < text.index(" resume demo a ")
    assert "The end." in board(plain_plan, "--all")
