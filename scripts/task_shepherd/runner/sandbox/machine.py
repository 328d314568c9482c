"""What a sandbox shows of the machine: temporary folders, caches, host state, and no secrets."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from task_shepherd.bundle import bundled
from task_shepherd.errors import BadInput
from task_shepherd.forges.credentials import config_without_credentials, credential_files
from task_shepherd.runner.sandbox.bubblewrap import (
    Mount,
    added_to,
    empty,
    hidden,
    read_only,
    writable,
)

WRITABLE_VARIABLE = "SHEPHERD_SANDBOX_WRITABLE"
TEMPORARY = (Path("/tmp"), Path("/var/tmp"))

_DEFAULTS = {
    "XDG_CACHE_HOME": ".cache",
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
    "CARGO_HOME": ".cargo",
    "GOPATH": "go",
    "GRADLE_USER_HOME": ".gradle",
    "npm_config_cache": ".npm",
    "CLAUDE_CONFIG_DIR": ".claude",
    "CODEX_HOME": ".codex",
    "COPILOT_HOME": ".copilot",
    "GEMINI_CLI_HOME": "",
    "HOME": "",
}
# Each begins with the variable that can move it. These are made if need be.
_COMMON_CACHES = ("XDG_CACHE_HOME", "npm_config_cache")
# And these if their tool has been used, so that the folder above is there.
_TOOL_CACHES = (
    "CARGO_HOME/registry", "CARGO_HOME/git", "GOPATH/pkg", "GRADLE_USER_HOME/caches",
    "GRADLE_USER_HOME/wrapper", "GRADLE_USER_HOME/daemon", "GRADLE_USER_HOME/native",
    "HOME/.m2/repository", "HOME/.yarn/berry", "HOME/.bun/install/cache", "HOME/.nuget/packages",
    "XDG_DATA_HOME/pnpm/store",
)  # fmt: skip
_CACHE_VARIABLES = (
    "PIP_CACHE_DIR", "UV_CACHE_DIR", "GOCACHE", "GOMODCACHE", "PRE_COMMIT_HOME",
    "COPILOT_CACHE_HOME",
)  # fmt: skip
# Whoever reaches one of these can have a program started outside, or open the keyring.
_SERVICES = ("docker.sock", "docker", "podman", "containerd", "dbus", "screen", "user")


class _HostState(NamedTuple):
    folders: tuple[str, ...]
    # What in the first folder the host obeys when the user starts it. Folders end in a slash.
    settings: tuple[str, ...] = ()
    # Folders of settings to which the host adds files as it starts. What it adds is dropped.
    added_to: tuple[str, ...] = ()
    in_project: tuple[str, ...] = ()


_NO_SETTINGS = {"mcp-config.json": '{"mcpServers": {}}\n'}
_HOSTS = {
    "claude": _HostState(
        ("CLAUDE_CONFIG_DIR",),
        ("settings.json", "CLAUDE.md", "agents/", "commands/", "hooks/", "plugins/", "skills/"),
    ),
    "codex": _HostState(("CODEX_HOME",), ("config.toml", "hooks.json", "AGENTS.md", "rules/")),
    "gemini": _HostState(
        ("GEMINI_CLI_HOME/.gemini",),
        ("settings.json", "GEMINI.md", "commands/", "extensions/", "policies/", "skills/"),
    ),
    "opencode": _HostState(
        ("XDG_DATA_HOME/opencode", "XDG_STATE_HOME/opencode"),
        added_to=("XDG_CONFIG_HOME/opencode",),
        in_project=(".opencode",),
    ),
    "copilot": _HostState(
        ("COPILOT_HOME",), ("settings.json", "mcp-config.json", "agents/", "hooks/", "skills/")
    ),
    "qwen": _HostState(
        ("HOME/.qwen",), ("settings.json", "QWEN.md", "commands/", "extensions/", "skills/")
    ),
}


def temporary_folders(needed: Iterable[Path]) -> Iterator[Mount]:
    """Empty ones. A project, home or program that lies in one stays in sight."""
    tops = [top for top in TEMPORARY if top.is_dir() and not top.is_symlink()]
    yield from map(empty, tops)
    places = [*needed, *own_code(), *on_path(), Path.home().resolve()]
    for top in tops:
        inside = (each.relative_to(top).parts for each in places if each.is_relative_to(top))
        yield from (read_only(top / name) for name in {parts[0] for parts in inside if parts})


def own_code() -> list[Path]:
    """What the runner itself runs, outside the sandbox."""
    places = (sys.prefix, sys.base_prefix, Path(__file__).parents[2], bundled("schemas"))
    return [Path(each).resolve() for each in places]


def on_path() -> list[Path]:
    """The runner's own PATH. A worktree's has folders that the agent may have made links of."""
    return [Path(each).resolve() for each in os.get_exec_path() if each.startswith("/")]


def caches(env: Mapping[str, str]) -> Iterator[Mount]:
    common = [_place(each, env) for each in _COMMON_CACHES]
    used = [each for name in _TOOL_CACHES if (each := _place(name, env)).parent.is_dir()]
    named = [Path(env[name]).resolve() for name in _CACHE_VARIABLES if env.get(name, "")[:1] == "/"]
    for folder in (*common, *used, *named):
        # A home may be read-only, or not there at all.
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            yield writable(folder)
    # Other installations of the runner.
    with suppress(OSError):
        (ours := _place("XDG_CACHE_HOME/task-shepherd", env)).mkdir(exist_ok=True)
        yield read_only(ours)
    yield from map(writable, users_additions())


def users_additions() -> list[Path]:
    entries = filter(None, os.environ.get(WRITABLE_VARIABLE, "").split(os.pathsep))
    paths = [Path(each).expanduser() for each in entries]
    if bad := next((each for each in paths if not (each.is_absolute() and each.exists())), None):
        raise BadInput(f"{WRITABLE_VARIABLE} names {bad}. Give whole paths that exist.")
    return [each.resolve() for each in paths]


def host_state(host: str, env: Mapping[str, str]) -> Iterator[Mount]:
    """Its sessions and sign-in can be written, and its settings cannot."""
    state = _HOSTS.get(host, _HostState(()))
    folders = [_place(each, env) for each in state.folders]
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)
        yield writable(folder)
    for folder in (_place(each, env) for each in state.added_to):
        folder.mkdir(parents=True, exist_ok=True)
        yield from added_to(folder)
    for name in state.settings:
        # Only what is there can be made read-only.
        if not os.path.lexists(setting := folders[0] / name):
            if name.endswith("/"):
                setting.mkdir(exist_ok=True)
            else:
                setting.write_text(_NO_SETTINGS.get(name, "{}\n" if name.endswith(".json") else ""))
    for entry in (each for folder in folders for each in folder.iterdir()):
        is_setting = {entry.name, f"{entry.name}/"} & {*state.settings}
        # To mount a link is to show what it leads to, which may be hidden.
        if (is_setting or _is_program(entry)) and not entry.is_symlink():
            yield read_only(entry)


def for_reading(host: str, workdir: Path) -> Iterator[Mount]:
    """What a host writes in a project as it starts, though it is only to read there."""
    names = _HOSTS.get(host, _HostState(())).in_project
    for folder in (top / name for top in (workdir, *workdir.parents) for name in names):
        if folder.is_dir() and folder.resolve() == folder:
            yield from added_to(folder)


def _is_program(entry: Path) -> bool:
    """The host's own installation, its variables, or a script that its settings may name."""
    named = entry.name in ("local", "packages", ".env") or entry.suffix in (".sh", ".py", ".js")
    return named or (entry.is_file() and not entry.suffix and os.access(entry, os.X_OK))


def secrets(private: Path) -> Iterator[Mount]:
    """Hide forge credentials and the services outside. Cleaned copies go in `private`."""
    env = os.environ
    services = [Path("/run", name) for name in _SERVICES]
    services += [_place("HOME/.docker/run", env), _place("HOME/.docker/desktop", env)]
    services += [Path(env[name]) for name in ("XDG_RUNTIME_DIR",) if env.get(name)]
    for path in {Path(os.path.realpath(each)) for each in (*credential_files(env), *services)}:
        if os.path.lexists(path) and path not in TEMPORARY:
            yield hidden(path)
    configs = [_place("HOME/.gitconfig", env), _place("XDG_CONFIG_HOME/git/config", env)]
    configs += [Path(env[name]).resolve() for name in ("GIT_CONFIG_GLOBAL",) if env.get(name)]
    for number, config in enumerate(filter(Path.is_file, configs)):
        yield read_only(config, cleaned_copy(config, private / f"gitconfig-{number}"))


def cleaned_copy(config: Path, copy: Path) -> Path:
    copy.write_bytes(os.fsencode(config_without_credentials(os.fsdecode(config.read_bytes()))))
    return copy


def _place(written: str, env: Mapping[str, str]) -> Path:
    variable, _, rest = written.partition("/")
    given = env.get(variable, "").partition(os.pathsep)[0]
    top = Path(given) if given[:1] == "/" else Path.home() / _DEFAULTS[variable]
    return (top / rest).resolve()
