"""Every test gets a home of its own and, if it asks, a project."""

import gc
import os
import pwd
import shutil
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

from fake_forge.desk import Desk
from fake_forge.server import FORGES, FakeForge
from harness import Project
from task_support import Task

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

_LEAKS = (
    "SHEPHERD_",
    "CLAUDE",
    "CODEX_",
    "XDG_",
    "GH_",
    "GITHUB_",
    "GITLAB_",
    "GLAB_",
    "GIT_CONFIG",
)


def pytest_collection_modifyitems(items):
    """The slow kinds go first, so that no worker is left alone with one at the end."""
    slow = ("packaging", "external", "process", "long")
    items.sort(key=lambda item: [not item.get_closest_marker(name) for name in slow])


def pytest_collection_finish():
    # What is loaded by now stays, so the garbage collector need not go through it again.
    gc.freeze()


@pytest.fixture
def real_home():
    """For the few tests that install packages, and so need the machine's registry settings."""
    return Path(pwd.getpwuid(os.getuid()).pw_dir)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    for name in [name for name in os.environ if name.startswith(_LEAKS)]:
        monkeypatch.delenv(name)
    # Users' tools write bytecode, and the guards must not mind.
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    (folder / ".gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
        "templateDir =\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"
    )
    return folder


@pytest.fixture
def folder(tmp_path):
    """A project without git."""
    return Project(tmp_path / "a project")


@pytest.fixture
def project(folder, tmp_path_factory):
    """A git repository with one commit, which each worker makes once and then copies."""
    template = Project(tmp_path_factory.getbasetemp() / "template")
    if not (template.root / "README.md").exists():
        template.git("init", "-q")
        template.write("README.md", "A project.\n")
        template.commit("Begin")
    shutil.copytree(template.root, folder.root, dirs_exist_ok=True)
    return folder


@pytest.fixture
def task(project):
    """A repository with a bare remote, to take through a task."""
    return Task(project)


@pytest.fixture
def local(project):
    """The same without a remote."""
    return Task(project, remote=False)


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
