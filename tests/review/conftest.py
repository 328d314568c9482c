import pytest

from review_support import Quick, Reviewed


@pytest.fixture
def cli(project, tmp_path):
    """A repository with a bare remote, driven by one process for each command."""
    project.git("init", "-q", "--bare", str(tmp_path / "remote.git"))
    project.git("remote", "add", "origin", str(tmp_path / "remote.git"))
    project.git("push", "-q", "origin", "main")
    return Reviewed(project.root)


@pytest.fixture
def quick(project):
    return Quick(project.root)
