import pytest

from review_support import Reviewed


@pytest.fixture
def cli(project, tmp_path):
    """A repository with a bare remote."""
    project.git("init", "-q", "--bare", str(tmp_path / "remote.git"))
    project.git("remote", "add", "origin", str(tmp_path / "remote.git"))
    project.git("push", "-q", "origin", "main")
    return Reviewed(project.root)


@pytest.fixture
def quick(project):
    return Reviewed(project.root)
