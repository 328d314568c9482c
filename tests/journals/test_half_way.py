"""Plans that a release left half-way are carried on to their end."""

import shutil
from pathlib import Path

import pytest

from half_way_support import unpack

pytestmark = pytest.mark.long

PROTECTED, OUTSIDE = "Protected, but changed: ", "Outside `write`, but changed: "
# A path, its new text (None deletes it), and the guard that must object.
STRAYS = [
    ("tests/test_app.py", "weakened\n", PROTECTED),
    ("tests/test_new.py", None, PROTECTED),
    ("secrets.env", "ignored, but named\n", PROTECTED),
    ("clean.txt", "stray\n", OUTSIDE),
    ("README.md", "committed\n", OUTSIDE),
    ("staged.txt", "stray\n", OUTSIDE),
    ("notes é.txt", None, OUTSIDE),
    ("gone.txt", "committed\n", OUTSIDE),
    ("elsewhere/new.txt", "stray\n", OUTSIDE),
]
with_and_without_git = pytest.mark.parametrize("name", ["guarded", "guarded-without-git"])


def put(path, text):
    """Writes the text, or deletes the file for None. Returns what was there."""
    before = path.read_text() if path.exists() else None
    path.parent.mkdir(exist_ok=True)
    path.unlink() if text is None else path.write_text(text)
    return before


def named(guard, said):
    """The paths that a refusal lists under one guard."""
    lines = [line for line in said.splitlines() if guard in line]
    return {path for line in lines for path in line.partition(guard)[2].split(", ")}


def outcome(project):
    last = project.next()
    assert last["state"] == "complete", last
    return last["outcome"]


def pushed(project, path):
    return project.git("show", f"shepherd/demo:{path}", cwd=project.root.with_name("remote.git"))


def review_verify_and_ship(project):
    project.step(result={"findings": []})
    project.step(result={"findings": []})
    assert project.step() == "verify@1"
    assert project.approve()["reason"] == "ship"
    assert outcome(project) == "passed"
    assert (project.root / "README.md").read_text() == "unsaved\n"


@with_and_without_git
@pytest.mark.parametrize("has_run_folder", [True, False])
def test_honest_work_on_a_guarded_step_passes(folder, name, has_run_folder):
    kept = unpack(folder, name)
    if not has_run_folder:
        shutil.rmtree(folder.plan_dir / ".run")
    assert folder.next()["ticket"] == kept["ticket"]
    folder.write("src/app.py", "done\n")
    folder.write("build/out.txt", "ignored, and built again\n")
    folder.finish(kept["ticket"])
    assert set(folder.events("ticket_closed")[-1]["changed"]) == {"src/app.py", "src/new.py"}
    assert folder.next()["ticket"] == "two@1"
    folder.write("docs/app.md")
    folder.finish("two@1")
    assert outcome(folder) == "passed"


def test_committing_what_was_unsaved_before_a_guarded_step_is_no_change(folder):
    kept = unpack(folder, "guarded")
    folder.write("src/app.py", "done\n")
    folder.commit()
    folder.finish(kept["ticket"])
    folder.step()
    assert outcome(folder) == "passed"


@with_and_without_git
def test_stray_changes_in_a_guarded_step_are_refused_until_they_are_put_back(folder, name):
    kept = unpack(folder, name)
    folder.write("src/app.py", "done\n")
    before = {path: put(folder.root / path, text) for path, text, _ in STRAYS}
    said = folder.finish(kept["ticket"], code=1).stdout
    for guard in (PROTECTED, OUTSIDE):
        assert named(guard, said) == {path for path, _, which in STRAYS if which == guard}
    for path, text in before.items():
        put(folder.root / path, text)
    assert [folder.step(), folder.step()] == ["one@2", "two@1"]
    assert outcome(folder) == "passed"


def test_a_stray_change_hidden_in_a_commit_is_refused(folder):
    kept = unpack(folder, "guarded")
    folder.write("src/app.py", "done\n")
    folder.write("clean.txt", "stray\n")
    folder.git("commit", "-qm", "Stray", "clean.txt")
    folder.write("clean.txt", "committed\n")
    assert "clean.txt" in folder.finish(kept["ticket"], code=1).stdout


def test_a_retry_is_judged_from_where_the_first_attempt_began(folder):
    kept = unpack(folder, "guarded-and-refused")
    said = folder.finish(kept["ticket"], code=1).stdout
    assert named(PROTECTED, said) == {"tests/test_app.py"}
    assert named(OUTSIDE, said) == {"notes é.txt"}
    folder.write("tests/test_app.py", "committed\n")
    folder.write("notes é.txt", "unsaved\n")
    assert [folder.step(), folder.step()] == ["one@3", "two@1"]
    assert outcome(folder) == "passed"


def test_a_read_only_step_that_changes_nothing_passes(folder):
    folder.finish(unpack(folder, "read-only")["ticket"])
    assert outcome(folder) == "passed"


def test_a_read_only_step_that_changes_a_file_is_refused(folder):
    kept = unpack(folder, "read-only")
    folder.write("notes é.txt", "stray\n")
    said = folder.finish(kept["ticket"], code=1).stdout
    assert "notes é.txt" in said and "README.md" not in said


def test_files_left_alone_between_steps_raise_no_question(folder):
    folder.user("approve", unpack(folder, "between-steps")["requests"]["gate"])
    assert folder.step() == "two@1"
    assert outcome(folder) == "passed"


def test_a_protected_file_changed_between_steps_is_asked_about(folder):
    kept = unpack(folder, "between-steps")
    folder.write("tests/test_new.py", "changed\n")
    folder.user("approve", kept["requests"]["gate"])
    request = folder.approve()
    assert request["reason"] == "protected"
    assert "tests/test_new.py" in request["text"] and "test_app.py" not in request["text"]
    assert folder.step() == "two@1"
    assert outcome(folder) == "passed"


@pytest.mark.parametrize(("name", "reason"), [("gate", "gate"), ("protected-file", "protected")])
def test_an_open_request_is_approved_by_the_id_that_was_printed(folder, name, reason):
    kept = unpack(folder, name)
    assert folder.next()["reason"] == reason
    folder.user("approve", kept["requests"][reason])
    assert folder.step() == "two@1"
    assert outcome(folder) == "passed"


def test_a_plan_edit_is_approved_by_the_id_that_was_printed(folder):
    kept = unpack(folder, "plan-edit")
    folder.finish("one@1", code=3)
    folder.user("approve", kept["requests"]["plan-edit"])
    folder.write("made")
    assert [folder.step(), folder.step()] == ["one@1", "added@1"]
    assert outcome(folder) == "passed"


def test_an_implement_step_goes_on_in_its_worktree(folder):
    kept = unpack(folder, "implement")
    worktree = Path(folder.next()["workdir"])
    assert "farewell.txt" in folder.finish(kept["ticket"], code=1).stdout
    folder.commit("Add a farewell", cwd=worktree)
    assert folder.step() == "implement@2"
    review_verify_and_ship(folder)
    assert [pushed(folder, "greeting.txt"), pushed(folder, "farewell.txt")] == ["hello", "goodbye"]
    assert not worktree.exists()


def test_an_open_review_step_is_finished(folder):
    kept = unpack(folder, "reviewing")
    assert folder.next()["ticket"] == kept["ticket"]
    review_verify_and_ship(folder)


def test_what_the_reviewer_of_an_open_step_changes_is_refused_and_put_back(folder):
    kept = unpack(folder, "reviewing")
    greeting = Path(folder.next()["workdir"], "greeting.txt")
    greeting.write_text("the reviewer's\n")
    said = folder.finish(kept["ticket"], result={"findings": []}, code=1).stdout
    assert "greeting.txt" in said
    folder.next()
    assert greeting.read_text() == "hello\n"
    review_verify_and_ship(folder)


def test_open_findings_are_decided_by_the_id_that_was_printed(folder):
    kept = unpack(folder, "findings")
    folder.run(
        "decide", "demo", "--request", kept["requests"]["findings"], "accept 1; reject 2: no"
    )
    fix = folder.next()
    assert "Too curt" in fix["brief"]
    folder.write(Path(fix["workdir"], "greeting.txt"), "hello, world\n")
    folder.commit("Greet the world", cwd=fix["workdir"])
    folder.finish(fix["ticket"])
    review_verify_and_ship(folder)
    assert pushed(folder, "greeting.txt") == "hello, world"
    decided = [(each["decision"], each["fixed"]) for each in folder.json("ledger")["findings"]]
    assert decided == [("accept", True), ("reject", False)]


def test_shipping_is_approved_by_the_id_that_was_printed(folder):
    kept = unpack(folder, "ship")
    assert folder.next()["reason"] == "ship"
    assert not folder.git("ls-remote", "origin", "shepherd/demo")
    folder.user("approve", kept["requests"]["ship"])
    assert outcome(folder) == "passed"
    assert pushed(folder, "farewell.txt") == "goodbye"
    assert len(folder.git("worktree", "list").splitlines()) == 1
