"""Plans that a release left half-way, kept in `released/half-way/` with all that is around them.

A kept plan is one JSON file. Its paths are those of a user whose home is /home/user.
"""

import json
import os
import subprocess
from pathlib import Path
from zlib import crc32

from released_support import RELEASED

HALF_WAY = RELEASED / "half-way"
_HOME, _PROJECT, _STATE = "/home/user", "a project", ".local"
# Git makes these again from a repository's history, and the runner makes its cache again.
_REBUILT = {"objects", "refs", "logs", "index", "packed-refs", "ORIG_HEAD", "FETCH_HEAD", "cache"}


def pack(project, printed):
    """The project's parent folder, which must be the home. `printed` is the last `next --json`."""
    home = project.root.parent
    paths = {_worktrees_of(project): "a project-00000000", str(home): _HOME}
    files = {}
    for path in sorted(home.rglob("*")):
        name = path.relative_to(home)
        if _REBUILT.isdisjoint(name.parts) and not path.is_dir() and name.name != ".gitconfig":
            files[_replaced(name.as_posix(), paths)] = _packed(path, paths)
    repositories = [each for each in (f"{_PROJECT}/.git", "remote.git") if (home / each).exists()]
    in_git = (project.root / ".git").exists()
    return {
        "ticket": printed.get("ticket"),
        "requests": {each["reason"]: each["id"] for each in printed.get("requests", ())},
        "history": {each: _git(home / each, "fast-export", "--all") for each in repositories},
        "staged": project.git("diff", "--cached", "--name-only").splitlines() if in_git else [],
        "files": files,
    }


def unpack(project, name):
    """Rebuilds a kept plan in a project that is empty, and returns what was kept."""
    kept = json.loads((HALF_WAY / f"{name}.json").read_bytes())
    outside = project.root.parent
    paths = {
        "a project-00000000": _worktrees_of(project),
        f"{_HOME}/{_STATE}": str(Path.home().resolve() / _STATE),
        f"{_HOME}/{_PROJECT}": str(project.root),
        _HOME: str(outside),
    }
    for repository, stream in kept["history"].items():
        project.git("init", "-q", "--bare", str(outside / repository))
        _git(outside / repository, "fast-import", "--quiet", stream=stream)
    checkouts = [project.root] if kept["history"] else []
    for name, content in kept["files"].items():
        path = Path(_replaced(f"{_HOME}/{name}", paths))
        _write(path, content, paths)
        if path.name == ".git":
            checkouts.append(path.parent)
    for checkout in checkouts:
        project.git("reset", "-q", cwd=checkout)
    for name in kept["staged"]:
        project.git("add", name)
    return kept


def _worktrees_of(project):
    return f"{project.root.name}-{crc32(os.fsencode(project.root / '.git')):08x}"


def _git(repository, *args, stream=""):
    argv = ["git", "--git-dir", repository, *args]
    return subprocess.check_output(argv, input=stream.encode()).decode()


def _packed(path, paths):
    if path.is_symlink():
        return {"link": str(path.readlink())}
    text = _moved(path, path.read_bytes().decode(), paths)
    return {"executable": text} if path.stat().st_mode & 0o100 else text


def _write(path, content, paths):
    path.parent.mkdir(parents=True, exist_ok=True)
    match content:
        case {"link": target}:
            path.symlink_to(target)
        case {"executable": text}:
            _write(path, text, paths)
            path.chmod(0o755)
        case text:
            path.write_bytes(_moved(path, text, paths).encode())


def _replaced(text, paths):
    # In two passes, so that a new path is not taken for an old one.
    for number, old in enumerate(paths):
        text = text.replace(old, f"\0{number}\0")
    for number, new in enumerate(paths.values()):
        text = text.replace(f"\0{number}\0", new)
    return text


def _moved(path, text, paths):
    """The text with other paths in it. A journal's checksums are made to hold again."""
    text = _replaced(text, paths)
    if path.name != "journal.jsonl":
        return text
    checksum, lines = 0, []
    for line in text.split("\n")[:-1]:
        body = line.rpartition(',"sum":')[0]
        checksum = crc32(body.encode(), checksum)
        lines.append(f'{body},"sum":"{checksum:08x}"}}\n')
    return "".join(lines)
