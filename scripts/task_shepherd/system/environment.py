"""The environment of the programs that the runner starts."""

import os
import sys
from pathlib import Path

AGENT_MARK = "SHEPHERD_AGENT"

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


def agent_environment(plan_dir: Path, workdir: Path, avoid: Path | None = None) -> dict[str, str]:
    """For checks and agents. Nothing in it leads into `avoid`, the checkout of a worktree."""
    env = user_environment()
    if avoid:
        kept = {name: _outside(value, avoid) for name, value in env.items() if name != "HOME"}
        env = {name: value for name, value in {**env, **kept}.items() if value or not env[name]}
    return {**env, "PWD": str(workdir), "SHEPHERD_PLAN_DIR": str(plan_dir), AGENT_MARK: "1"}


def _outside(paths: str, folder: Path) -> str:
    return os.pathsep.join(
        entry
        for entry in paths.split(os.pathsep)
        if not (entry.startswith("/") and Path(os.path.realpath(entry)).is_relative_to(folder))
    )
