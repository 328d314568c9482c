"""Where the credentials for a forge are, so that they can be kept from an agent's code."""

import re
from collections.abc import Mapping
from pathlib import Path

_VARIABLES = frozenset({
    "GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN",
    "GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "OAUTH_TOKEN", "CI_JOB_TOKEN", "CI_REPOSITORY_URL",
    "CI_REGISTRY_PASSWORD", "CI_DEPENDENCY_PROXY_PASSWORD", "CI_DEPLOY_PASSWORD",
    "ACTIONS_RUNTIME_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
    "SSH_AUTH_SOCK", "SSH_ASKPASS", "GIT_ASKPASS", "VSCODE_GIT_IPC_HANDLE",
})  # fmt: skip
# The names that people and other tools give them. Copilot's own is how it reaches its model.
_LOOKS_LIKE_ONE = re.compile(r"(?!COPILOT_)(.*_)?(GH|GITHUB|GL|GLAB|GITLAB)_(.*_)?(TOKEN|PAT)")
_IN_URL = re.compile(r"(?<=://)[^/@\s\"]+@")
_WEB_URL = re.compile(r"https?://[^/@\s\"]+@")
_HEADER = re.compile(r"(?im)^([ \t]*(?:\[.*\][ \t]*)?)extraheader[ \t]*=.*$")


def without_forge_credentials(env: Mapping[str, str]) -> dict[str, str]:
    """The environment without what `gh`, `glab` or `git push` could sign in with.

    A token also goes under any other name, and out of the settings that git takes from there.
    """
    named = {name for name in env if name in _VARIABLES or _LOOKS_LIKE_ONE.fullmatch(name)}
    # A short value could be part of any text by chance.
    secrets = [env[name] for name in named if len(env[name]) >= 16 and env[name][0] != "/"]
    kept = {name: value for name, value in env.items() if name not in named}
    for name, value in list(kept.items()):
        if name.startswith("GIT_CONFIG_KEY_") and value.lower().endswith(".extraheader"):
            kept[name.replace("_KEY_", "_VALUE_")] = ""
    if "extraheader" in kept.get("GIT_CONFIG_PARAMETERS", "").lower():
        del kept["GIT_CONFIG_PARAMETERS"]
    for name, value in list(kept.items()):
        if name.startswith("GIT_CONFIG_"):
            kept[name] = _without_logins(value)
        elif any(secret in value for secret in secrets):
            del kept[name]
    return kept


def config_without_credentials(text: str) -> str:
    """A git configuration file without its HTTP headers and the logins in its URLs."""
    return _without_logins(_HEADER.sub(r"\1", text))


def credential_files(env: Mapping[str, str]) -> list[Path]:
    """The files, folders and sockets that hold or hand out credentials. They need not exist."""
    home = Path(env.get("HOME") or Path.home())
    config = Path(env.get("XDG_CONFIG_HOME") or home / ".config")
    cache = Path(env.get("XDG_CACHE_HOME") or home / ".cache")
    named = ("GH_CONFIG_DIR", "GLAB_CONFIG_DIR", "SSH_AUTH_SOCK", "VSCODE_GIT_IPC_HANDLE")
    return [
        *(home / each for each in (".ssh", ".netrc", ".git-credentials", ".git-credential-cache")),
        *(top / each for top in {config, home / ".config"} for each in ("gh", "glab-cli", "hub")),
        config / "git" / "credentials",
        cache / "git" / "credential",
        *(Path(env[name]) for name in named if env.get(name)),
        # Where the checkout action leaves its token.
        *(Path(env["RUNNER_TEMP"]).glob("git-credentials-*") if env.get("RUNNER_TEMP") else ()),
    ]


def _without_logins(text: str) -> str:
    return _WEB_URL.sub(lambda url: _IN_URL.sub("", url[0]), text)
