import pytest

from task_support import QuickTask


@pytest.fixture
def plain_plan(folder):
    """Without git, and in this process."""
    return QuickTask(folder, remote=False)


@pytest.fixture
def task(project):
    return QuickTask(project)
