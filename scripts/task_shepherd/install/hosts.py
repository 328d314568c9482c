"""Which agent hosts are in use, where each keeps its files, and the skill's copy there."""

import shutil
from hashlib import sha256
from pathlib import Path

from task_shepherd.agents import HOSTS
from task_shepherd.bundle import bundled
from task_shepherd.config.skills import user_folder
from task_shepherd.system.environment import user_environment
from task_shepherd.system.files import read_if_there, replace_file, unused

CLAUDE = "claude"
# Those that `run` can start, and those that only hold a conversation.
KNOWN_HOSTS = tuple(dict.fromkeys([*HOSTS, "copilot", "cursor"]))
NAME = "task-shepherd"
SKILL_FILE = "SKILL.md"
# The digest of what was installed, which tells the user's edit from an older release's text.
_STAMP = ".installed"


def on_path(program: str) -> str | None:
    return shutil.which(program, path=user_environment().get("PATH"))


def hosts_in_use(project: Path) -> list[str]:
    """By its program or its folder, since an editor's extension puts none on PATH."""
    return [
        host
        for host in KNOWN_HOSTS
        if on_path(host) or user_folder(host).is_dir() or (project / f".{host}").is_dir()
    ]


def skill_folder(host: str, project: Path | None) -> Path:
    """In the project, or without one for the user. All hosts but Claude Code share one."""
    if host == CLAUDE:
        return (project / ".claude" if project else user_folder(host)) / "skills" / NAME
    return (project or Path.home()) / ".agents" / "skills" / NAME


def is_whole_copy(folder: Path) -> bool:
    """A clone, or what `skills add` installs. It is updated the way it came."""
    return (folder / "pyproject.toml").exists() and (folder / SKILL_FILE).exists()


def is_current(folder: Path) -> bool:
    return is_whole_copy(folder) or _text(folder / SKILL_FILE) == _text(bundled(SKILL_FILE))


def install_skill(folder: Path) -> list[str]:
    """What it changed. Other files in the folder are left alone."""
    if is_current(folder):
        return []
    skill, new = folder / SKILL_FILE, _text(bundled(SKILL_FILE))
    done = [f"{'Refreshed' if skill.exists() else 'Installed'} the skill in {folder}"]
    if skill.exists() and _digest(_text(skill)) != _text(folder / _STAMP):
        done.append(f"Kept your edited copy as {skill.rename(unused(folder / 'SKILL.md.edited'))}")
    replace_file(skill.resolve(), new)
    replace_file((folder / _STAMP).resolve(), _digest(new))
    return done


def _text(path: Path) -> bytes:
    return (read_if_there(path) or b"").replace(b"\r\n", b"\n")


def _digest(text: bytes) -> bytes:
    return f"{sha256(text).hexdigest()}\n".encode()
