"""Orders of commands, and states of a project, that a plain run never meets."""

import shutil

import pytest

from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.store import Store
from task_shepherd.runner.wait import wait_until


@pytest.fixture
def approved_change(project):
    project.write("target.txt", "0.5\n")
    project.plan({"id": "one", "protect": ["target.txt"]})
    project.step("--status", "blocked", "--note", "Which target?")
    project.write("target.txt", "0.9\n")
    project.approve()
    return project


def test_an_agent_cannot_undo_an_approved_change_to_a_protected_file(approved_change):
    approved_change.user("resume")
    approved_change.next()
    approved_change.write("target.txt", "0.5\n")
    assert "Protected, but changed: target.txt" in approved_change.finish("one", code=1).stdout
    approved_change.write("target.txt", "0.9\n")
    assert approved_change.step() == "one@3"


def test_undoing_an_approved_change_while_blocked_is_asked_about(approved_change):
    approved_change.write("target.txt", "0.5\n")
    assert approved_change.approve()["reason"] == "protected"
    approved_change.user("resume")
    assert approved_change.step() == "one@2"


def test_a_suspended_step_does_not_answer_for_a_reopened_segment_that_was_skipped(project):
    project.plan("one", {"id": "two", "write": ["src/**"]})
    project.step()
    project.next()
    project.user("reopen", "one")
    project.next()
    project.write("README.md", "Half done.\n")
    project.finish("one", "--status", "blocked", "--note", "Stuck.")
    project.user("skip", "one")
    assert project.step() == "two@2"


def test_a_pass_of_a_check_that_calls_git_is_not_reused_on_another_commit(project):
    project.plan("one", "two", checks=["git log -1 --format=%s | grep -v WIP"])
    project.step()
    project.next()
    project.commit("WIP")
    project.finish("two", code=1)


def test_a_starter_without_git_works_in_the_project(folder):
    folder.run("new", "demo")
    assert folder.next()["workdir"] == str(folder.root.resolve())


def test_the_name_of_a_deleted_plan_can_be_freed(project):
    project.run("new", "demo")
    project.next()
    shutil.rmtree(project.plan_dir)
    assert "archive --force" in project.run("next", "demo", code=4).stderr
    project.run("archive", "demo", "--force")
    project.run("new", "demo")
    assert project.next()["attempt"] == 1


def test_a_step_may_make_the_repository(folder):
    folder.plan({"id": "one", "write": ["src/**"]}, workdir="../..")
    folder.next()
    folder.git("init", "-q")
    folder.write("src/app.py")
    folder.commit()
    folder.finish("one")


def test_a_watcher_finds_a_small_task_that_was_archived_under_it(project):
    project.run("do", "it")
    plan = PlanDir.at(project.root / ".shepherd/plans/do-it")

    def finish_then_look(situation):
        if situation.steps:
            project.run("finish", "do-it", "do")
        return situation.name == "complete"

    assert wait_until(Store(plan), finish_then_look, 60).outcome == "passed"


@pytest.mark.parametrize(
    ("rules", "path", "code"),
    [
        ("data/**\n!data/*.md\n", "data/new.md", 1),
        ("data/**/\n", "data/new.md", 1),
        ("build/\n!tests/\n", "tests/build/out", 0),
        ("out\n!tests\n", "tests/out/file", 0),
    ],
)
def test_the_guards_ignore_what_git_ignores(project, rules, path, code):
    project.write(".gitignore", rules)
    project.plan({"id": "one", "write": ["src/**"]})
    project.next()
    project.write(path)
    assert (path in project.git("status", "--short", "-uall")) == bool(code)
    project.finish("one", code=code)


def test_a_small_task_that_is_skipped_is_archived_and_says_so(project):
    project.run("do", "it")
    project.run("skip", "do-it", "--note", "Leave it.")
    assert "is archived" in project.run("next", "do-it", code=2).stderr


def test_a_handoff_leaves_a_new_plan_open_to_edits(project):
    project.plan("one")
    project.run("wait", "demo", "--delay", "0")
    project.plan("other")
    assert project.next()["ticket"] == "other@1"


def test_a_file_that_git_puts_back_with_other_line_ends_is_unchanged(project):
    project.git("config", "core.autocrlf", "true")
    project.plan({"id": "one", "protect": ["README.md"]})
    project.next()
    project.write("README.md", "Changed.\r\n")
    project.finish("one", code=1)
    project.git("checkout", "README.md")
    assert (project.root / "README.md").read_bytes() == b"A project.\r\n"
    assert project.step() == "one@2"


def test_line_ends_that_git_does_not_convert_are_a_change(project):
    project.plan({"id": "one", "protect": ["README.md"]})
    project.next()
    project.write("README.md", "A project.\r\n")
    project.finish("one", code=1)


def test_a_note_saved_among_the_work_costs_no_attempt(project):
    project.plan({"id": "one", "write": ["src/**"]})
    project.next()
    note = project.write("note.txt")
    assert "Move it" in project.finish("one", "--note-file", note, code=2).stderr
    project.finish("one@1", "--note-file", note.rename(project.root.parent / "note.txt"))


def test_earlier_checks_see_what_a_formatter_made_of_a_new_file(project):
    project.plan({"id": "one", "checks": ["grep -q good new.txt", "echo bad > new.txt"]})
    project.next()
    project.write("new.txt", "good\n")
    project.finish("one", code=1)


def test_what_the_checks_themselves_made_is_named_and_not_charged(project):
    project.plan({"id": "one", "write": ["src/**"], "checks": ["touch report.xml"]})
    project.step()
    (closed,) = project.events("ticket_closed")
    assert "changed" not in closed
    assert closed["cautions"][0]["text"] == "Changed by the checks, not by this step: report.xml"


def test_the_guards_hold_when_git_has_pruned_the_starting_commit(project):
    project.plan({"id": "one", "write": ["src/**"]})
    project.next()
    project.git("commit", "--amend", "-m", "Begin again")
    project.git("reflog", "expire", "--expire=all", "--all")
    project.git("gc", "--prune=now")
    project.write("stray.txt")
    assert "but changed: stray.txt" in project.finish("one", code=1).stdout


def test_a_plan_follows_its_worktree_when_that_moves(project, tmp_path):
    project.plan("one", "two")
    project.commit()
    project.git("worktree", "add", tmp_path / "first")
    project.run("next", "demo", cwd=tmp_path / "first")
    project.git("worktree", "move", tmp_path / "first", tmp_path / "second")
    project.run("finish", "demo", "one", cwd=tmp_path / "second")
    assert project.next()["ticket"] == "two@1"


def test_recovery_commands_speak_json(project):
    project.plan("one")
    project.next()
    project.journal.unlink()
    assert "Restored" in project.json("repair", "--note", "Yes.")["done"][0]
    assert "Kept" in project.json("reset", "--note", "Yes.")["done"][0]
    assert project.json("archive")["plan"].endswith("archives/demo")
