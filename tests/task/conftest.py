import pytest

from task_support import QuickTask


@pytest.fixture
def task(project):
    return QuickTask(project)
