"""Makes a project's Python import a worktree's or a copy's code in place of the checkout's.

Python runs this at start-up, after an editable install has put the checkout on its path, because
this folder is on PYTHONPATH. Adding the worktree's folders there would not do: a module that the
worktree deleted would still be found in the checkout. It must run on any Python 3.
"""

# Importing pathlib would slow the start of every Python.
# ruff: noqa: PTH100, PTH110, PTH117, PTH118, PTH120
import os
import sys


def _moved(path: str, target: str, sources: "list[str]") -> str:
    real = os.path.join(os.path.realpath(path), "")
    kept = (target, os.path.realpath(sys.prefix), os.path.realpath(sys.base_prefix))
    if "site-packages" in real or any(real.startswith(each + os.sep) for each in kept):
        return path
    for source in sources:
        if real.startswith(source + os.sep):
            return os.path.normpath(target + real[len(source) :])
    return path


def _redirect(target: str, *sources: str) -> None:
    def moved(path: str) -> str:
        return _moved(path, target, list(sources)) if os.path.isabs(path) else path

    # A folder that only the checkout has is ignored by git, and so holds a dependency.
    sys.path[:] = [moved(each) if os.path.exists(moved(each)) else each for each in sys.path]
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):  # setuptools
            for table in (getattr(module, "MAPPING", {}), getattr(module, "NAMESPACES", {})):
                for key, value in table.items():
                    table[key] = moved(value) if isinstance(value, str) else [*map(moved, value)]
        elif name == "editables.redirector":  # hatch and pdm
            table = module.RedirectingFinder._redirections
            table.update({key: moved(value) for key, value in table.items()})


def _run_the_hidden_one() -> None:
    """Import the `sitecustomize` that Python would have found without this folder."""
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [each for each in sys.path if os.path.abspath(each) != here]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


if __name__ == "sitecustomize":
    if os.environ.get("SHEPHERD_REDIRECT"):
        _redirect(*os.environ["SHEPHERD_REDIRECT"].split("\n"))
    _run_the_hidden_one()
