"""From a checkout to its remote, and from there to the forge."""

import os
import re
from functools import partial
from pathlib import Path

from task_shepherd.config.settings import Config, read_config
from task_shepherd.errors import BadInput
from task_shepherd.forges.connect import connect
from task_shepherd.forges.detect import address_of, detect
from task_shepherd.forges.model import UNCLEAR, Forge, PullProgress, Repository
from task_shepherd.forges.ssh import real_host
from task_shepherd.kinds.pulls.model.remote import Site
from task_shepherd.system.git import config as git_config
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
    # In git's own settings, since a file of the repository must not say where a token is sent.
    host = git_config.setting(folder, f"remote.{remote}.forge-host")
    told = partial(
        detect, setting=setting, environ=os.environ, host=host, resolve=partial(real_host, folder)
    )
    found = list(filter(None, map(told, dict.fromkeys(urls))))
    found.sort(key=lambda repository: (repository.forge == UNCLEAR, "." not in repository.host))
    return Site(remote, _without_credentials(urls[0]), *(found[0] if found else ()))


def forge_site(folder: Path, remote: str = "") -> Site:
    """As `locate`, but refuse a checkout that has no known forge."""
    site = locate(folder, remote)
    if site.forge == UNCLEAR:
        raise BadInput(
            f"Which forge serves {site.url}? Say so with `shepherd config forge github` "
            f"or `gitlab`. If its API is not at {site.host}, name the host: "
            f"`git config remote.{site.remote}.forge-host HOST`."
        )
    if not site.forge:
        raise BadInput(f"{site.why_no_forge}, so it has no pull requests or issues to read.")
    return site


def forge_of(site: Site) -> Forge:
    return connect(Repository(site.forge, site.host, site.path))


def read_progress(forge: Forge, config: Config, number: int) -> PullProgress:
    return forge.progress(number, manual_jobs_block=config.manual_jobs == "blocking")


def upstream_of(folder: Path, fork: Site, base_ref: str, named: str = "") -> Site | None:
    """The project that a fork's work is for: the remote that is named, or else that of its base."""
    started_in = (each for each in remotes.names(folder) if base_ref.startswith(f"{each}/"))
    remote = named or next(started_in, fork.remote)
    if remote == fork.remote:
        return None
    site = locate(folder, remote, fork.forge)
    if not named:
        is_parent = site.host == fork.host and forge_of(fork).parent().lower() == site.path.lower()
        return site if is_parent else None
    if site.host != fork.host:
        raise BadInput(
            f"`options.upstream` names {remote} ({site.url}), which is not on {fork.host}."
        )
    return site if site.path.lower() != fork.path.lower() else None


def issue_site(folder: Path, base_ref: str) -> Site:
    """Where the issues are of work that starts from this base."""
    site = forge_site(folder)
    return upstream_of(folder, site, base_ref) or site


def forks_for(folder: Path, site: Site, branch: str) -> list[str]:
    """The paths of the other repositories on that forge which the branch may be pushed to."""
    keys = (f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote")
    likely = dict.fromkeys([*(git_config.setting(folder, key) for key in keys), "origin"])
    known = set(remotes.names(folder)) - {site.remote}
    sites = (locate(folder, each, site.forge) for each in likely if each in known)
    return [each.path for each in sites if each.host == site.host and each.path != site.path]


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
