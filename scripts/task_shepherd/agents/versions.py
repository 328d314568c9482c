"""Which release of a host is installed, and whether its adapter supports it."""

import re
import shutil
from functools import cache
from typing import NamedTuple

from task_shepherd.agents.model_host import ask_host
from task_shepherd.agents.protocol import Host, Version


class Unsupported(NamedTuple):
    text: str
    mend: str
    # An old release is known to lack what the adapter needs. Any other may well work.
    refused: bool = False


def installed_version(program: str) -> Version:
    """Empty where the program is missing or does not say."""
    path = shutil.which(program)
    return _version_at(path) if path else ()


@cache
def _version_at(path: str) -> Version:
    code, said = ask_host([path, "--version"])
    found = re.search(r"(\d+)\.(\d+)\.(\d+)", said) if code == 0 else None
    return tuple(map(int, found.groups())) if found else ()


def dotted(version: Version) -> str:
    return ".".join(map(str, version))


def unsupported(host: Host) -> Unsupported | None:
    if not host.oldest_versions:
        return None
    name, found = host.name, installed_version(host.name)
    if not found:
        text = f"`{name} --version` gives no version, so it may not be supported."
        return Unsupported(text, "Check its installation.")
    newest = host.oldest_versions[-1]
    text = f"{name} {dotted(found)} is not supported"
    if found[0] > newest[0]:
        mend = f"Update Task Shepherd, or install a {newest[0]}.x release of {name}."
        return Unsupported(f"{text} yet, so its reviewers may not be read-only.", mend)
    oldest = next(each for each in host.oldest_versions if each[0] >= found[0])
    if found < oldest:
        return Unsupported(f"{text}.", f"Update it to {dotted(oldest)} or newer.", refused=True)
    return None
