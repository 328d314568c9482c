import pytest

from task_support import Task


@pytest.fixture
def plain_plan(folder):
    """Without git, and in this process."""
    return Task(folder, remote=False)


@pytest.fixture
def task(project):
    return Task(project)
