"""`shepherd doctor`: what is wrong with the set-up, and how to mend it. It changes nothing."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from task_shepherd.agents.catalog import NAMED_HOSTS
from task_shepherd.agents.codex_config import trusts_hook
from task_shepherd.agents.versions import dotted, installed_version, unsupported
from task_shepherd.config import settings
from task_shepherd.config.skills import is_available
from task_shepherd.errors import ShepherdError
from task_shepherd.forges.model import UNCLEAR, ForgeError
from task_shepherd.install.claude import ClaudeSetup
from task_shepherd.install.guards import GUARDED_HOSTS, Guard
from task_shepherd.install.hosts import (
    CLAUDE,
    SKILL_FILE,
    hosts_in_use,
    is_current,
    on_path,
    skill_folder,
)
from task_shepherd.kinds.pulls.sites import forge_of, forge_site, locate
from task_shepherd.runner.gc.survey import survey
from task_shepherd.runner.sandbox import bubblewrap
from task_shepherd.system.git import refs, worktrees
from task_shepherd.system.git.checkouts import checkout_around
from task_shepherd.system.git.config import git_version, identity, require_recent_git
from task_shepherd.views import remains

# A warning limits what can be done; a problem stops what the set-up says the user wants.
Level = Literal["ok", "warning", "problem"]
_INIT = "Run `shepherd init`."
_FORGE_PROGRAMS = {"github": "gh", "gitlab": "glab"}


class Diagnosis(NamedTuple):
    level: Level
    text: str
    mend: str = ""


def examine(project: Path) -> list[tuple[str, Diagnosis]]:
    """Each diagnosis with its subject. One broken subject does not hide the others."""
    return [(name, each) for name, look in _SUBJECTS.items() for each in _guarded(look, project)]


def _guarded(look: Callable[[Path], Iterator[Diagnosis]], project: Path) -> Iterator[Diagnosis]:
    try:
        yield from look(project)
    except (ShepherdError, OSError) as error:
        yield Diagnosis("problem", str(error))


def _git(project: Path) -> Iterator[Diagnosis]:
    if not on_path("git"):
        yield Diagnosis("problem", "git is not on PATH.", "Install git.")
        return
    require_recent_git(project)
    yield Diagnosis("ok", git_version(project))
    if checkout_around(project) is None:
        text = f"{project} is in no git repository, which a reviewed task needs."
        yield Diagnosis("warning", text, "Run `git init`, and make a first commit.")
    elif not refs.head(project):
        yield Diagnosis("warning", "A reviewed task needs a commit to start from.", "Make one.")
    elif worktrees.home().is_relative_to(project.resolve()):
        mend = f"Set {worktrees.HOME_VARIABLE} to a folder outside it."
        yield Diagnosis(
            "problem", f"The worktree folder {worktrees.home()} is in the checkout.", mend
        )
    if identity(project):
        mend = "Run `git config --global user.name NAME`, and the same for user.email."
        yield Diagnosis("warning", "git does not know who commits.", mend)


def _agents(_project: Path) -> Iterator[Diagnosis]:
    installed = [host for name, host in NAMED_HOSTS.items() if on_path(name)]
    for host in installed:
        if fault := unsupported(host):
            yield Diagnosis("problem" if fault.refused else "warning", fault.text, fault.mend)
        if host.signed_out([]):
            yield Diagnosis("problem", f"{host.name} is not signed in.", f"{host.sign_in_advice}.")
        elif not fault:
            version = dotted(installed_version(host.name))
            yield Diagnosis("ok", f"{host.name} is at {on_path(host.name)}, version {version}")
    if not installed:
        mend = "Install one, or give `shepherd run` an --agent-cmd."
        yield Diagnosis("warning", f"None of {', '.join(NAMED_HOSTS)} is on PATH.", mend)


def _sandbox(_project: Path) -> Iterator[Diagnosis]:
    if why := bubblewrap.why_unavailable():
        # To have none is a choice. One that is there and fails would come as a surprise.
        level: Level = "warning" if on_path("bwrap") else "ok"
        yield Diagnosis(level, f"only `run --sandbox` cannot be used: {why}")
    else:
        yield Diagnosis("ok", f"bubblewrap works, at {on_path('bwrap')}")


def _skill(project: Path) -> Iterator[Diagnosis]:
    for host in hosts_in_use(project):
        folders = [skill_folder(host, scope) for scope in (project, None)]
        found = next((each for each in folders if (each / SKILL_FILE).exists()), None)
        if host == CLAUDE and ClaudeSetup(project).has_plugin:
            yield Diagnosis("ok", "claude has the plugin")
        elif found is None:
            yield Diagnosis("warning", f"{host} does not have the skill.", _INIT)
        elif not is_current(found):
            mend = _INIT if found == folders[0] else "Run `shepherd init --user`."
            yield Diagnosis("warning", f"The skill in {found} is not this release's.", mend)
        else:
            yield Diagnosis("ok", f"{host} has it in {found}")


def _hooks(project: Path) -> Iterator[Diagnosis]:
    yield from _guards(project)
    if CLAUDE not in hosts_in_use(project):
        return
    claude, unasked = ClaudeSetup(project), "so nothing makes it ask before `shepherd approve`."
    if claude.hooks_are_off:
        mend = "Remove `disableAllHooks` from its settings."
        yield Diagnosis("warning", f"Claude Code's hooks are turned off, {unasked}", mend)
    elif claude.has_plugin or claude.has_hooks:
        yield Diagnosis("ok", "Claude Code has the hooks")
    else:
        yield Diagnosis("warning", f"Claude Code's hooks are missing or old, {unasked}", _INIT)
    if missing := [each for entries in claude.missing_permissions().values() for each in entries]:
        text = f"Claude Code will ask in every turn: it lacks permission for {', '.join(missing)}."
        yield Diagnosis("warning", text, "Run `shepherd init --permissions`.")


def _guards(project: Path) -> Iterator[Diagnosis]:
    for guard in (Guard(host) for host in hosts_in_use(project) if host in GUARDED_HOSTS):
        if not guard.is_current:
            text = f"{guard.host}'s guard is missing or old, so it can run `shepherd approve`."
            yield Diagnosis("warning", text, _INIT)
        elif guard.host == "codex" and not trusts_hook(guard.path, guard.place):
            mend = "Start `codex`, and trust it under `/hooks`."
            yield Diagnosis("warning", "codex has the guard, but does not run it yet.", mend)
        else:
            yield Diagnosis("ok", f"{guard.host} has the guard in {guard.path}")


def _forge(project: Path) -> Iterator[Diagnosis]:
    site = locate(project)
    if not site.forge:
        yield Diagnosis("ok", f"{site.why_no_forge}; no sign-in is needed")
        return
    site = forge_site(project) if site.forge == UNCLEAR else site
    try:
        forge = forge_of(site)
        signed_in = f"signed in to {site.host} as {forge.account()}"
        if forge.hides_checks():
            text = f"{signed_in}, but the token may not read checks, so `follow` sees no CI."
            yield Diagnosis("warning", text, "Sign in with `gh auth login`, or a classic token.")
        else:
            yield Diagnosis("ok", signed_in)
    except ForgeError as error:
        login = f"Run `{_FORGE_PROGRAMS[site.forge]} auth login --hostname {site.host}`."
        yield Diagnosis("problem", str(error), login if error.refused else "Check the connection.")


def _configuration(project: Path) -> Iterator[Diagnosis]:
    values = settings.read_config(project).skills()
    for key in settings.SKILL_KEYS:
        choose = f"`shepherd config {key} builtin`"
        if not values[key]:
            yield Diagnosis(
                "warning", f"{key} is not chosen.", f"Run `shepherd init`, or {choose}."
            )
        elif not is_available(project, values[key]):
            text = f"{key} names the skill `{values[key]}`, which is not installed."
            yield Diagnosis("problem", text, f"Install it, or run {choose}.")
        else:
            yield Diagnosis("ok", f"{key}: {values[key]}, from {settings.config_path(project)}")


def _old_plans(_project: Path) -> Iterator[Diagnosis]:
    if left := [each for plan in survey() for each in plan.remnants]:
        # Only a worktree is large enough to be worth a warning.
        large = any(each.kind == "worktree" for each in left)
        text = f"Archived and merged plans have left {remains.in_words(left)}."
        yield Diagnosis("warning" if large else "ok", text, remains.ADVICE)


_SUBJECTS = {
    "git": _git,
    "agents": _agents,
    "sandbox": _sandbox,
    "skill": _skill,
    "hooks": _hooks,
    "forge": _forge,
    "configuration": _configuration,
    "disk": _old_plans,
}
