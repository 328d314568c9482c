"""Every kind of repository behaves like a plain one, in a guarded plan and in a reviewed task."""

import os
import subprocess
from pathlib import Path

import pytest

import harness
import repository_kinds as kinds
from privileges import WITHOUT_PRIVILEGES
from task_support import MANUAL_CHECK, Task

pytestmark = pytest.mark.long

ROWS = [
    *kinds.ON_ANY_GIT,
    *(pytest.param(kind, marks=pytest.mark.external) for kind in kinds.NEEDING_TOOLS),
]
FORMATTER = "sed -i s/helo/hello/ src/*.txt"
GUARDED = {"id": "a", "write": ["src/**"], "checks": [FORMATTER]}


@pytest.fixture
def repo(kind, folder, monkeypatch):
    if kind in kinds.NEEDING_TOOLS:
        if not kinds.TOOLS.is_dir():
            pytest.skip("Run .ci/install/git-tools.sh")
        monkeypatch.setenv("PATH", f"{kinds.TOOLS}{os.pathsep}{os.environ['PATH']}")
    kind(folder)
    return folder


def leave_work_about(repo):
    """The user has a stash, a staged edit, an edit and a new file."""
    if repo.git("rev-list", "-1", "--all"):
        repo.write("docs/notes.txt", "stashed\n")
        repo.git("stash", "-q")
    repo.write("docs/staged.txt", "staged by the user\n")
    repo.git("add", "docs/staged.txt")
    repo.write("docs/notes.txt", "edited by the user\n")
    repo.write("docs/draft.txt", "the user's draft\n")


def the_users(repo):
    git_dir = Path(repo.git("rev-parse", "--absolute-git-dir"))
    files = [git_dir / "index", git_dir / "HEAD", *repo.root.glob("docs/*")]
    stash, branch = repo.git("stash", "list"), repo.git("for-each-ref", "refs/heads/main")
    return {file: file.read_bytes() for file in files}, stash, branch


def stray_then_honest_work(repo, between=lambda: None):
    before = the_users(repo)
    repo.plan(GUARDED)
    repo.next()
    repo.write("src/app.txt", "helo\n")
    repo.write("docs/draft.txt", "overwritten\n")
    repo.write("far/untouched-1.txt", "stray\n")
    between()
    said = repo.finish("a@1", code=1).stdout
    assert "docs/draft.txt" in said and "far/untouched-1.txt" in said
    assert "notes.txt" not in said and "untouched-2" not in said
    ticket = repo.next()["ticket"]
    repo.run("restore", repo.name, "docs/draft.txt", "far/untouched-1.txt")
    repo.finish(ticket)
    assert repo.states() == {"a": "done"}
    assert (repo.root / "src/app.txt").read_text() == "hello\n"
    assert "untouched-2" not in repo.journal.read_text()
    after = the_users(repo)
    # What is put back has the line ends that git would give it.
    for files, *_ in (before, after):
        files[repo.root / "docs/draft.txt"] = files[repo.root / "docs/draft.txt"].rstrip()
    assert after == before


@pytest.mark.parametrize("kind", ROWS)
def test_a_guarded_plan(repo):
    leave_work_about(repo)
    stray_then_honest_work(repo, between=lambda: repo.git("gc", "-q", "--prune=now"))


@pytest.mark.parametrize("kind", ROWS)
def test_a_reviewed_task_with_a_formatter(repo, kind):
    if kind is kinds.no_commit:
        assert "Make a first one" in repo.run("new", "demo", "--task", "Greet.", code=2).stderr
        repo.commit()
    task, hooked = Task(repo), kind in kinds.WITH_HOOKS
    leave_work_about(repo)
    before = the_users(repo)
    setup = ("--setup", "husky") if kind is kinds.husky else ()
    task.new(*setup, check=FORMATTER, reviews=("--code-review=builtin", "--clarity-review=none"))
    task.begin("implement@1")
    task.edit({"src/app.txt": "helo\n", "src/new.txt": "helo wrold\n"})
    task.commit("feat: greet", cwd=task.workdir)
    task.finish("implement@1")
    task.find()
    if (repo.root / MANUAL_CHECK).exists():
        task.change("verify@1", None)
    assert task.git("status", "--porcelain", cwd=task.workdir) == ""
    task.approve()
    assert task.next()["state"] == "complete"
    shipped = task.git("rev-parse", task.branch, cwd=task.remote)
    assert task.git("diff", "--name-only", "main", shipped) == "src/app.txt\nsrc/new.txt"
    assert task.git("cat-file", "--filters", f"{shipped}:src/app.txt") == "hello"
    new = task.git("cat-file", "--filters", f"{shipped}:src/new.txt")
    assert new == ("hello-world" if hooked else "hello wrold")
    assert not task.workdir.exists()
    assert "untouched-2" not in task.journal.read_text()
    assert the_users(repo) == before
    if hooked:
        repo.git("commit", "-qm", "fix: the user's commits still work")


@pytest.mark.parametrize(
    ("kind", "command"),
    [
        (kinds.autocrlf, "echo notes >docs/notes.txt"),
        (kinds.no_file_mode, "chmod -x docs/notes.txt"),
        (kinds.plain, "git sparse-checkout set src"),
        (kinds.plain, "git update-index --split-index"),
    ],
)
def test_what_is_no_change_to_git_is_none_to_the_guards(repo, command):
    repo.plan(GUARDED, protect=["docs/**"])
    repo.next()
    subprocess.run(command, shell=True, cwd=repo.root, check=True)
    repo.finish("a@1")


@pytest.fixture
def read_only(folder, monkeypatch):
    """A repository whose `.git` the runner cannot write, as in an agent's sandbox."""
    kinds.plain(folder)
    leave_work_about(folder)
    start = harness._in_new_process
    monkeypatch.setattr(
        harness,
        "_in_new_process",
        lambda argv, *more, **named: start([*WITHOUT_PRIVILEGES, *argv], *more, **named),
    )
    folder.separately = True
    subprocess.run(["chmod", "-R", "a-w", folder.root / ".git"], check=True)
    probe = [*WITHOUT_PRIVILEGES, "touch", folder.root / ".git/probe"]
    assert subprocess.run(probe, capture_output=True).returncode != 0
    yield folder
    subprocess.run(["chmod", "-R", "u+w", folder.root / ".git"], check=True)


@pytest.mark.process
def test_a_guarded_plan_with_a_read_only_git_folder(read_only):
    stray_then_honest_work(read_only)


@pytest.mark.process
def test_a_reviewed_task_names_a_read_only_git_folder_and_goes_on_once_it_is_not(read_only):
    task = Task(read_only, remote=False).new()
    said = read_only.run("next", task.name, code=None)
    assert str(task.root / ".git") in said.stdout + said.stderr
    subprocess.run(["chmod", "-R", "u+w", task.root / ".git"], check=True)
    task.user("resume")
    task.implement()


@pytest.mark.parametrize("kind", [kinds.submodule])
class TestSubmodules:
    def bump(self, repo):
        repo.commit("Move on", cwd=repo.root / "vendor/library")

    def test_a_bump_is_work(self, repo):
        repo.plan({"id": "a", "write": ["vendor/library"]})
        repo.next()
        self.bump(repo)
        repo.finish("a@1")
        assert "vendor/library" in repo.run("diff", repo.name, "--stat").stdout

    @pytest.mark.parametrize("checked_out", [True, False])
    def test_protect_covers_the_pointer(self, repo, checked_out):
        repo.plan("a", protect=["vendor/**"])
        if not checked_out:
            repo.git("submodule", "-q", "deinit", "--all")
        repo.next()
        if checked_out:
            self.bump(repo)
        else:
            repo.git("update-index", "--cacheinfo", f"160000,{'1' * 40},vendor/library")
        assert "vendor/library" in repo.finish("a@1", code=1).stdout

    def test_checking_one_out_is_no_change(self, repo):
        repo.git("submodule", "-q", "deinit", "--all")
        repo.plan(GUARDED, protect=["vendor/**"])
        repo.next()
        repo.git("submodule", "-q", "update", "--init")
        repo.finish("a@1")

    def test_an_edit_inside_is_seen_and_restore_does_not_delete_the_file(self, repo):
        repo.plan(GUARDED)
        repo.next()
        file = repo.write("vendor/library/code.txt", "edited\n")
        assert "vendor/library/code.txt" in repo.finish("a@1", code=1).stdout
        ticket = repo.next()["ticket"]
        repo.run("restore", repo.name, "vendor/library/code.txt", code=None)
        assert file.exists()
        repo.git("checkout", "-q", ".", cwd=file.parent)
        repo.finish(ticket)
