"""Checks in a worktree or a copy import its code, and never the user's checkout."""

import os
import venv

import pytest

from proof_support import BUG, FIX, begin, close, edit

CHECK = "python -c 'from shop.cart import price; assert price() == 180'"
# How setuptools installs a project that is not one folder on the path.
FINDER = """
import sys
from importlib.util import spec_from_file_location
MAPPING = {{'shop': {0!r}}}
class Finder:
    def find_spec(name, path=None, target=None):
        if name in MAPPING:
            return spec_from_file_location(name, MAPPING[name] + '/__init__.py')
sys.meta_path.append(Finder)
"""
FILES = {"src/shop/__init__.py": "", "src/shop/cart.py": BUG, ".gitignore": ".venv\nnode_modules"}


@pytest.fixture
def install(project, tmp_path, monkeypatch):
    """Make and activate an environment with an editable install of the project."""

    def install(inside=False, finder=False):
        prefix = project.root / ".venv" if inside else tmp_path / "env"
        venv.create(prefix, symlinks=True)
        source = project.root / "src"
        files = {"__editable__.shop.pth": f"{source}\n"}
        if finder:
            files = {
                "__editable__.shop.pth": "import __editable___shop_finder\n",
                "__editable___shop_finder.py": FINDER.format(str(source / "shop")),
            }
        edit(next(prefix.glob("lib/*/site-packages")), files)
        monkeypatch.setenv("VIRTUAL_ENV", str(prefix))
        monkeypatch.setenv("PATH", f"{prefix}/bin{os.pathsep}{os.environ['PATH']}")

    return install


@pytest.mark.parametrize("how", [{}, {"inside": True, "finder": True}])
def test_the_right_fix_passes_in_a_worktree_and_the_user_is_told(project, install, how):
    install(**how)
    ticket = begin(project, FILES, CHECK, worktree={}, prove=False)
    assert "editable install" in project.events("segment_ended")[0]["note"]
    close(project, ticket, {"src/shop/cart.py": FIX})


@pytest.mark.parametrize(
    "broken",
    [
        {"src/shop/cart.py": "def ("},
        {"src/shop/__init__.py": None, "src/shop/cart.py": None, "src/a": ""},
    ],
)
def test_a_broken_worktree_fails_though_the_checkout_would_pass(project, install, broken):
    install()
    ticket = begin(project, {**FILES, "src/shop/cart.py": FIX}, CHECK, worktree={}, prove=False)
    close(project, ticket, broken, code=1)


@pytest.mark.parametrize("keys", [{}, {"worktree": {}}])
def test_the_copy_imports_its_own_old_code(project, install, keys):
    install(inside=True)
    ticket = begin(project, {**FILES, "tests/a.py": ""}, "python tests/a.py", **keys)
    test = "from shop.cart import price\nassert price() == 180\n"
    assert close(project, ticket, {"src/shop/cart.py": FIX, "tests/a.py": test})[0] == "proven"


def test_the_projects_own_sitecustomize_still_runs(project, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(project.root / "site"))
    files = {"site/sitecustomize.py": "import sys; sys.mine = 1"}
    close(project, begin(project, files, "python3 -c 'import sys; sys.mine'", worktree={}), {})


@pytest.mark.parametrize(("path", "asked"), [(".", True), ("src", False), (".:$PYTHONPATH", False)])
def test_a_check_that_escapes_the_redirect_is_asked_about(project, install, path, asked):
    install()
    shown = begin(project, FILES, f"PYTHONPATH={path} true", worktree={})
    assert ("replaces PYTHONPATH" in str(shown.get("requests"))) == asked
    if asked:
        project.user("resume")
        assert project.next()["state"] == "ready"


@pytest.mark.parametrize("shared", [False, True])
def test_a_linked_npm_package_is_turned_to_the_worktree_or_asked_about(project, shared):
    modules = project.root / "node_modules"
    modules.mkdir()
    (modules / "shop").symlink_to("../src/shop")
    own = f"mkdir node_modules; ln -s '{project.root}/src/shop' node_modules"
    setup = f"ln -s '{modules}' ." if shared else own
    shown = begin(project, FILES, "grep 180 node_modules/shop/cart.py", worktree={"setup": setup})
    if shared:
        assert "node_modules/shop is a link" in shown["requests"][0]["text"]
    else:
        assert close(project, shown, {"src/shop/cart.py": FIX})[0] == "proven"
