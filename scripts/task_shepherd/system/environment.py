"""The environment of the programs that the runner starts."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

AGENT_MARK = "SHEPHERD_AGENT"

_REDIRECT = Path(__file__).with_name("redirect")
_ACTIVE_PYTHON = ("VIRTUAL_ENV", "CONDA_PREFIX", "CONDA_DEFAULT_ENV", "PYTHONHOME")
_SIGNS_OF_PYTHON = ("pyproject.toml", "*.py", "*/pyproject.toml", "*/*.py", "*/*/*.py")

# Set inside git hooks and rebases, where they would point every git command at that repository.
_GIT_LOCATION = frozenset({
    "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_DIR", "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_NAMESPACE", "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX", "GIT_QUARANTINE_PATH", "GIT_SHALLOW_FILE", "GIT_WORK_TREE",
})  # fmt: skip


def user_environment() -> dict[str, str]:
    """The user's own: without what `uv run` added for the runner or what redirects git."""
    env = {name: value for name, value in os.environ.items() if name not in _GIT_LOCATION}
    if env.pop("UV_RUN_RECURSION_DEPTH", None) and env.get("VIRTUAL_ENV") == sys.prefix:
        del env["VIRTUAL_ENV"]
        path = env.get("PATH", "").split(os.pathsep)
        if f"{sys.prefix}/bin" in path:
            path.remove(f"{sys.prefix}/bin")
        env["PATH"] = os.pathsep.join(path)
    return env


def agent_environment(
    plan_dir: Path, workdir: Path, avoid: Sequence[Path] = (), root: Path | None = None
) -> dict[str, str]:
    """For checks and agents. `root` is a worktree or a copy, and `avoid` what it was made from.

    Nothing in it then leads to the code in `avoid`, but to the same place in `root`.
    """
    env = user_environment()
    if avoid and root:
        kept = {name: _moved(name, value, avoid, root) for name, value in env.items()}
        env = {name: value for name, value in kept.items() if value or not env[name]}
        if any(any(each.glob(sign)) for sign in _SIGNS_OF_PYTHON for each in (root, *avoid)):
            paths = [str(_REDIRECT), *env.get("PYTHONPATH", "").split(os.pathsep)]
            env["PYTHONPATH"] = os.pathsep.join(dict.fromkeys(filter(None, paths)))
            env["SHEPHERD_REDIRECT"] = "\n".join(map(os.path.realpath, (root, *avoid)))
    return {**env, "PWD": str(workdir), "SHEPHERD_PLAN_DIR": str(plan_dir), AGENT_MARK: "1"}


def environments_in(folder: Path) -> list[Path]:
    """The Python environments directly in a folder, and its folder of Node programs."""
    found = [each for each in sorted(folder.iterdir()) if is_python_environment(each)]
    return [*found, *filter(Path.is_dir, [folder / "node_modules" / ".bin"])]


def is_python_environment(folder: Path) -> bool:
    return any(os.access(folder / sign, os.F_OK) for sign in ("pyvenv.cfg", "conda-meta"))


def activated(env: dict[str, str], environments: Sequence[Path]) -> dict[str, str]:
    """With the first Python environment active. Node's programs come last, to hide no others."""
    python = next(filter(is_python_environment, environments), None)
    node = [str(each) for each in environments if each.name == ".bin"]
    if not (python or node):
        return env
    path = [
        *([str(python / "bin")] if python else []),
        *env.get("PATH", os.defpath).split(os.pathsep),
    ]
    env = {**env, "PATH": os.pathsep.join(dict.fromkeys([*path, *node]))}
    if python:
        env = {name: value for name, value in env.items() if name not in _ACTIVE_PYTHON}
        # A link leads to an environment that others share, where nothing should be installed.
        if not python.is_symlink():
            env["CONDA_PREFIX" if (python / "conda-meta").is_dir() else "VIRTUAL_ENV"] = str(python)
    return env


def _moved(name: str, value: str, avoid: Sequence[Path], root: Path) -> str:
    if name == "HOME":
        return value
    entries = (_moved_entry(name, entry, avoid, root) for entry in value.split(os.pathsep))
    return os.pathsep.join(entry for entry in entries if entry is not None)


def _moved_entry(name: str, entry: str, avoid: Sequence[Path], root: Path) -> str | None:
    real = Path(os.path.realpath(entry)) if entry.startswith("/") else None
    source = real and next((each for each in avoid if real.is_relative_to(each)), None)
    if not (real and source):
        return entry
    if (twin := root / real.relative_to(source)).exists():
        return str(twin)
    # The checkout's virtual environment lends its programs. VIRTUAL_ENV goes, or uv would
    # install the worktree's code there.
    return entry if name == "PATH" and (real.parent / "pyvenv.cfg").is_file() else None
