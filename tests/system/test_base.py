import pytest

from task_shepherd.errors import BadInput
from task_shepherd.system.git.base import Base, pin


@pytest.fixture
def first(project):
    project.git("commit", "--allow-empty", "-m", "the first words")
    project.git("tag", "-a", "v1", "-m", "annotated")
    commit = project.git("rev-parse", "HEAD").strip()
    project.git("commit", "--allow-empty", "-m", "later")
    return commit


@pytest.mark.parametrize("name", ["v1", "HEAD~1", ":/first words", "HEAD^{/first}"])
def test_any_name_of_a_commit_is_a_base(project, first, name):
    assert pin(project.root, name) == Base(first)


@pytest.mark.parametrize("name", ["HEAD^{tree}", "HEAD:", "v1..HEAD", "--all", "missing"])
def test_what_names_no_commit_is_refused(project, first, name):
    with pytest.raises(BadInput, match="is no branch, tag or commit"):
        pin(project.root, name)


def test_the_remotes_default_branch_is_pinned_without_asking_anything_twice(
    project, first, tmp_path, monkeypatch
):
    branch = project.git("branch", "--show-current").strip()
    project.git("clone", "--quiet", "--bare", ".", str(tmp_path / "remote.git"))
    project.git("remote", "add", "origin", str(tmp_path / "remote.git"))
    head = project.git("rev-parse", "HEAD").strip()
    monkeypatch.setenv("GIT_TRACE", str(tmp_path / "trace"))
    assert pin(project.root, "") == Base(head, f"origin/{branch}")
    trace = (tmp_path / "trace").read_text()
    assert trace.count("built-in: git remote\n") == 1
    assert trace.count("--verify") == 1
