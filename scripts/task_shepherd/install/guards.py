"""The guard on the user's commands, for the hosts other than Claude Code.

It goes into the host's folder in the user's home: it holds this machine's paths, and these hosts
keep a project's hooks in files that are shared.
"""

import json
import shlex
from pathlib import Path

from task_shepherd.config.skills import user_folder
from task_shepherd.hooks.dialects import HOST_VARIABLE
from task_shepherd.hooks.table import FILTER
from task_shepherd.install.claude import FILTER_COPY, run_filter, without_our_hooks
from task_shepherd.install.hosts import NAME
from task_shepherd.install.settings_file import Settings
from task_shepherd.runner.commands import installed_program
from task_shepherd.system.files import read_if_there, replace_file

GUARDED_HOSTS = ("codex", "copilot", "cursor", "gemini", "opencode")
_PLUGIN = FILTER.with_name("opencode.js")


class Guard:
    """One host's guard as it should be. Nothing is written before `save`."""

    def __init__(self, host: str) -> None:
        self.host, self._folder = host, user_folder(host)
        files = {FILTER_COPY: FILTER.read_text("utf-8"), **self._own_files()}
        self._files = {self._folder / name: text.encode() for name, text in files.items()}
        self._shared = self._shared_hooks()

    @property
    def path(self) -> Path:
        return self._shared.path if self._shared else list(self._files)[-1]

    @property
    def place(self) -> int:
        """How many of the user's own groups of hooks stand before ours, in Codex's file."""
        groups = self._shared.listed("hooks", "PreToolUse") if self._shared else []
        return next((at for at, group in enumerate(groups) if FILTER_COPY in str(group)), 0)

    @property
    def is_current(self) -> bool:
        same = all(read_if_there(path) == data for path, data in self._files.items())
        return same and not (self._shared and self._shared.changed)

    def save(self) -> list[str]:
        if self.is_current:
            return []
        for path, data in self._files.items():
            replace_file(path.resolve(), data)
        if self._shared:
            self._shared.save()
        return [f"Guarded your own commands in {self.host}: {self.path}"]

    def _command(self, *, named: bool = True) -> str:
        runs = run_filter(self._folder / FILTER_COPY)
        command = f"{runs} pre-tool-use {shlex.join(installed_program())}"
        return f"export {HOST_VARIABLE}={self.host}; {command}" if named else command

    def _group(self, matcher: str) -> dict[str, object]:
        return {"matcher": matcher, "hooks": [{"type": "command", "command": self._command()}]}

    def _own_files(self) -> dict[str, str]:
        match self.host:
            case "copilot":
                hook = {"type": "command", "matcher": "Bash|Edit|Write", "bash": self._command()}
                return {f"hooks/{NAME}.json": _json(version=1, hooks={"PreToolUse": [hook]})}
            case "gemini":
                # As an extension, since its settings may hold comments, which an edit would lose.
                group = self._group("^(run_shell_command|write_file|replace)$")
                return {
                    f"extensions/{NAME}/gemini-extension.json": _json(name=NAME, version="1.0.0"),
                    f"extensions/{NAME}/hooks/hooks.json": _json(hooks={"BeforeTool": [group]}),
                }
            case "opencode":
                command = json.dumps(self._command(named=False))
                plugin = _PLUGIN.read_text("utf-8").replace('"GUARD_COMMAND"', command)
                return {f"plugins/{NAME}.js": plugin}
        return {}

    def _shared_hooks(self) -> Settings | None:
        """The one file that holds the user's hooks too, with ours put in."""
        if self.host not in ("codex", "cursor"):
            return None
        settings = Settings(self._folder / "hooks.json")
        ours: dict[str, object]
        if self.host == "codex":
            event, ours = "PreToolUse", self._group("^Bash$")
        else:
            event = "beforeShellExecution"
            ours = {"command": self._command(), "matcher": r"shepherd|journal\.jsonl"}
            settings.set_default("version", 1)
        entries = settings.listed("hooks", event)
        if ours not in entries:
            theirs = [kept for each in entries if (kept := without_our_hooks(each)) is not None]
            settings.set_list("hooks", event, [*theirs, ours])
        return settings


def _json(**fields: object) -> str:
    return f"{json.dumps(fields, indent=2)}\n"
