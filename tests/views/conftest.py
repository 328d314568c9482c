import pytest

from task_support import Task


@pytest.fixture
def plain_plan(folder):
    """Without git."""
    return Task(folder, remote=False)
