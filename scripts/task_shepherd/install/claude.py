"""What Claude Code needs beside the skill: the hooks, the allow rule and the worktree folder."""

import shlex
from contextlib import suppress
from pathlib import Path

from task_shepherd.config.skills import user_folder
from task_shepherd.hooks.table import FILTER, hook_groups
from task_shepherd.install.hosts import CLAUDE, NAME, skill_folder
from task_shepherd.install.settings_file import Settings
from task_shepherd.runner.commands import installed_program, program, under_plugin
from task_shepherd.system.files import read_if_there, replace_file
from task_shepherd.system.git import worktrees
from task_shepherd.system.git.checkouts import checkout_around
from task_shepherd.system.git.config import git_ignores

# Not the shared settings.json, since what we write holds this machine's paths.
_LOCAL = ".claude/settings.local.json"
FILTER_COPY = f"hooks/{NAME}.sh"


class ClaudeSetup:
    """Reads the user's and the project's settings, and changes only those of one scope."""

    def __init__(self, project: Path, for_user: bool = False) -> None:
        self._project = project
        users = user_folder(CLAUDE) / "settings.json"
        projects = [] if for_user else [project / ".claude/settings.json", project / _LOCAL]
        paths = [users, *projects]
        *self._others, self._own = self._all = [Settings(path) for path in paths]

    @property
    def path(self) -> Path:
        return self._own.path

    @property
    def has_plugin(self) -> bool:
        """The plugin brings the skill and the hooks."""
        enabled = {k: v for each in self._all for k, v in each.section("enabledPlugins").items()}
        return (
            any(on for plugin, on in enabled.items() if plugin.startswith(f"{NAME}@"))
            or (skill_folder(CLAUDE, None) / ".claude-plugin").is_dir()
            or under_plugin()
        )

    @property
    def hooks_are_off(self) -> bool:
        return any(each.is_on("disableAllHooks") for each in self._all)

    @property
    def has_hooks(self) -> bool:
        return _filter_is_current() and any(map(_has_hooks, self._all))

    def missing_permissions(self) -> dict[str, list[str]]:
        """By the key under `permissions`."""
        wanted = {"allow": self._rules(), "additionalDirectories": [str(worktrees.home())]}
        missing = {
            key: [entry for entry in entries if not self._permits(key, entry)]
            for key, entries in wanted.items()
        }
        return {key: entries for key, entries in missing.items() if entries}

    def grant(self) -> list[str]:
        missing = self.missing_permissions()
        for key, entries in missing.items():
            self._own.set_list("permissions", key, self._own.listed("permissions", key) + entries)
        return [f"Allowed {entry}" for entries in missing.values() for entry in entries]

    def place_hooks(self) -> None:
        """Once in all: none of ours where the plugin or a wider scope has them."""
        wanted = not (self.has_plugin or any(map(_has_hooks, self._others)))
        for event, group in _groups().items():
            groups = self._own.listed("hooks", event)
            theirs = [kept for each in groups if (kept := without_our_hooks(each)) is not None]
            if wanted:
                theirs.insert(groups.index(group) if group in groups else len(theirs), group)
            self._own.set_list("hooks", event, theirs)

    def save(self) -> list[str]:
        done = []
        if not (self.has_plugin or _filter_is_current()):
            replace_file(_filter_path(), FILTER.read_bytes())
            done.append(f"Wrote the hooks' script, {_filter_path()}")
        if self._own.save():
            done.append(f"Updated {self.path}")
            self._keep_out_of_git()
        if self._permits("additionalDirectories", str(worktrees.home())):
            # Claude Code passes over a folder that is not there when it starts.
            worktrees.home().mkdir(parents=True, exist_ok=True)
        return done

    def _rules(self) -> list[str]:
        """The skill says `shepherd`. Briefs print the same under the plugin, and else its path."""
        paths = [] if self.has_plugin else [shlex.join(program())]
        return [f"Bash({each} *)" for each in dict.fromkeys(["shepherd", *paths])]

    def _permits(self, key: str, entry: str) -> bool:
        spellings = (entry, entry.replace(" *)", ":*)"))
        return any(
            had in spellings for each in self._all for had in each.listed("permissions", key)
        )

    def _keep_out_of_git(self) -> None:
        checkout = checkout_around(self._project)
        if checkout and self._others and not git_ignores(self._project, _LOCAL):
            exclude = checkout.common_dir / "info" / "exclude"
            lines = (read_if_there(exclude) or b"").splitlines()
            with suppress(OSError):
                if (line := f"/{_LOCAL}".encode()) not in lines:
                    replace_file(exclude.resolve(), b"\n".join([*lines, line, b""]))


def _filter_path() -> Path:
    """A copy, since the package's own path changes with the version of Python."""
    return user_folder(CLAUDE) / FILTER_COPY


def _filter_is_current() -> bool:
    return read_if_there(_filter_path()) == FILTER.read_bytes()


def run_filter(path: Path) -> str:
    # Some shells exit 2 for a missing script, which would block every tool call.
    script = shlex.quote(str(path))
    return f"[ ! -f {script} ] || sh {script}"


def _groups() -> dict[str, dict[str, object]]:
    return hook_groups(run_filter(_filter_path()), shlex.join(installed_program()))


def _has_hooks(settings: Settings) -> bool:
    return all(group in settings.listed("hooks", event) for event, group in _groups().items())


def without_our_hooks(group: object) -> object:
    """A group of hooks, or one hook, less ours. None where nothing else is in it."""
    if isinstance(group, dict) and FILTER_COPY in str(group.get("command")):
        return None
    if not (isinstance(group, dict) and isinstance(hooks := group.get("hooks"), list) and hooks):
        return group
    theirs = [hook for hook in hooks if FILTER_COPY not in str(hook)]
    return {**group, "hooks": theirs} if theirs else None
