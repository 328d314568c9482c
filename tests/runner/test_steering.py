import re
import subprocess
from collections import Counter

import pytest


def test_a_twelve_step_migration_with_a_red_test_a_flaky_one_and_a_change_of_mind(
    project, tmp_path
):
    trees, flake = tmp_path / "trees", tmp_path / "flake"
    suite = f"""
        if rm '{flake}' 2>/dev/null; then echo flaky; exit 1; fi
        cat m/* | cksum >> '{trees}'
        test ! -e m/red
    """
    segments = [{"id": f"m{n}", "write": [f"m/{n}", "m/red"]} for n in range(1, 13)]
    project.plan(*segments, checks=[{"run": suite, "reruns": 1}])

    def migrate(number, text="new"):
        ticket = project.next()["ticket"]
        assert ticket.startswith(f"m{number}@")
        project.write(f"m/{number}", f"{text} {number}\n")
        project.run("check", "demo")
        return project.finish(ticket).stdout

    migrate(1), migrate(2)
    flake.touch()
    assert "flaky" in migrate(3)
    project.next()
    red = project.write("m/red")
    project.finish("m4@1", code=1)
    project.user("waive", note="That test was red before.")
    project.next()
    red.unlink()
    for number in (5, 6, 7):
        migrate(number)
    project.next()
    project.write("m/8", "half\n")

    project.user("reopen", "m5", note="Use UTC after all.")
    assert (project.root / "m/8").read_text() == "half\n"
    project.finish("m8@1", code=3)
    assert "Use UTC after all." in project.next()["brief"]
    migrate(5, "UTC")
    assert "m6, m7" in project.next()["requests"][0]["text"]
    project.user("decide", "recheck")
    assert "attempt 2 of 4" in project.next()["brief"]
    for number in range(8, 13):
        migrate(number)

    assert project.next()["outcome"] == "partial"
    assert "11 passed, 1 waived" in project.run("next", "demo").stdout
    # Only the red tree ran twice: its failure was rerun, as a flaky one is.
    assert sorted(Counter(trees.read_text().splitlines()).values()) == [1] * 12 + [2]


def test_a_failed_recheck_goes_back_to_an_agent_with_the_output(project):
    project.plan("a", {"id": "b", "checks": "cat README.md; test ! -e broken"})
    project.step(), project.step()
    project.user("reopen", "a", "--recheck")
    project.next()
    project.write("broken")
    project.finish("a@2")
    again = project.next()
    assert again["ticket"] == "b@2"
    assert "A project." in again["brief"]


def test_a_suspended_step_still_answers_for_its_own_changes(project):
    project.plan("a", {"id": "b", "write": ["b"]})
    project.step(), project.next()
    project.write("stray")
    project.user("reopen", "b", code=3)
    project.user("reopen", "a")
    project.next()
    project.write("by a")
    project.finish("a@2")
    assert "changed: stray\n" in project.finish(project.next()["ticket"], code=1).stdout


def test_a_waiver_covers_the_failure_that_was_seen_and_nothing_else(project):
    project.plan({"id": "a", "checks": ["false", "test -e needed"], "protect": ["README.md"]})
    project.next()
    project.user("waive", code=3)
    project.finish("a", code=1)
    project.write("more")
    assert "changed since" in project.user("waive", code=3).stderr
    project.run("check", "demo", code=1)
    assert "test -e needed" in project.user("waive", code=1).stdout
    project.next()
    project.write("README.md", "changed\n")
    project.run("check", "demo", code=1)
    assert "only what was shown" in project.user("waive", code=3).stderr
    project.git("checkout", "README.md")
    project.write("needed")
    project.run("check", "demo", code=1)
    assert "waived" in project.user("waive").stdout
    assert project.next()["outcome"] == "partial"


def test_notes_reach_every_later_brief_until_they_are_dropped(folder):
    folder.plan("a", "b", "c")
    folder.user("note", note="Dates are UTC.")
    folder.next()
    folder.finish("a", "--remember", "x" * 501, code=2)
    folder.finish("a", "--remember", "Ids are strings.")
    folder.step()
    assert "- Dates are UTC. (user)\n- Ids are strings. (a@1)" in folder.next()["brief"]
    folder.run("note", "demo", "--drop", "1")
    assert "UTC" not in folder.next()["brief"]


@pytest.mark.parametrize("where", ["project", "folder"])
def test_a_small_task_takes_two_commands(request, where):
    project = request.getfixturevalue(where)
    brief = project.run("do", "fix the typo: #1", "--check", "test -e fixed").stdout
    assert "fix the typo: #1" in brief
    project.write("fixed")
    close = re.search(r"^.* finish .*$", brief, re.MULTILINE)[0]
    assert "complete" in subprocess.check_output(["bash", "-c", close], text=True, cwd=project.root)
    assert [each.name for each in project.root.glob(".shepherd/*/do*")] == ["do-fix-the-typo-1"]
    assert (project.root / ".shepherd/archives/do-fix-the-typo-1/journal.jsonl").exists()


def test_a_stale_segment_hears_of_the_change_of_mind_and_of_a_waiver(project):
    project.plan({"id": "one", "checks": "test ! -e up"}, "two")
    project.step()
    project.step()
    project.user("reopen", "one", "--redo", note="Round up.")
    project.write("up")
    project.step(code=1)
    project.user("waive", note="That test is out of date.")
    brief = project.next()["brief"]
    assert "On reopening one" in brief and "Round up." in brief
    assert "waived a failing check of one. That test is out of date." in brief
