"""The options that keep Codex in its sandbox, whatever the user's configuration allows."""

import json
import os
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path

from task_shepherd.agents.model_host import each_after
from task_shepherd.agents.output import Fields
from task_shepherd.agents.protocol import Job
from task_shepherd.errors import BadInput

_PROFILE = "task-shepherd"
# What these do happens outside the sandbox.
_UNCONFINED = ("apps", "browser_use", "computer_use", "hooks", "plugins")
_CACHES = ("deno", "go-build", "node-gyp", "pip", "pnpm", "pre-commit", "pypoetry", "uv", "yarn")
_CACHE_VARIABLES = ("GOCACHE", "PIP_CACHE_DIR", "PRE_COMMIT_HOME", "UV_CACHE_DIR")


def user_config() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "config.toml")


def sandbox_options(job: Job) -> list[str]:
    """`--sandbox` replaces the user's permission profile, so its denials go into one of ours."""
    denied = dict.fromkeys(_denied_paths(job), "deny")
    if job.sandboxed and not denied:
        # Codex's mode for a sandbox around it. Many systems allow no second one inside.
        return ["--sandbox", "danger-full-access"]
    paths = dict.fromkeys(map(str, job.protected if job.writes else ()), "read") | denied
    if not paths:
        return ["--sandbox", "workspace-write" if job.writes else "read-only"]
    profile: dict[str, object] = {
        "extends": ":workspace" if job.writes else ":read-only",
        "filesystem": paths,
    }
    # A profile also replaces the user's settings for `workspace-write`.
    usual = _layers(job)[0]["sandbox_workspace_write"]
    if job.writes and usual["network_access"].value is True:
        profile["network"] = {"enabled": True}
    for root in usual["writable_roots"].each() if job.writes else ():
        paths.setdefault(root.text, "write")
    return _overrides({"default_permissions": _PROFILE, f"permissions.{_PROFILE}": profile})


def reading_options(job: Job) -> list[str]:
    """A saved approval, an automatic one and an MCP server would each act outside the sandbox."""
    own, *projects = _layers(job)
    # Codex refuses a server with no command, and loads a project's only if it trusts that.
    servers = {name: {"enabled": False} for name in _keys(own["mcp_servers"])} | {
        name: {key: project["mcp_servers"][name][key].text, "enabled": False}
        for project in projects
        for name in _keys(project["mcp_servers"])
        for key in ("command", "url")
        if project["mcp_servers"][name][key].text
    }
    off = {f"features.{feature}": False for feature in _UNCONFINED}
    return [
        "--ignore-rules",
        *_overrides({"approval_policy": "never", "mcp_servers": servers, **off}),
    ]


def tool_caches() -> list[Path]:
    """The caches without which `uv run`, `go test`, npm and pre-commit's hooks fail."""
    home = Path.home()
    roots = (Path(os.environ.get("XDG_CACHE_HOME") or home / ".cache"), home / "Library/Caches")
    named = [Path(os.environ[name]) for name in _CACHE_VARIABLES if os.environ.get(name)]
    usual = [root / name for root in roots for name in _CACHES]
    return [
        each for each in (*named, *usual, home / ".npm") if each.is_absolute() and each.is_dir()
    ]


def trusts_hook(file: Path, group: int) -> bool:
    """Whether the user has ever trusted this PreToolUse hook, without which Codex skips it."""
    state = _read(user_config())["hooks"]["state"][f"{file}:pre_tool_use:{group}:0"]
    return bool(state["trusted_hash"].text) and state["enabled"].value is not False


def _denied_paths(job: Job) -> Iterator[str]:
    layers = _layers(job)
    chosen = [layer["default_permissions"].text for layer in layers]
    profiles = list(filter(None, chosen))[-1:]
    for name in profiles:
        for profile in (layer["permissions"][name] for layer in layers):
            if (parent := profile["extends"].text) and parent not in profiles:
                profiles.append(parent)
            yield from _denied_in(profile["filesystem"], job)


def _denied_in(filesystem: Fields, job: Job) -> Iterator[str]:
    for key in _keys(filesystem):
        entry, is_workspace = filesystem[key], key in (":workspace_roots", ":project_roots")
        if key.startswith(":") and not is_workspace:
            continue
        inner = {name: entry[name] for name in _keys(entry)} or {".": entry}
        roots = [job.workdir, *job.project_folders] if is_workspace else [Path(key).expanduser()]
        for name, access in inner.items():
            paths = [root / name for root in roots] if access.text in ("deny", "none") else []
            # Codex would leave an empty file in the place of one that is not there.
            yield from (str(path) for path in paths if "*" in str(path) or path.exists())


def _layers(job: Job) -> list[Fields]:
    projects = [folder / ".codex/config.toml" for folder in job.project_folders]
    return [_read(path) for path in (user_config(), *projects)]


def _read(path: Path) -> Fields:
    try:
        return Fields(tomllib.loads(path.read_text("utf-8-sig")) if path.is_file() else {})
    except ValueError as error:
        raise BadInput(f"{path}: not TOML: {error}. Mend it, then try again.") from None


def _keys(table: Fields) -> list[str]:
    return list(table.value) if isinstance(table.value, dict) else []


def _overrides(values: Mapping[str, object]) -> list[str]:
    return each_after("-c", [f"{key}={_toml(value)}" for key, value in values.items()])


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return f"{{{','.join(f'{_toml(key)}={_toml(each)}' for key, each in value.items())}}}"
    return json.dumps(value, ensure_ascii=False)
