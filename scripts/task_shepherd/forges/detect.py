"""Which forge a remote's address points to."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from task_shepherd.forges.model import UNCLEAR, Repository

_HOST_VARIABLES = {"github": "GH_HOST", "gitlab": "GITLAB_HOST"}
_FRONTS = {
    "ssh.github.com": "github.com",
    "www.github.com": "github.com",
    "altssh.gitlab.com": "gitlab.com",
    "www.gitlab.com": "gitlab.com",
}
_OTHER_FORGES = {"bitbucket.org", "codeberg.org", "git.sr.ht", "dev.azure.com", "ssh.dev.azure.com"}
_URL = re.compile(r"(https?|ssh|git|git\+ssh)://(?:[^/]*@)?([^/:]+)(:\d+)?/+(.*)", re.I)
_SCP = re.compile(r"(?:[^/@]+@)?([^/:]+):(?!//)/?(.*)")


class Address(NamedTuple):
    name: str
    # With the colon, and only for HTTP: an SSH port says nothing of where the API is.
    port: str
    path: str
    # The host as written, if it is reached by SSH, where it may be an alias.
    ssh: str = ""


def address_of(url: str) -> Address | None:
    """None for a local path."""
    if found := _URL.fullmatch(url):
        scheme, name, port, path = found.groups("")
        port = port if scheme.lower().startswith("http") else ""
        ssh = name if "ssh" in scheme.lower() else ""
    elif found := _SCP.fullmatch(url):
        name, port, path, ssh = found[1], "", found[2], found[1]
    else:
        return None
    return Address(_plain(name), port, path.rstrip("/").removesuffix(".git"), ssh)


def _plain(name: str) -> str:
    return _FRONTS.get(name.lower(), name.lower())


def detect(
    url: str,
    setting: str,
    environ: Mapping[str, str],
    *,
    host: str = "",
    resolve: Callable[[str], str] = str,
) -> Repository | None:
    """None where there is no forge. A host that could be either has the forge UNCLEAR.

    `host` is the user's word on where the API is, and `resolve` gives an SSH alias's real name.
    """
    address = address_of(url)
    if address is None or setting == "none":
        return None
    if host:
        name, colon, port = re.sub("^https?://", "", host.strip()).rstrip("/").partition(":")
        address = address._replace(name=_plain(name), port=colon + port)
    elif address.ssh and address.name not in (*_FRONTS.values(), *_OTHER_FORGES):
        address = _behind_alias(address, _plain(resolve(address.ssh)), environ)
    announced = _announced(address, environ)
    forge = setting or (next(iter(announced)) if len(announced) == 1 else _forge_named(address))
    if not forge:
        return None
    return announced.get(forge) or Repository(forge, address.name + address.port, address.path)


def _behind_alias(written: Address, name: str, environ: Mapping[str, str]) -> Address:
    """A real host may be reached through a bastion or a bare number, which serves no API."""
    real = written._replace(name=name)
    if _announced(written, environ):
        return written
    known = _announced(real, environ) or _forge_named(real) != UNCLEAR
    return real if known or _is_alias(written.name) else written


def _is_alias(name: str) -> bool:
    return "." not in name or ".com-" in name


def _announced(address: Address, environ: Mapping[str, str]) -> dict[str, Repository]:
    return {
        forge: repository
        for forge, variable in _HOST_VARIABLES.items()
        if (repository := _on_host(forge, environ.get(variable, ""), address))
    }


def _on_host(forge: str, setting: str, address: Address) -> Repository | None:
    host = re.sub("^https?://", "", setting.strip()).rstrip("/")
    authority, _, folder = host.partition("/")
    name, colon, port = authority.lower().partition(":")
    if name != address.name or (address.port and port and address.port != colon + port):
        return None
    return Repository(forge, host, address.path.removeprefix(f"{folder}/"))


def _forge_named(address: Address) -> str:
    if address.name in _OTHER_FORGES:
        return ""
    if address.name.endswith(".ghe.com"):
        return "github"
    first_label = address.name.partition(".")[0]
    named = first_label in _HOST_VARIABLES and not _is_alias(address.name)
    return first_label if named else UNCLEAR
