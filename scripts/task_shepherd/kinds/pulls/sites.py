"""From a checkout to its remote, and from there to the forge."""

import os
import re
from pathlib import Path

from task_shepherd.config.settings import read_config
from task_shepherd.errors import BadInput
from task_shepherd.forges.connect import connect
from task_shepherd.forges.detect import address_of, detect
from task_shepherd.forges.model import UNCLEAR, Forge, Repository
from task_shepherd.kinds.pulls.model.remote import Site
from task_shepherd.system.git import remotes
from task_shepherd.system.git.checkouts import checkout_around


def locate(folder: Path, remote: str = "", forge: str = "") -> Site:
    checkout = checkout_around(folder)
    remote = _chosen_remote(folder, remote) if checkout else ""
    if not checkout or not remote:
        return Site()
    setting = forge or read_config(checkout.root).forge
    # `insteadOf` may turn a short name into a forge's address, or that address into a mirror's.
    urls = remotes.fetch_urls(folder, remote)
    found = [repository for url in urls if (repository := detect(url, setting, os.environ))]
    found.sort(key=lambda repository: (repository.forge == UNCLEAR, "." not in repository.host))
    return Site(remote, _without_credentials(urls[0]), *(found[0] if found else ()))


def forge_site(folder: Path, remote: str = "") -> Site:
    """As `locate`, but refuse a checkout that has no known forge."""
    site = locate(folder, remote)
    if site.forge == UNCLEAR:
        raise BadInput(
            f"Which forge serves {site.url}? Say so with `shepherd config forge github` "
            "or `gitlab`, or set GH_HOST or GITLAB_HOST."
        )
    if not site.forge:
        raise BadInput(f"{site.why_no_forge}, so it has no pull requests or issues to read.")
    return site


def forge_of(site: Site) -> Forge:
    return connect(Repository(site.forge, site.host, site.path))


def push_address(folder: Path, remote: str) -> str:
    return ", ".join(map(_without_credentials, remotes.push_urls(folder, remote)))


def remote_for(folder: Path, path: str) -> str:
    """The remote that points to the repository of this path, if there is one."""
    for remote in remotes.names(folder):
        addresses = filter(None, map(address_of, remotes.fetch_urls(folder, remote)))
        if any(address.path.lower() == path.lower() for address in addresses):
            return remote
    return ""


def _chosen_remote(folder: Path, wanted: str) -> str:
    known = remotes.names(folder)
    chosen = wanted or remotes.usual(known)
    # Work is pushed there, so the first of several is no safe guess.
    guessed = not wanted and chosen != "origin" and len(known) > 1
    if guessed or (wanted and wanted not in known):
        raise BadInput(
            f"There is no remote {wanted or 'origin'} in {folder}. Name one "
            f"({', '.join(known) or 'it has none'}) in `options.remote`, or with --remote."
        )
    return chosen


def _without_credentials(url: str) -> str:
    return re.sub(r"^(https?://)[^/]*@", r"\1", url, flags=re.I)
