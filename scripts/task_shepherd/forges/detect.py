"""Which forge a remote's address points to."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from task_shepherd.forges.model import UNCLEAR, Repository

_HOST_VARIABLES = {"github": "GH_HOST", "gitlab": "GITLAB_HOST"}
_SSH_FRONTS = {"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com"}
_OTHER_FORGES = {"bitbucket.org", "codeberg.org", "git.sr.ht", "dev.azure.com", "ssh.dev.azure.com"}
_URL = re.compile(r"(https?|ssh|git|git\+ssh)://(?:[^/]*@)?([^/:]+)(:\d+)?/+(.*)", re.I)
_SCP = re.compile(r"(?:[^/@]+@)?([^/:]+):(?!//)/?(.*)")


class Address(NamedTuple):
    name: str
    # With the colon, and only for HTTP: an SSH port says nothing of where the API is.
    port: str
    path: str


def address_of(url: str) -> Address | None:
    """None for a local path."""
    if found := _URL.fullmatch(url):
        scheme, name, port, path = found.groups("")
        port = port if scheme.lower().startswith("http") else ""
    elif found := _SCP.fullmatch(url):
        name, port, path = found[1], "", found[2]
    else:
        return None
    name = _SSH_FRONTS.get(name.lower(), name.lower())
    return Address(name, port, path.rstrip("/").removesuffix(".git"))


def detect(url: str, setting: str, environ: Mapping[str, str]) -> Repository | None:
    """None where there is no forge. A host that could be either has the forge UNCLEAR."""
    address = address_of(url)
    if address is None or setting == "none":
        return None
    announced = {
        forge: repository
        for forge, variable in _HOST_VARIABLES.items()
        if (repository := _on_host(forge, environ.get(variable, ""), address))
    }
    forge = setting or (next(iter(announced)) if len(announced) == 1 else _forge_named(address))
    if not forge:
        return None
    return announced.get(forge) or Repository(forge, address.name + address.port, address.path)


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
    # A name without a dot, or such as `github.com-work`, is an SSH alias and serves no API.
    real_host = "." in address.name and not re.search(r"\.com-", address.name)
    return first_label if real_host and first_label in _HOST_VARIABLES else UNCLEAR
