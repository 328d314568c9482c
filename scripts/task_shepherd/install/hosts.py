"""Where each agent host keeps its skills and settings, and which hosts are in use."""

import os
import shutil
from pathlib import Path

from task_shepherd.agents import HOSTS
from task_shepherd.system.environment import user_environment

CLAUDE = "claude"
NAME = "task-shepherd"


def on_path(program: str) -> str | None:
    return shutil.which(program, path=user_environment().get("PATH"))


def hosts_in_use(project: Path) -> list[str]:
    """By its program or its folder, since an editor's extension puts none on PATH."""
    return [
        host
        for host in HOSTS
        if on_path(host) or user_folder(host).is_dir() or (project / f".{host}").is_dir()
    ]


def user_folder(host: str) -> Path:
    if host == "opencode":
        return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", host)
    variable = {CLAUDE: "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME"}.get(host, "")
    return Path(os.environ.get(variable) or Path.home() / f".{host}")


def skill_folder(host: str, project: Path | None) -> Path:
    """In the project, or without one for the user. All hosts but Claude Code share one."""
    if host == CLAUDE:
        return (project / ".claude" if project else user_folder(host)) / "skills" / NAME
    return (project or Path.home()) / ".agents" / "skills" / NAME
