"""The skills that are installed for any agent host, in the project or for the user."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from task_shepherd.config import front_matter
from task_shepherd.errors import BadInput
from task_shepherd.plan.model import BUILTIN, NONE
from task_shepherd.system.files import read_text

_LOOKS_LIKE_REVIEW = re.compile(r"(?<![a-z])(review|audit|critique|clarity|readab|simplif)", re.I)


class Skill(NamedTuple):
    name: str
    path: Path

    def text(self) -> str:
        return read_text(self.path)

    def about(self) -> dict[str, object]:
        """Its front matter. Hosts load skills whose YAML is broken, so that is no error."""
        try:
            return front_matter.split(self.text(), str(self.path))[0]
        except BadInput:
            return {}


def find_skill(project: Path, name: str) -> Skill | None:
    """By the name of its folder, or else the one in its front matter. The project's come first."""
    skills = list(_installed(project))
    by_folder = next((skill for skill in skills if skill.name == name), None)
    return by_folder or next(
        (s for s in skills if name in (s.name.partition(":")[2], s.about().get("name"))), None
    )


def is_available(project: Path, name: str) -> bool:
    return name in (BUILTIN, NONE) or bool(name and find_skill(project, name))


def review_skills(project: Path) -> list[str]:
    """The names of those that look like reviews, by their name or description."""
    return sorted(
        {
            skill.name
            for skill in _installed(project)
            if "task-shepherd" not in skill.name
            and _LOOKS_LIKE_REVIEW.search(f"{skill.name} {skill.about().get('description', '')}")
        }
    )


def installed_in_project(project: Path, name: str) -> bool:
    hosts = _hosts(project)
    return any(skill.name == name for host in hosts for skill in _skills_in(host))


def user_folder(host: str) -> Path:
    """Where an agent host keeps the user's own settings and skills."""
    if host == "opencode":
        return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", host)
    if host == "gemini":
        return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")
    variables = {"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME", "copilot": "COPILOT_HOME"}
    return Path(os.environ.get(variables.get(host, "")) or Path.home() / f".{host}")


def _installed(project: Path) -> Iterator[Skill]:
    users = map(user_folder, ("claude", "codex", "opencode"))
    for host in dict.fromkeys([*_hosts(project), *users, *_hosts(Path.home())]):
        yield from _skills_in(host)
    # MARKETPLACE/PLUGIN/VERSION, newest first.
    plugins = user_folder("claude").glob("plugins/cache/*/*/*/")
    for plugin in sorted(plugins, key=lambda path: -path.stat().st_mtime):
        for skill in _skills_in(plugin):
            yield skill._replace(name=f"{plugin.parent.name}:{skill.name}")


def _hosts(folder: Path) -> list[Path]:
    return [folder / name for name in (".agents", ".claude", ".codex", ".gemini", ".opencode")]


def _skills_in(host: Path) -> Iterator[Skill]:
    for folder in sorted(host.glob("skills/*")):
        if (folder / "SKILL.md").is_file():
            yield Skill(folder.name, folder / "SKILL.md")
    # Claude Code treats its slash commands as skills.
    yield from (Skill(path.stem, path) for path in sorted(host.glob("commands/*.md")))
