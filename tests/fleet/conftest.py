import pytest

from fleet_support import Fleet
from task_shepherd.runner.sandbox import bubblewrap


@pytest.fixture
def fleet(project, fake, tmp_path):
    if why := bubblewrap.why_unavailable():
        pytest.skip(f"needs the sandbox: {why}")
    return Fleet(project, fake, tmp_path)
