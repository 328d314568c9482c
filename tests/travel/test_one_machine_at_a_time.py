"""Compare-and-swap, claims and read-back: whatever happens, no event is lost."""

import json
import os
import re
import signal
import sys
import time

import pytest

from harness import until
from task_shepherd.travel import claims, pull
from task_support import Task
from travel_support import STATE_REF, Clone, hook, listed, on_remote, pushed_events, remote_refs

pytestmark = pytest.mark.process
AGENT = """touch $$; echo '{"status": "done"}'"""
BRANCH = "refs/heads/shepherd/demo"


@pytest.fixture
def first(task):
    """A plan whose first segment is done and pushed."""
    task.plan("one", "two", "three", worktree={})
    task.change("one@1", {"one.txt": "1\n"})
    task.run("push", "demo")
    return task


def notes(events):
    return [each["note"] for each in events if each["type"] == "note_added"]


def test_of_sixteen_machines_that_race_one_works_and_no_event_is_lost(first):
    machines = [Clone(first, f"machine-{number}") for number in range(16)]
    accept = ("--accept", machines[0].json("pull", code=3)["id"])

    def race(*command):
        running = [each.start(*command) for each in machines]
        said = [each.communicate() for each in running]
        codes = [each.returncode for each in running]
        assert sorted(codes) == [0] + [3] * (len(machines) - 1), said
        return machines[codes.index(0)]

    winner = race("pull", "demo", *accept)
    assert [each for each in machines if each.journal.exists()] == [winner]
    winner.change("two@1", {"two.txt": "2\n"})
    winner.run("push", "demo")
    assert [each["type"] for each in pushed_events(first)].count("ticket_closed") == 2

    # Now all go on, with no claim.
    for each in machines:
        each.run("pull", "demo", *accept, "--claim", "none")
        each.user("note", note=each.home.name)
    winner = race("push", "demo")
    assert pushed_events(first) == winner.events()
    assert all(notes(each.events()) == [each.home.name] for each in machines)


def test_the_second_of_two_that_went_on_loses_nothing_whichever_is_chosen(first):
    second = Clone(first)
    second.accept("--claim", "none")
    for each, text in ((first, "first\n"), (second, "second\n")):
        each.change("two@1", {"two.txt": text})
    first.run("push", "demo")
    before, own = remote_refs(first), second.journal.read_bytes()
    for verb in ("push", "pull"):
        assert "went on both here and elsewhere" in second.run(verb, "demo", code=3).stderr
    assert "went on both" in second.run("run", "demo", "--agent-cmd", "false", code=3).stderr
    assert (remote_refs(first), second.journal.read_bytes()) == (before, own)

    assert before[STATE_REF] in second.run("push", "demo", "--force").stdout
    assert on_remote(first, "show", f"{BRANCH}:two.txt") == "second"
    assert pushed_events(first, before[STATE_REF]) == first.events()
    own = first.journal.read_bytes()
    branch, journal = first.json("pull", "--force")["remarks"]
    assert first.git("rev-parse", branch.split()[-1][:-1]) == first.head
    assert first.plan_dir.joinpath("journal.jsonl.replaced").read_bytes() == own
    assert "journal.jsonl.replaced" in journal
    assert (first.workdir / "two.txt").read_text() == "second\n"
    assert first.step() == "three@1"


def test_a_clone_that_only_looked_is_in_nobodys_way_and_one_that_is_behind_must_pull(first):
    second = Clone(first)
    second.accept("--claim", "none")
    assert second.json("push")["changed"] is False
    first.step()
    first.run("push", "demo")
    assert "`shepherd pull demo` takes that up" in second.run("push", "demo", code=3).stderr
    assert second.json("pull")["changed"] is True
    assert second.step() == "three@1"
    assert second.json("pull")["changed"] is False
    assert second.status()["state"] == "complete"


@pytest.mark.parametrize("prove", [False, True])
def test_a_step_that_was_only_shown_here_stops_no_pull_and_loses_no_edit(task, prove):
    task.plan("one", "two", worktree={}, checks="true", prove=prove)
    task.change("one@1", {"one.txt": "1\n"})
    task.run("push", "demo")
    task.begin("two@1")
    task.edit({"two.txt": "begun here\n"})
    second = Clone(task)
    second.accept()
    second.change("two@1", {"two.txt": "2\n"})
    second.run("push", "demo")
    said = task.run("pull", "demo").stdout
    assert task.status()["state"] == "complete"
    kept = re.search(r"refs/task-shepherd/[\w/-]+", said)[0]
    assert task.git("show", f"{kept}:two.txt") == "begun here"


@pytest.mark.parametrize("done", range(4))
def test_showing_any_step_of_a_reviewed_task_stops_no_pull(task, done):
    steps = [Task.implement, Task.find, Task.find, Task.verify]
    task.new()
    for step in steps[:done]:
        step(task)
    task.run("push", "demo")
    task.run("next", "demo", "--claim", f"{task.begin()['ticket']}=agent-1")
    second = Clone(task)
    second.accept()
    steps[done](second)
    second.run("push", "demo")
    task.run("pull", "demo")
    assert task.next().get("ticket") == second.next().get("ticket")
    assert task.git("rev-parse", task.branch) == second.git("rev-parse", task.branch)


def test_a_skip_that_was_never_pushed_stops_a_pull(first):
    second = Clone(first)
    second.accept()
    second.step()
    second.run("push", "demo")
    first.user("skip", "three")
    assert "went on both here and elsewhere" in first.run("pull", "demo", code=3).stderr


def test_a_commit_that_was_never_pushed_stops_a_pull(first):
    second = Clone(first)
    second.accept()
    second.user("note")
    second.run("push", "demo")
    mine = first.save({"by-hand.txt": "mine\n"})
    assert "never pushed" in first.run("pull", "demo", code=3).stderr
    assert first.git("rev-parse", BRANCH) == mine
    assert listed(first)["demo"]["claim"] is None


def test_a_claim_keeps_others_off_until_it_expires_or_is_taken_over(first, monkeypatch):
    second = Clone(first)
    second.accept("--claim", "2h")
    assert listed(first)["demo"]["available"] is False
    assert listed(second)["demo"]["available"] is True
    first.user("note")
    for command in (["pull"], ["push"], ["run", "--agent-cmd", "true"]):
        assert "claimed by second" in first.run(*command, "demo", code=3).stderr
    real = time.time
    monkeypatch.setattr(time, "time", lambda: real() + 7201)
    assert listed(first)["demo"]["available"] is True
    assert first.json("pull")["claim"]["here"] is True
    assert second.json("pull", "--force")["claim"]["here"] is True
    assert first.json("pull", "--force")["changed"] is False
    assert first.json("push", "--claim", "1h")["claim"]["here"] is True
    assert first.json("push")["claim"] is None
    assert notes(pushed_events(first)) == ["the user's words"]


def test_a_run_claims_the_plan_and_goes_on_without_the_remote(first, tmp_path):
    first.run("run", "demo", "--agent-cmd", AGENT, "--max-steps", "2", code=3)
    assert listed(first)["demo"]["claim"]["here"] is True
    first.remote.rename(tmp_path / "away")
    done = first.run("run", "demo", "--agent-cmd", AGENT, "--max-steps", "none")
    assert "without renewing its claim" in done.stdout


def test_a_run_renews_its_claim_and_stops_once_another_machine_takes_over(
    first, monkeypatch, tmp_path
):
    second = Clone(first)
    accept = second.json("pull", code=3)["id"]
    agent = f"until [ -e {tmp_path}/noticed ]; do sleep 0.1; done; {AGENT}"
    renew, held = claims.claim_plan, []

    def claim_plan(*arguments):
        if len(held) == 2:
            second.run("pull", "demo", "--force", "--accept", accept, separately=True)
        try:
            held.append(renew(*arguments)["until"])
        except claims.Claimed:
            (tmp_path / "noticed").touch()
            raise

    monkeypatch.setattr(claims, "CLAIM_SECONDS", 3)
    monkeypatch.setattr(claims, "claim_plan", claim_plan)
    done = first.run("run", "demo", "--agent-cmd", agent, code=3)
    assert held[0] < held[1]
    assert "has taken demo over" in done.stdout + done.stderr
    assert first.states()["three"] == "pending"


@pytest.mark.parametrize(
    ("name", "script", "arrives"),
    [
        ("pre-receive", "", False),
        ("update", f'[ "$1" = {STATE_REF} ] || exit 0', False),
        ("post-receive", "", True),
    ],
)
def test_a_kill_during_a_push_leaves_the_remote_wholly_old_or_wholly_new(
    first, tmp_path, name, script, arrives
):
    old = remote_refs(first)
    first.change("two@1", {"two.txt": "2\n"}, amend=True)
    hook(first, name, f"{script}\ntouch '{tmp_path}/reached'; sleep 600")
    process = first.start("push", "demo", start_new_session=True)
    until((tmp_path / "reached").exists)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    if arrives:
        assert (remote_refs(first)[BRANCH], pushed_events(first)) == (first.head, first.events())
    else:
        assert remote_refs(first) == old
    (first.remote / "hooks" / name).unlink()
    first.change("three@1", {"three.txt": "3\n"}, amend=True)
    first.run("push", "demo")
    assert (remote_refs(first)[BRANCH], pushed_events(first)) == (first.head, first.events())


@pytest.mark.parametrize("at", ["_write_files", "_write_journal"])
def test_a_pull_that_is_cut_short_is_simply_made_again(first, monkeypatch, at):
    second = Clone(first)
    accept = ("--accept", second.json("pull", code=3)["id"])
    for segment in ("two", "three"):
        with monkeypatch.context() as patch:
            patch.setattr(pull, at, lambda *_: sys.exit(9))
            second.run("pull", "demo", *accept, code=9)
        second.run("pull", "demo", *accept)
        second.change(segment, {f"{segment}.txt": "text\n"})
        second.run("push", "demo")
        first, second = second, first
    assert listed(first)["demo"]["state"] == "passed"


def test_a_push_that_is_refused_in_part_or_dropped_is_no_success(first):
    old = remote_refs(first)
    first.change("two@1", {"two.txt": "2\n"})
    hook(first, "update", f'[ "$1" != {BRANCH} ] || {{ echo Protected; exit 1; }}')
    assert "Protected" in first.run("push", "demo", code=2).stderr
    assert remote_refs(first) == old
    hook(first, "update", "")
    hook(first, "post-receive", f"git update-ref {STATE_REF} {old[STATE_REF]}")
    assert "does not show it" in first.run("push", "demo", code=3).stderr
    hook(first, "post-receive", "")
    assert first.json("push")["changed"] is True
    assert pushed_events(first) == first.events()


def test_a_host_that_takes_only_branches_gets_a_branch(task):
    hook(task, "update", 'case "$1" in refs/heads/*) ;; *) exit 1;; esac')
    task.plan("one", "two", worktree={})
    task.change("one@1", {"one.txt": "1\n"})
    assert "so a branch holds it" in task.run("push", "demo").stdout
    second = Clone(task)
    assert second.accept()["ref"] == "refs/heads/shepherd-plans/demo"
    second.step()
    second.run("push", "demo")
    assert listed(task)["demo"]["state"] == "passed"


def test_commits_of_others_and_a_shipped_branch_are_left_alone(task):
    task.new().through_verify()
    task.run("push", "demo")
    task.approve()
    shipped = remote_refs(task)[BRANCH]
    task.run("revise", "demo", "Say more.")
    task.change(None, {"greeting.txt": "not approved\n"})
    assert "was shipped and stays" in task.run("push", "demo").stdout
    assert remote_refs(task)[BRANCH] == shipped
    second = Clone(task)
    second.accept()
    second.begin()
    assert (second.workdir / "greeting.txt").read_text() == "not approved\n"

    task.plan("one", "two", worktree={}, name="other")
    task.change("one@1", {"one.txt": "1\n"})
    second.git("push", "-q", "origin", f"{shipped}:refs/heads/shepherd/other")
    assert "not the plan's" in json.dumps(task.json("push")["remarks"])
    assert remote_refs(task)["refs/heads/shepherd/other"] == shipped


def test_a_run_that_a_claim_keeps_out_records_no_flag(first):
    second = Clone(first)
    second.accept()
    first.run("run", "demo", "--no-sandbox", "--agent-cmd", "true", code=3)
    second.user("note")
    second.run("push", "demo")
    assert first.json("pull")["changed"] is True


@pytest.mark.parametrize("mine", ["settings.local", "settings.local/one", "huge"])
def test_a_pull_overwrites_no_file_that_it_cannot_set_aside(first, mine):
    theirs = mine.partition("/")[0]
    first.write(".git/info/exclude", "*.local\n")
    second = Clone(first)
    second.accept()
    second.change("two@1", {theirs: "theirs\n"})
    second.run("push", "demo")
    file = first.write(first.workdir / mine, "mine\n")
    os.truncate(file, size := 200 * 2**20 if mine == "huge" else 5)
    for flags in ((), ("--force",)):
        assert f"overwrite {theirs}" in first.run("pull", "demo", *flags, code=3).stderr
    assert file.stat().st_size == size
    (first.workdir / theirs).rename(first.workdir / "moved.local")
    first.run("pull", "demo")
    assert (first.workdir / theirs).read_text() == "theirs\n"
    assert (first.workdir / "moved.local").exists()
