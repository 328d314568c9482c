"""A checkpoint holds what `git add -A` would, whatever state the checkout is in."""

import os
import random
import shutil
import subprocess
import time

import pytest

from harness import SHEPHERD
from privileges import WITHOUT_PRIVILEGES
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.checkpoints import scan
from task_shepherd.runner.checkpoints.model import LARGE_MARK
from task_shepherd.system.git.checkouts import checkout_around
from task_shepherd.system.git.trees import Trees, list_differences

ODD_NAMES = [
    "a b", "tab\tbed", "new\nline", '"quoted"', "back\\slash", "-dash", ":(top)colon", "*", "[x]",
    "naïve", os.fsdecode(b"\xff"), "? x", "H 100644 x", "not.gitignore", "160000",
]  # fmt: skip


class Scanned:
    def __init__(self, project):
        self.root, self.plan = project.root, PlanDir.at(project.root.with_name("plan"))
        self.trees = Trees(checkout_around(self.root), self.plan.path / "spare")

    def take(self, rules=None):
        """With a new scanner each time, as each command has."""
        scanner = scan.Scanner(self.plan, self.trees)
        taken = scanner.take(rules, read_rules=True)
        scanner.remember(taken.tree)
        return taken

    def changed(self, start, rules=None):
        return set(self.trees.differences(start.tree, self.take(rules).tree))

    def by_git(self):
        """The tree of `git add -A`, on a copy of the index."""
        index = self.root.with_name("index")
        shutil.copy2(self.root / ".git/index", index)
        command = "git add -A && git write-tree"
        env = {**os.environ, "GIT_INDEX_FILE": str(index)}
        return subprocess.check_output(command, shell=True, cwd=self.root, env=env).decode().strip()


@pytest.fixture
def scanned(project):
    return Scanned(project)


def clear(path):
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def test_any_name_is_stored_as_a_file_and_as_a_folder_with_rules(project, scanned):
    start = scanned.take()
    for name in ODD_NAMES:
        project.write(f"files/{name}")
        project.write(f"{name}/.gitignore", "hidden\n")
        project.write(f"{name}/hidden")
    now = scanned.take()
    assert now.tree == scanned.by_git() == scanned.take(now.rules).tree
    assert len(scanned.changed(start)) == 2 * len(ODD_NAMES)
    project.commit()
    assert scanned.take()[1:] == now[1:]


@pytest.mark.parametrize("path", [".GIT/code.py", "src/git~1", ".git./code.py"])
def test_a_name_that_git_refuses_hides_no_file(project, scanned, path):
    project.write(path)
    assert list(scanned.take().files) == [path]


def test_a_merge_in_conflict_is_stored_as_it_is_on_disk(project, scanned):
    for branch in ("theirs", "ours"):
        project.git("checkout", "-qb", branch, "main")
        for name in ("README.md", "new", ".coverage"):
            project.write(name, branch)
        project.commit()
    subprocess.run(["git", "merge", "theirs"], cwd=project.root, capture_output=True)
    index = (project.root / ".git/index").read_bytes()
    now = scanned.take()
    assert "<<<<<<<" in project.git("show", f"{now.tree}:README.md")
    assert set(scanned.trees.differences(now.tree, scanned.by_git())) == {".coverage"}
    assert (project.root / ".git/index").read_bytes() == index


@pytest.mark.parametrize("text", ["", "text\n"])
def test_a_file_that_is_only_meant_to_be_added_is_stored(project, scanned, text):
    start = scanned.take()
    project.write("new", text)
    project.git("add", "--intent-to-add", "new")
    assert scanned.changed(start) == {"new"}


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_no_flag_in_the_index_hides_an_edit_or_a_deletion(project, scanned, flag):
    start = scanned.take()
    project.git("update-index", flag, "README.md")
    assert scanned.changed(start) == set()
    project.write("README.md", "Edited.")
    assert scanned.changed(start) == {"README.md"}
    (project.root / "README.md").unlink()
    assert scanned.changed(start) == {"README.md"}


@pytest.mark.parametrize("ignored", [False, True])
def test_a_folder_that_became_a_link_is_gone(project, scanned, tmp_path, ignored):
    project.write("src/app.py")
    project.commit()
    start = scanned.take()
    (project.root / "src").rename(tmp_path / "elsewhere")
    (project.root / "src").symlink_to(tmp_path / "elsewhere")
    project.write("src/app.py", "Edited.")
    project.write(".git/info/exclude", "/src\n" * ignored)
    assert scanned.changed(start) == {"src/app.py"} | (set() if ignored else {"src"})


def test_a_very_large_untracked_file_is_named_and_not_stored(project, scanned):
    start = scanned.take()
    os.truncate(project.write("dump"), scan.LARGEST_STORED + 1)
    now = scanned.take()
    assert now.tree == start.tree
    assert now.files["dump"].startswith(LARGE_MARK)


def test_a_pipe_in_a_files_place_is_not_read(project, scanned):
    (project.root / "README.md").unlink()
    os.mkfifo(project.root / "README.md")
    assert scanned.take().files["README.md"].startswith("unreadable")


@pytest.mark.process
def test_what_cannot_be_read_is_a_change_and_no_crash(project):
    unreadable = ("file", "folder/file", "rules/.gitignore")
    for path in unreadable:
        project.write(path)
    project.plan({"id": "a", "write": ["src/**"]})
    project.commit()
    project.next()
    for path in ("file", "folder", "rules/.gitignore"):
        (project.root / path).chmod(0o100 if path != "folder" else 0)
    command = [*WITHOUT_PRIVILEGES, SHEPHERD, "finish", "demo", "a@1"]
    done = subprocess.run(command, cwd=project.root, capture_output=True, text=True)
    (project.root / "folder").chmod(0o700)
    assert done.returncode == 1, done.stderr
    assert all(path in done.stdout for path in unreadable), done.stdout


@pytest.mark.parametrize("outer", ["new", "README.md"])
def test_a_nested_repository_counts_by_its_files_under_the_outer_rules(project, scanned, outer):
    project.write(".gitignore", "*.log\n")
    start = scanned.take()
    clear(project.root / outer)
    for inner in (outer, f"{outer}/deeper"):
        project.git("init", "-q", inner)
        project.write(f"{inner}/code.py")
        project.write(f"{inner}/run.log")
        project.write(f"{inner}/.git/info/exclude", "code.py\n")
    project.commit(cwd=project.root / outer / "deeper")
    assert scanned.changed(start) - {"README.md"} == {f"{outer}/code.py", f"{outer}/deeper/code.py"}


def test_edits_in_a_submodule_are_seen_though_staged_or_without_gitmodules(project, scanned):
    project.git("init", "-q", "lib")
    project.write("lib/code.py")
    project.commit(cwd=project.root / "lib")
    project.commit()
    start = scanned.take()
    assert start.files == {}
    project.write("lib/code.py", "Edited.")
    edited = scanned.take().files
    project.git("add", "-A", cwd=project.root / "lib")
    assert scanned.take().files == edited != {}
    # Were it taken for a new file, putting it back would delete it.
    committed = project.git("rev-parse", "HEAD:code.py", cwd=project.root / "lib")
    assert scanned.trees.digests(start.tree, ["lib/code.py"]) == {"lib/code.py": committed}
    shutil.rmtree(project.root / "lib/.git")
    assert scanned.take().files == edited


RULES = [
    "*.log", "!keep.log", "/a", "a/", "a/b", "**/b", "a/**", "!a", "*", "!*/", "/", "!", "b ",
    "\\#c", "# c", "Icon\r\r", "[ab]", "**", "a//", "b/*.log\r",
]  # fmt: skip


@pytest.mark.parametrize("seed", range(2))
def test_the_rules_of_the_start_choose_the_same_files_after_they_change(project, scanned, seed):
    chance, folders = random.Random(seed), ["", "a/", "a/a/", "c d/", "c d/a/"]
    for folder in folders:
        for name in ("b", "x.log", "keep.log", "#c", "Icon\r", "Icon"):
            project.write(folder + name)
    for _ in range(6):
        files = [".git/info/exclude", *(f"{folder}.gitignore" for folder in folders)]
        for file in files:
            project.write(file, "\n".join(chance.sample(RULES, chance.randrange(3))))
        start = scanned.take()
        assert start.tree == scanned.by_git()
        for file in files:
            project.write(file, "*\n")
        assert scanned.changed(start, start.rules) <= set(files), start.rules


@pytest.mark.parametrize("seed", range(2))
def test_after_any_edits_the_tree_is_that_of_git_add(project, scanned, seed):
    chance = random.Random(seed)
    for _ in range(25):
        path = project.root / chance.choice(["a", "b", "a/a", "a/b", "a/a/a", "README.md"])
        for folder in reversed(path.parents[: len(path.parts) - len(project.root.parts) - 1]):
            if folder.is_symlink() or not folder.is_dir():
                clear(folder)
                folder.mkdir()
        action = chance.choice(
            ["write", "write", "write", "delete", "link", "mode", "add", "reset"]
        )
        if action == "add":
            project.git("add", "-A")
        elif action == "reset":
            project.git("reset", "-q")
        else:
            clear(path)
        if action == "link":
            path.symlink_to(chance.choice(["b", "nowhere"]))
        elif action in ("write", "mode"):
            project.write(path, chance.choice("xyz")).chmod(0o755 if action == "mode" else 0o644)
        expected = scanned.by_git()
        assert scanned.take().tree == expected, (action, path)


def test_storing_is_skipped_until_a_file_changes_even_if_its_time_is_put_back(
    project, scanned, tmp_path, monkeypatch
):
    file = project.write("new", "one")
    later = time.time_ns() + 10**10
    monkeypatch.setattr(scan.time, "time_ns", lambda: later)
    start, times = scanned.take(), file.stat()
    monkeypatch.setenv("GIT_TRACE", str(tmp_path / "trace"))
    assert scanned.take() == start
    assert "write-tree" not in (tmp_path / "trace").read_text()
    file.write_text("two")
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert scanned.changed(start) == {"new"}


@pytest.mark.parametrize("damage", ["", "5", "[1]", "{", "null"])
def test_a_damaged_cache_is_passed_over(scanned, damage):
    start = scanned.take()
    (cache,) = (scanned.plan.run_dir / "cache").iterdir()
    cache.write_text(damage)
    assert scanned.take() == start


def test_a_large_checkout_is_listed_alike(project):
    project.write("README.md", "changed\n")
    project.write("new/.gitignore", "hidden\n")
    project.write("new/hidden")
    small, large = (
        list_differences(project.root, ["--exclude-standard"], large=each) for each in (False, True)
    )
    assert small == large
    assert (large.modified, large.untracked) == (["README.md"], ["new/.gitignore"])
