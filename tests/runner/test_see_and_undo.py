"""`diff`, `restore`, `undo`, and what a skipped or failed segment leaves."""

import subprocess
from pathlib import Path

import pytest

from half_way_support import unpack
from task_shepherd.runner.checkpoints.store import Checkpoints
from task_shepherd.runner.journal import Journal
from task_shepherd.system.locks import locked
from task_support import CLEANUP, IMPLEMENT, VERIFY, bug, bytes_of

pytestmark = pytest.mark.long

LINES = "".join(f"line {number}\n" for number in range(20))


def work(project, files, *args, close=True, code=0):
    """Take the next step and write these files. None deletes one, and a pair edits it."""
    step = project.next(*args)
    workdir = Path(step["workdir"])
    edit(project, workdir, files)
    if close:
        project.finish(step["ticket"], code=code)
    return workdir


def edit(project, folder, files):
    for name, text in files.items():
        if text is None:
            (folder / name).unlink()
        elif isinstance(text, tuple):
            project.write(folder / name, (folder / name).read_text().replace(*text))
        else:
            project.write(folder / name, text)


def paste(output, lead, cwd="/"):
    line = next(each for each in output.splitlines() if lead in each)
    subprocess.run(line.partition(lead)[2], shell=True, cwd=cwd, check=True, capture_output=True)


def files_in(project, *args):
    return {each["path"]: each["status"] for each in project.json("diff", *args)["files"]}


def contents(root):
    return {path: data for path, data in bytes_of(root).items() if path.name != "index"}


@pytest.fixture
def project(project):
    project.write("long.txt", LINES)
    project.commit()
    return project


def test_diff_has_the_open_steps_work_and_none_of_the_users(project):
    project.plan("a", "b")
    work(project, {"long.txt": ("line 1\n", "by a\n"), "README.md": None})
    edit(project, project.root, {"long.txt": ("line 9\n", "by me\n"), "mine.txt": "mine\n"})
    work(project, {"long.txt": ("line 18\n", "by b\n"), "new.bin": "\0"}, close=False)
    assert files_in(project, "a") == {"README.md": "deleted", "long.txt": "modified"}
    assert files_in(project, "b") == {"long.txt": "modified", "new.bin": "added"}
    whole = project.run("diff", "demo").stdout
    assert ("+by a" in whole, "+by b" in whole, "by me" in whole) == (True, True, False)
    assert (
        "3 files changed, 2 insertions(+), 3 deletions(-)"
        in project.run("diff", "demo", "--stat").stdout
    )
    assert "no segment c" in project.run("diff", "demo", "c", code=2).stderr


def test_without_git_files_are_named_and_never_replaced(folder):
    folder.plan("a", "b")
    work(folder, {"a.txt": "a\n"})
    workdir = work(folder, {"b.txt": "b\n"}, close=False)
    assert "no checkpoint holds the content: a.txt, b.txt" in folder.run("diff", "demo").stdout
    assert folder.json("restore", "b.txt", code=3)["left"] == ["b.txt"]
    assert "outside a git repository" in folder.user("undo", "a", code=3).stderr
    assert (workdir / "a.txt").exists()
    assert (workdir / "b.txt").exists()


@pytest.mark.process
@pytest.mark.parametrize("how", ["edited", "staged", "committed"])
def test_a_refusals_restore_works_as_pasted_and_keeps_earlier_work(project, how):
    project.write("sub/x.txt")
    project.plan("a", {"id": "b", "write": ["ok.txt"]}, workdir="../../sub")
    project.commit()
    work(project, {"x.txt": "by a\n"})
    strays = {"x.txt": "stray\n", "-new 'one'.txt": "new\n", "../README.md": None}
    workdir = work(project, {**strays, "ok.txt": "ok\n"}, close=False)
    if how != "edited":
        project.git("add", "-A")
    if how == "committed":
        project.commit()
    before, refusal = contents(project.root), project.finish("b@1", code=1).stdout
    line = next(each for each in refusal.splitlines() if " restore " in each).rpartition("): ")[2]
    said = subprocess.run(line, shell=True, cwd="/", check=True, capture_output=True, text=True)
    assert (workdir / "x.txt").read_text() == "by a\n"
    if how == "committed":
        paste(said.stdout, "take it out with: ")
    assert project.git("diff", "--cached", "--name-only") == (
        "sub/ok.txt" if how == "staged" else ""
    )
    assert project.step() == "b@2"
    paste(said.stdout, "To get back what was replaced: ")
    assert contents(project.root) == before


def test_restore_reads_paths_from_here_and_spares_the_users_edits(project):
    project.plan({"id": "a", "write": ["sub/a*"], "checks": ["false"]})
    project.run("restore", "demo", "x", code=3)
    work(project, {"sub/a1": "1\n", "sub/a2": "2\n", "sub/a3": "3\n"}, code=1)
    project.write("sub/mine.txt")
    assert project.json("restore", "a1", cwd=project.root / "sub")["removed"] == ["sub/a1"]
    assert project.json("restore", project.root / "sub/a2")["removed"] == ["sub/a2"]
    project.run("restore", "demo", "sub/a3", "misspelt", code=2)
    project.run("restore", "demo", "../outside", code=2)
    assert project.json("restore", ".")["removed"] == ["sub/a3"]
    project.next()
    edit(project, project.root, {"sub/mine.txt": "spoilt\n"})
    assert project.json("restore", "sub")["restored"] == ["sub/mine.txt"]
    assert (project.root / "sub/mine.txt").read_text() == "text\n"


def test_restore_deletes_no_ignored_file_that_is_in_its_way(project):
    project.write(".gitignore", "*.log\n")
    project.plan("a")
    work(project, {"long.txt": None, "long.txt/run.log": "precious\n"}, close=False)
    assert project.json("restore", "long.txt", code=3)["left"] == ["long.txt"]
    assert (project.root / "long.txt/run.log").exists()


@pytest.mark.process
def test_restore_moves_a_submodule_back(project):
    inner = project.root / "lib"
    project.git("clone", "-q", ".", "lib")
    project.git("submodule", "add", "-q", "./lib", "lib")
    project.plan({"id": "a", "protect": ["lib"]})
    project.commit()
    was = project.git("rev-parse", "HEAD", cwd=inner)
    project.next()
    bumped = project.commit(cwd=inner)
    said = project.run("restore", "demo", "lib").stdout
    assert project.git("rev-parse", "HEAD", cwd=inner) == was
    project.finish("a@1")
    paste(said, "To get back what was replaced: ")
    assert project.git("rev-parse", "HEAD", cwd=inner) == bumped


@pytest.mark.process
def test_undo_in_place_keeps_the_users_edits_index_and_head(project):
    project.plan("a", "b", "c")
    work(project, {"a.txt": "a\n"})
    work(project, {"long.txt": ("line 1\n", "by b\n"), "README.md": None})
    edit(project, project.root, {"long.txt": ("line 9\n", "by me\n"), "mine.txt": "mine\n"})
    project.git("add", "mine.txt")
    work(project, {"deep/c.txt": "c\n"}, close=False)
    before, head = bytes_of(project.root), project.git("rev-parse", "HEAD")
    said = project.user("undo", "b", note="Use tabs.").stdout
    assert project.states() == {"a": "done", "b": "pending", "c": "pending"}
    assert (project.root / "long.txt").read_text() == LINES.replace("line 9\n", "by me\n")
    assert not (project.root / "deep").exists()
    assert files_in(project) == {"a.txt": "added"}
    project.finish("c@1", code=3)
    assert "Use tabs." in project.next()["brief"]
    project.git("gc", "-q", "--prune=now")
    paste(said, "To get the files back: ")
    assert (bytes_of(project.root), project.git("rev-parse", "HEAD")) == (before, head)


def test_a_file_of_the_users_that_undo_took_for_the_steps_comes_back_alone(project):
    project.plan("a")
    work(project, {"long.txt": ("line 1\n", "by a\n"), "notes.txt": "mine\n"})
    said = project.user("undo", "a").stdout
    assert "Files put back: long.txt.\nNew files removed: notes.txt." in said
    paste(said.replace(" FILE", " notes.txt"), "as it was just now: ")
    assert (project.root / "notes.txt").read_text() == "mine\n"
    assert (project.root / "long.txt").read_text() == LINES


def test_undo_changes_nothing_on_a_conflict(project):
    project.plan("a", "b")
    work(project, {"long.txt": ("line 1\n", "by a\n"), "a.txt": "a\n"})
    edit(project, project.root, {"long.txt": ("by a", "by a and me")})
    before, journal = bytes_of(project.root), project.journal.read_bytes()
    assert "long.txt" in project.user("undo", "a", code=3).stderr
    assert "pending" in project.user("undo", "b", code=3).stderr
    assert (bytes_of(project.root), project.journal.read_bytes()) == (before, journal)


def test_undo_takes_a_later_segment_only_if_it_cannot_be_separated(project):
    project.plan(*({"id": name, "needs": []} for name in "abc"))
    work(project, {"long.txt": ("line 1\n", "by a\n")})
    work(project, {"long.txt": ("line 15\n", "by b\n")})
    work(project, {"long.txt": ("by a", "by a and c")})
    assert project.json("undo", "a")["undone"]["segments"] == ["a", "c"]
    assert (project.root / "long.txt").read_text() == LINES.replace("line 15\n", "by b\n")


def test_undo_in_place_drops_a_steps_own_commit(project):
    project.plan("a")
    head = project.commit()
    work(project, {"a.txt": "a\n"}, close=False)
    project.commit("By a")
    project.finish("a@1")
    project.user("undo", "a")
    assert (project.git("rev-parse", "HEAD"), project.git("status", "--short")) == (head, "")


@pytest.mark.process
@pytest.mark.parametrize("moment", [(Checkpoints, "_remove"), (Journal, "append")])
def test_an_undo_that_was_cut_short_can_be_repeated(project, monkeypatch, moment):
    project.plan("a", "b", worktree={})
    work(project, {"long.txt": ("line 1\n", "by a\n"), "a.txt": "a\n"})
    workdir = work(project, {"long.txt": ("by a", "by b")})
    with monkeypatch.context() as killed:
        killed.setattr(*moment, lambda *_: _die(killed))
        project.user("undo", "a", code=137)
    assert project.states() == {"a": "done", "b": "done"}
    said = project.user("undo", "a").stdout
    assert project.git("rev-parse", "HEAD", cwd=workdir) == project.git("rev-parse", "HEAD")
    assert project.git("status", "--short", cwd=workdir) == ""
    paste(said, "To get the files back: ")
    assert "by b" in (workdir / "long.txt").read_text()


def _die(monkeypatch):
    """As a kill does, leave no chance to tidy up."""
    monkeypatch.setattr("task_shepherd.runner.checkpoints.replacing.roll_back", lambda *_: None)
    raise SystemExit(137)


@pytest.mark.parametrize("why", ["pushed", "built on"])
def test_undo_reverts_commits_that_it_may_not_drop(task, why):
    task.plan("a", worktree={})
    workdir = work(task, {"a.txt": "a\n"})
    if why == "pushed":
        task.git("push", "-q", "origin", task.branch)
    else:
        task.commit("Mine", cwd=workdir)
    head = task.git("rev-parse", task.branch)
    task.user("undo", "a")
    assert task.git("rev-parse", f"{task.branch}^") == head
    assert task.git("diff", "main", task.branch) + task.git("status", "-s", cwd=workdir) == ""


def test_undo_of_merged_parallel_work_keeps_its_sibling(project):
    both = ({"id": name, "needs": [], "write": [f"{name}.txt"]} for name in "ab")
    project.plan(*both, worktree={})
    sites = {n: work(project, {f"{n}.txt": n, "x": n}, "--segment", n, close=False) for n in "ab"}
    assert "--segment" in project.run("restore", "demo", "x", code=2).stderr
    project.run("restore", "demo", "x", cwd=sites["a"])
    project.run("restore", "demo", "x")
    project.finish("a@1")
    project.finish("b@1")
    assert files_in(project, "b") == {"b.txt": "added"}
    project.user("undo", "a")
    assert project.git("diff", "--name-only", "main", "shepherd/demo") == "b.txt"
    work(project, {"a.txt": "again"}, close=False)
    project.user("undo", "a")
    assert not (work(project, {}, close=False) / "a.txt").exists()


@pytest.mark.process
@pytest.mark.parametrize("theirs", ["other.txt", "app.py"])
def test_a_rebased_task_is_undone_and_reviewed_again(task, theirs):
    task.up_to_review(VERIFY)
    task.round(1, bug())
    base = task.move_base({theirs: "theirs\n"})
    task.find()
    if theirs == "app.py":
        ticket = task.begin("verify.rebase")["ticket"]
        assert "rebase is under way" in task.user("undo", "implement", code=3).stderr
        for number in range(2):
            task.edit({"app.py": f"both {number}\n"})
            task.git("add", "-A", cwd=task.workdir)
            subprocess.run(
                ["git", "-c", "core.editor=true", "rebase", "--continue"],
                cwd=task.workdir,
                capture_output=True,
            )
        task.finish(ticket)
    task.verify()
    task.user("undo", "implement")
    assert task.git("rev-parse", task.branch) == base
    task.implement()
    task.find(bug())
    task.user("undo", "review")
    assert ".find@" in task.find()["ticket"]
    task.verify()
    assert set(task.states().values()) == {"done"}


@pytest.mark.process
@pytest.mark.parametrize("ending", ["skipped", "failed"])
def test_leftovers_in_a_worktree_are_set_aside(project, ending):
    failing = {"id": "a", "checks": ["false"], "on_error": {"retries": 0, "then": "continue"}}
    project.plan(failing, "b", worktree={})
    workdir = work(project, {"half.txt": "half\n"}, close=False)
    project.commit("Half", cwd=workdir)
    edit(project, workdir, {"long.txt": "broken\n"})
    if ending == "skipped":
        project.user("skip", "a")
    else:
        project.finish("a@1", code=1)
    work(project, {"b.txt": "b\n"})
    assert project.git("log", "--format=", "--name-only", "main..shepherd/demo") == "b.txt"
    paste(project.status()["segments"][0]["note"], "To get them back: ")
    assert [(workdir / each).read_text() for each in ("half.txt", "long.txt")] == [
        "half\n",
        "broken\n",
    ]


def test_setting_aside_spares_the_users_work_and_pushed_commits(task):
    task.plan("a", "b", worktree={})
    workdir = work(task, {"pushed.txt": "p\n"}, close=False)
    head = task.commit("Pushed", cwd=workdir)
    task.git("push", "-q", "origin", task.branch)
    edit(task, workdir, {"half.txt": "half\n"})
    task.finish("a@1", "--status", "blocked", "--note", "Stuck.")
    edit(task, workdir, {"mine.txt": "mine\n"})
    task.user("skip", "a")
    task.next()
    assert task.git("rev-parse", task.branch) == head
    assert task.git("status", "--short", cwd=workdir) == "?? mine.txt"
    assert "pushed.txt" in task.status()["segments"][0]["note"]


def test_skipping_verify_in_a_rebase_leaves_the_branch_usable(task):
    task.up_to_review(VERIFY, "after")
    task.move_base({"app.py": "theirs\n"})
    task.find()
    task.begin("verify.rebase")
    task.user("skip", "verify")
    work(task, {"after.txt": "after\n"})
    assert task.git("show", f"{task.branch}:app.py") == "version = 0"


def test_leftovers_in_place_are_named_and_can_be_undone(project):
    project.plan("a", "b")
    work(project, {"half.txt": "half\n"}, close=False)
    project.finish("a@1", "--status", "blocked", "--note", "Stuck.")
    project.write("mine.txt")
    project.user("skip", "a")
    project.next()
    assert "still there: half.txt." in project.status()["segments"][0]["note"]
    assert project.json("undo", "a")["undone"]["files"] == ["half.txt"]
    assert (project.root / "mine.txt").exists()


def test_undo_waits_for_a_driver(project):
    project.plan("a", "b")
    work(project, {"a.txt": "a\n"})
    with locked(project.plan_dir / ".run/driver.lock", 0, ""):
        assert "busy" in project.user("undo", "a", code=3).stderr
    assert (project.root / "a.txt").exists()


def test_a_shipped_and_cleaned_up_task_is_undone_and_shipped_again(task):
    task.plan(IMPLEMENT, {"id": "ship", "kind": "ship"}, CLEANUP)
    task.implement({"first.txt": "1\n"})
    task.approve()
    assert task.next()["state"] == "complete"
    first = task.head
    assert "+1" in task.run("diff", "demo").stdout
    task.user("undo", "implement")
    task.implement({"second.txt": "2\n"})
    assert task.approve()["reason"] == "ship"
    assert task.next()["outcome"] == "passed"
    assert task.git("diff", "--name-only", "main", task.branch, cwd=task.remote) == "second.txt"
    task.git("merge-base", "--is-ancestor", first, task.branch, cwd=task.remote)
    task.run("archive", "demo")
    assert files_in(task) == {"second.txt": "added"}


def test_a_released_task_is_shown_and_undone_by_its_commits(folder):
    unpack(folder, "reviewing")
    shown = folder.json("diff", "implement")
    assert shown["files"]
    assert all(each["stored"] for each in shown["files"])
    folder.user("undo", "implement")
    assert folder.git("diff", "main", "shepherd/demo") == ""


def test_restore_serves_a_step_that_a_release_left_open(folder):
    kept = unpack(folder, "guarded")
    folder.write("clean.txt", "stray\n")
    assert folder.json("restore", "clean.txt")["restored"] == ["clean.txt"]
    folder.write("src/app.py", "done\n")
    folder.finish(kept["ticket"])
    assert set(files_in(folder, "one")) == {"src/app.py", "src/new.py"}


@pytest.mark.process
def test_conversion_and_objects_outside_git_do_not_hinder_getting_work_back(project):
    project.write(".gitattributes", "*.txt text eol=crlf\n")
    (project.root / "long.txt").write_bytes(LINES.replace("\n", "\r\n").encode())
    # Its presence is what a read-only `.git` leads to.
    (project.plan("a", "b") / "journal.jsonl.objects").mkdir()
    project.next()
    file = project.root / "long.txt"
    file.write_bytes(file.read_bytes().replace(b"line 1\r", b"by a \xff\r"))
    project.finish("a@1")
    file.write_bytes(mixed := file.read_bytes().replace(b"line 19\r\n", b"by me"))
    said = project.user("undo", "a").stdout
    assert file.read_bytes() == mixed.replace(b"by a \xff", b"line 1")
    paste(said, "To get the files back: ")
    assert file.read_bytes() == mixed


def test_very_large_files_are_named_and_left(project):
    project.plan("a", "b")
    work(project, {"big.txt": "line\n" * 2**18, "huge.bin": "\0" * 21 * 2**20})
    shown = project.run("diff", "demo").stdout
    assert len(shown) < 500
    assert "Too large to show: big.txt" in shown
    assert "no checkpoint holds the content: huge.bin" in shown
    assert "no checkpoint holds them: huge.bin" in project.user("undo", "a").stdout
    assert [(project.root / each).exists() for each in ("big.txt", "huge.bin")] == [False, True]


def test_setting_aside_leaves_a_suspended_steps_work(project):
    project.plan("a", "b", worktree={})
    work(project, {"a.txt": "a\n"})
    workdir = work(project, {"long.txt": ("line 1\n", "by b\n")}, close=False)
    project.user("reopen", "a")
    work(project, {"long.txt": ("line 9\n", "by a\n"), "half.txt": "half\n"}, close=False)
    project.user("skip", "a")
    assert (workdir / "long.txt").read_text() == LINES.replace("line 1\n", "by b\n")
    work(project, {})
    assert project.git("diff", "--name-only", "main", "shepherd/demo") == "a.txt\nlong.txt"
    assert files_in(project, "b") == {"long.txt": "modified"}


@pytest.mark.process
def test_skipping_a_review_sets_its_amended_fix_aside(task):
    task.up_to_review("after")
    task.find(bug())
    task.recommend("1.1")
    task.decide()
    task.begin("review.1.fix")
    task.save({"app.py": "half a fix\n"}, amend=True)
    said = task.user("skip", "review").stdout
    assert task.git("show", f"{task.branch}:app.py") == "version = 0"
    paste(said, "To get them back: ")
    assert (task.workdir / "app.py").read_text() == "half a fix\n"


def test_an_undone_reviewer_judges_again(project):
    project.plan("a", {"id": "look", "role": "reviewer"}, "c")
    work(project, {"a.txt": "a\n"})
    project.step(result={"findings": []})
    project.user("undo", "look")
    assert project.step(result={"findings": []}).startswith("look.")
    assert project.states() == {"a": "done", "look": "done", "c": "pending"}
    assert all(project.run(verb, "demo").stdout for verb in ("report", "ledger", "log"))


def test_no_brief_after_undo_says_that_work_is_under_way(project):
    project.plan("a", "b")
    work(project, {"new.txt": "new\n"})
    project.user("undo", "a")
    for brief in (project.next()["brief"], project.next()["brief"]):
        assert "were taken out" in brief and "under way" not in brief
