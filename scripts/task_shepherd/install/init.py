"""`shepherd init`: every question first, then the changes, so that a refusal leaves none."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from task_shepherd.agents.codex_config import tool_caches
from task_shepherd.agents.model_host import each_after
from task_shepherd.config import settings
from task_shepherd.config.skills import is_available, review_skills
from task_shepherd.errors import BadInput
from task_shepherd.install.claude import ClaudeSetup
from task_shepherd.install.guards import GUARDED_HOSTS, Guard
from task_shepherd.install.hosts import CLAUDE, hosts_in_use, install_skill, on_path, skill_folder
from task_shepherd.install.wording import say
from task_shepherd.plan.model import BUILTIN, NONE, skill_name
from task_shepherd.shortcuts.conventions import Conventions, usual
from task_shepherd.system.files import read_if_there
from task_shepherd.system.git import worktrees
from task_shepherd.system.git.checkouts import checkout_around

# Stands for every host that reads the shared skills folder.
_ANY_HOST = ""


class InitPrompter(Protocol):
    def allows(self, question: str) -> bool: ...

    def chooses(self, question: str, choices: Sequence[str]) -> str:
        """Empty leaves it open."""


class InitOptions(NamedTuple):
    hosts: Sequence[str] = ()
    for_user: bool = False
    # None: ask.
    permissions: bool | None = None
    # By configuration key.
    skills: Mapping[str, str] = {}


class InitReport(NamedTuple):
    hosts: list[str]
    changed: list[str]
    # What the user may still want to do.
    advice: list[str]
    # None outside git, where there is no reviewed task to propose anything for.
    conventions: Conventions | None


def init(project: Path, options: InitOptions, person: InitPrompter) -> InitReport:
    hosts = list(dict.fromkeys(options.hosts or hosts_in_use(project)))
    claude = ClaudeSetup(project, options.for_user) if CLAUDE in hosts else None
    guards = [Guard(host) for host in hosts if host in GUARDED_HOSTS]
    conventions = usual(project) if checkout_around(project) else None
    skills = _review_skills(project, options, person)
    granted = _prepare(claude, options, person) if claude else []
    scope = None if options.for_user else project
    served = [host for host in hosts if not (host == CLAUDE and claude and claude.has_plugin)]
    folders = dict.fromkeys(
        skill_folder(host, scope) for host in (served if hosts else [_ANY_HOST])
    )
    changed = [line for folder in folders for line in install_skill(folder)]
    changed += [*granted, *(claude.save() if claude else ())]
    changed += [line for guard in guards for line in guard.save()]
    if {"codex", "gemini"} & set(hosts):
        # A folder that is added to a conversation must be there when it starts.
        worktrees.home().mkdir(parents=True, exist_ok=True)
    # After the skill, whose scope decides where the configuration goes.
    changed += _configure(project, skills, options.for_user)
    return InitReport(hosts, changed, _advice(project, hosts, claude), conventions)


def _review_skills(project: Path, options: InitOptions, person: InitPrompter) -> dict[str, str]:
    """An earlier choice stands unless a flag replaces it."""
    chosen, earlier = {}, settings.read_config(project).skills()
    choices = [BUILTIN, *review_skills(project), NONE]
    for key in settings.SKILL_KEYS:
        if key in options.skills:
            chosen[key] = skill_name(options.skills[key])
            if not is_available(project, chosen[key]):
                raise BadInput(say("init.no-skill", name=chosen[key], choices=", ".join(choices)))
        elif not earlier[key]:
            chosen[key] = person.chooses(say(f"init.{key}"), choices)
    return {key: name for key, name in chosen.items() if name and name != earlier[key]}


def _prepare(claude: ClaudeSetup, options: InitOptions, person: InitPrompter) -> list[str]:
    claude.place_hooks()
    if not claude.missing_permissions() or options.permissions is False:
        return []
    question = say("init.permissions", path=claude.path, entries=_missing(claude))
    return claude.grant() if options.permissions or person.allows(question) else []


def _configure(project: Path, skills: Mapping[str, str], for_user: bool) -> list[str]:
    path = Path.home() / settings.CONFIG_FILE if for_user else settings.config_path(project)
    before = read_if_there(path)
    settings.set_keys(project, skills, path)
    chosen = "".join(f"; {key}: {name}" for key, name in skills.items())
    return [] if read_if_there(path) == before else [f"Wrote {path}{chosen}"]


def _advice(project: Path, hosts: list[str], claude: ClaudeSetup | None) -> list[str]:
    config, advice = settings.read_config(project), []
    if not hosts:
        advice.append(say("init.no-host"))
    if claude and claude.missing_permissions():
        advice.append(say("init.not-allowed", path=claude.path, entries=_missing(claude)))
    if claude and claude.hooks_are_off:
        advice.append(say("init.hooks-off"))
    folder = shlex.quote(str(worktrees.home()))
    for host in (host for host in hosts if host in ("codex", "gemini", "opencode")):
        advice.append(say(f"init.{host}", folder=folder, options=_codex_options(project)))
    if not (config.code_review and config.clarity_review):
        advice.append(say("init.not-chosen"))
    if not on_path("shepherd") and not (hosts == [CLAUDE] and claude and claude.has_plugin):
        advice.append(say("init.not-on-path"))
    return advice


def _codex_options(project: Path) -> str:
    """Its sandbox keeps git's folders read-only, and a linked worktree has two."""
    checkout = checkout_around(project)
    folders = [worktrees.home(), *([checkout.common_dir, checkout.git_dir] if checkout else [])]
    added = each_after("--add-dir", list(dict.fromkeys([*folders, *tool_caches()])))
    return shlex.join(["--sandbox", "workspace-write", *added])


def _missing(claude: ClaudeSetup) -> str:
    missing = claude.missing_permissions().items()
    return "\n".join(f"  permissions.{key}: {each}" for key, entries in missing for each in entries)
