"""The installed copy of SKILL.md."""

from hashlib import sha256
from pathlib import Path

from task_shepherd.bundle import bundled
from task_shepherd.system.files import read_if_there, replace_file, unused

SKILL_FILE = "SKILL.md"
# The digest of what was installed, which tells the user's edit from an older release's text.
_STAMP = ".installed"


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
