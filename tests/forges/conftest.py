import os
from unittest import mock

import pytest

from fake_forge.desk import Desk
from fake_forge.server import FORGES, FakeForge


@pytest.fixture(params=FORGES)
def fake(request, tmp_path, home):
    """Everything that the test starts has only the fake's environment."""
    with FakeForge(request.param, tmp_path) as fake:
        environment = {**fake.environment, "HOME": str(home), "GIT_CONFIG_NOSYSTEM": "1"}
        with mock.patch.dict(os.environ, environment, clear=True):
            yield fake


@pytest.fixture
def desk(fake, tmp_path, monkeypatch):
    return Desk(tmp_path / "checkout", fake, monkeypatch)
