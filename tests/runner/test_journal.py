import shutil

import pytest
from filelock import FileLock

from harness import Project
from task_shepherd.errors import NotNow
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner import store
from task_shepherd.runner.advance import take_step

DAMAGE = {
    "emptied": lambda data: b"",
    "last line lost": lambda data: data[: data.rindex(b"\n", 0, -1) + 1],
    "conflict markers": lambda data: data.replace(b"\n", b"\n<<<<<<< HEAD\n", 1),
    "one word changed": lambda data: data.replace(b'"outcome":"done"', b'"outcome":"DONE"'),
    "line repeated": lambda data: data + data.splitlines(keepends=True)[-1],
    "line added by hand": lambda data: data + b'{"seq":6,"type":"segment_ended","state":"done"}\n',
}


@pytest.fixture
def halfway(project):
    project.write("shepherds/demo/two.md", "Second.\n")
    project.plan("one", {"id": "two", "instructions_file": "two.md"})
    project.step()
    project.next()
    return project


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_reported_kept_and_repaired(halfway, damage):
    damaged = DAMAGE[damage](halfway.journal.read_bytes())
    halfway.journal.write_bytes(damaged)
    assert "journal.jsonl:" in halfway.run("next", "demo", code=4).stderr
    assert halfway.journal.read_bytes() == damaged
    halfway.user("repair")
    assert (halfway.plan_dir / "journal.jsonl.damaged").read_bytes() == damaged
    halfway.finish("two@1")


def test_a_torn_line_is_ignored_and_then_set_aside(halfway):
    with halfway.journal.open("ab") as file:
        file.write(b'{"seq":6,"at":1')
    halfway.finish("two@1")
    assert (halfway.plan_dir / "journal.jsonl.torn").read_bytes() == b'{"seq":6,"at":1'
    assert [event["seq"] for event in halfway.events()] == list(range(1, 9))


def test_a_newer_journal_is_left_alone(halfway):
    newer = halfway.journal.read_bytes().replace(b'"version":1', b'"version":2', 1)
    halfway.journal.write_bytes(newer)
    for verb in ("next", "repair"):
        assert "newer" in halfway.run(verb, "demo", code=4).stderr
    assert halfway.journal.read_bytes() == newer


def test_a_plan_without_git_never_restarts_by_itself(folder):
    folder.plan("one", "two")
    folder.step()
    folder.journal.unlink()
    folder.run("next", "demo", code=4)
    folder.user("repair", code=4)
    folder.user("reset")
    assert folder.next()["ticket"] == "one@1"


def test_reset_keeps_the_old_journal(halfway):
    old = halfway.journal.read_bytes()
    halfway.user("reset")
    assert halfway.next()["ticket"] == "one@1"
    assert (halfway.plan_dir / "journal.jsonl.reset").read_bytes() == old


@pytest.mark.parametrize("tracked", [True, False])
def test_a_plan_survives_stash_checkout_and_clean(halfway, tracked):
    if tracked:
        halfway.commit()
        assert halfway.git("ls-files", "shepherds").split() == [
            "shepherds/demo/shepherd.yaml",
            "shepherds/demo/two.md",
        ]
    for words in ("stash -u", "checkout ."):
        halfway.git(*words.split())
        assert halfway.next()["ticket"] == "two@1"
    halfway.git("clean", "-fdx")
    assert "repair" in halfway.run("next", "demo", code=4).stderr
    halfway.run("repair")
    assert (halfway.plan_dir / "two.md").read_text() == "Second.\n"
    halfway.finish("two@1")
    assert "journal" not in halfway.git("status", "--porcelain", "-uall")


def test_the_loop_works_where_the_copy_cannot_be_written(project):
    project.write(".git/task-shepherd", "a file, where a folder would have to be made")
    project.plan("one", "two")
    assert [project.step(), project.step()] == ["one@1", "two@1"]


def test_a_moved_project_carries_on(project, tmp_path):
    project.plan({"id": "one", "write": ["a"]})
    project.next()
    moved = Project(shutil.move(project.root, tmp_path / "moved"))
    assert moved.next()["workdir"] == str(moved.root)
    moved.finish("one@1")


def test_another_worktree_resolves_to_the_original(halfway, tmp_path):
    halfway.commit()
    halfway.git("worktree", "add", "-q", str(tmp_path / "other"))
    other = Project(tmp_path / "other")
    for reference in (["demo"], ["shepherds/demo/shepherd.yaml"], []):
        assert "# two@1" in other.run("next", *reference).stdout
    assert not other.journal.exists()


def test_a_plan_in_the_checkouts_root_leaves_the_checkout_clean(project):
    project.write("shepherd.yaml", "segments: [{id: one, instructions: x, write: []}]\n")
    project.commit()
    project.name = "."
    project.step()
    assert project.git("status", "--porcelain") == ""


def test_a_held_lock_means_busy_and_no_write(project, monkeypatch):
    plan = PlanDir.at(project.plan("one", "two"))
    project.step()
    before = project.journal.read_bytes()
    monkeypatch.setattr(store, "LOCK_SECONDS", 0.05)
    with FileLock(plan.run_dir / "plan.lock"), pytest.raises(NotNow, match="busy"):
        take_step(store.Store(plan))
    assert project.journal.read_bytes() == before


def test_archiving_frees_the_name_but_not_a_plan_under_way(halfway):
    halfway.run("archive", "demo", code=3)
    halfway.finish("two")
    halfway.run("archive", "demo")
    assert (halfway.root / "shepherds/archives/demo/journal.jsonl").exists()
    halfway.plan("again")
    assert halfway.next()["ticket"] == "again@1"


def test_the_plan_may_be_left_out_only_when_one_is_under_way(project):
    project.plan("one", name="idle")
    project.plan("one", name="demo")
    project.run("next", code=2)
    project.next()
    assert "shepherds/demo" in project.run("next").stdout
    project.run("next", "idle")
    assert "demo, idle" in project.run("next", code=2).stderr
    assert "Did you mean demo?" in project.run("next", "dmeo", code=2).stderr
